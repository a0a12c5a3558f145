package modeltest

import (
	"flag"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var (
	sequenceCount  = flag.Int("sequences", 100, "the number of sequences")
	firstSeed      = flag.Uint64("seed", 0, "the seed of the first sequence")
	operationCount = flag.Int("operations", 10, "the number of random operations in a sequence")
)

// runSequence runs the sequence with a seed on a simulated server.
func runSequence(t *testing.T, seed uint64) (counts Counts) {
	options := Options{Seed: seed, OperationCount: *operationCount, Period: time.Hour}
	if seed%4 == 3 {
		options.Period = 24 * time.Hour
	}
	synctest.Test(t, func(t *testing.T) {
		var err error
		counts, err = Run(t.Context(), newSimulation(t.Context(), options), options)
		if err != nil {
			t.Error(err)
		}
	})
	return counts
}

func TestRandomSequences(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(2000)) // A sequence allocates megabytes, and keeps nothing.
	var started atomic.Int64
	var mutex sync.Mutex
	var workers sync.WaitGroup
	totals := Counts{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := started.Add(1); n <= int64(*sequenceCount); n = started.Add(1) {
				seed := *firstSeed + uint64(n-1)
				t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
					counts := runSequence(t, seed)
					mutex.Lock()
					defer mutex.Unlock()
					for name, count := range counts {
						totals[name] += count
					}
				})
			}
		})
	}
	workers.Wait()
	t.Logf("%d sequences: %v", *sequenceCount, totals)
	requireShare := func(divisor int, names ...string) {
		for _, name := range names {
			if minimum := *sequenceCount / divisor; totals[name] < minimum && *sequenceCount >= 100 {
				t.Errorf("the count of %q is %d, expected at least %d", name, totals[name], minimum)
			}
		}
	}
	requireShare(12, ListOperationNames()...)
	requireShare(200, "kill a job", "kill a bundle", "kill a run", "kill through Oozie")
	requireShare(2, CountInterrupted, CountRejected)
	requireShare(1, CountMarks)
}

// TestRareSequences runs the seeds that reach interleavings which the first hundreds do not.
func TestRareSequences(t *testing.T) {
	for _, seed := range []uint64{3481, 5177, 5546, 6100, 6687, 6798, 7074, 7948, 9164, 9990} {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { runSequence(t, seed) })
	}
}
