package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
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

// moreSpare is how many further times spareBytes is allowed.
var moreSpare atomic.Int64

// collectLess is for work that keeps trees or many links. Those are all pointers,
// which are slow to mark, and slow to write while the collector runs.
func collectLess() { moreSpare.Store(4) }

// tuneCollector sets the collector's pace, unless the environment does.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		limitHeap(0)
	}
}

// limitHeap sets the limits for so many live bytes, and runs again after the next collection.
func limitHeap(live uint64) {
	percent, limit, times := modestPercent, int64(modestLimit), int(1+moreSpare.Load())
	if live >= modestLive {
		percent, limit, times = largePercent, math.MaxInt64, 1
	}
	debug.SetGCPercent(min(percent+times*int(100*spareBytes/(live+1)), times*maxPercent))
	debug.SetMemoryLimit(limit)
	runtime.AddCleanup(new(*byte), func(sample []metrics.Sample) {
		metrics.Read(sample)
		limitHeap(sample[0].Value.Uint64())
	}, []metrics.Sample{{Name: "/gc/heap/live:bytes"}})
}
