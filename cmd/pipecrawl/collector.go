package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// The heap may grow by a share of what is live plus spareBytes, where Go would
	// let it double. A small crawl then collects less often, and a long queue takes
	// less memory.
	spareBytes = 12 << 20
	maxPercent = 400

	// It is held to modestLimit for as long as what is live leaves it room. A limit
	// that stayed would have the collector run without end in a larger crawl. That
	// is mostly a queue, which is cheap to collect often.
	modestLimit   = 199 << 20
	modestLive    = 170 << 20
	modestPercent = 25
	largePercent  = 15
)

// tuneCollector sets the collector's pace, unless the environment does.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		limitHeap(0)
	}
}

// limitHeap sets the limits for so many live bytes, and runs again after the next collection.
func limitHeap(live uint64) {
	percent, limit := modestPercent, int64(modestLimit)
	if live >= modestLive {
		percent, limit = largePercent, math.MaxInt64
	}
	debug.SetGCPercent(min(percent+int(100*spareBytes/(live+1)), maxPercent))
	debug.SetMemoryLimit(limit)
	runtime.AddCleanup(new(*byte), func(sample []metrics.Sample) {
		metrics.Read(sample)
		limitHeap(sample[0].Value.Uint64())
	}, []metrics.Sample{{Name: "/gc/heap/live:bytes"}})
}
