package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tuneGarbageCollector defers collection until memory reaches a minimum, or more than twice the live heap. Go's own
// minimum is 4 MB, and parsing allocates 100 bytes for each byte of source, so it would collect continually.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(-1)
		updateMemoryLimit([]metrics.Sample{{Name: "/gc/heap/live:bytes"}})
	}
}

// updateMemoryLimit sets the memory limit from the live heap size, and runs again after the next collection.
func updateMemoryLimit(live []metrics.Sample) {
	const minLimit = 68 << 20
	metrics.Read(live)
	debug.SetMemoryLimit(max(minLimit, int64(live[0].Value.Uint64())*9/4))
	runtime.AddCleanup(new([64]byte), updateMemoryLimit, live)
}
