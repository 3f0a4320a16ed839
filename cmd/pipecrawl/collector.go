package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	ballastBytes = 48 << 20

	// The heap is held to modestLimit for as long as what is live leaves it room.
	// A limit that stayed would have the collector run without end in a larger
	// crawl. That is mostly a queue, which is cheap to collect often.
	modestLimit   = 199 << 20
	modestLive    = 170 << 20
	modestPercent = 25
	largePercent  = 15
)

// tuneCollector lets the heap grow by a quarter of what is live plus 12 MiB, where
// Go would let it double. A small crawl then collects less often, and a long queue
// takes less memory. The caller keeps the ballast alive: it is never touched, so
// it takes no memory, but the collector counts it.
func tuneCollector() (ballast []byte) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	limitHeap()
	return make([]byte, ballastBytes)
}

// limitHeap sets the limits for what is live now, and runs again after the next collection.
func limitHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); live[0].Value.Uint64() < ballastBytes+modestLive {
		debug.SetGCPercent(modestPercent)
		debug.SetMemoryLimit(ballastBytes + modestLimit)
	} else {
		debug.SetGCPercent(largePercent)
		debug.SetMemoryLimit(math.MaxInt64)
	}
	runtime.AddCleanup(new(*byte), func(struct{}) { limitHeap() }, struct{}{})
}
