package schedule

import (
	"math/rand/v2"
	"testing"
	"time"
)

// TestTimelineAgreesWithAnArray compares random updates with the same updates of one state for each minute.
func TestTimelineAgreesWithAnArray(t *testing.T) {
	const minuteCount = 40
	r := rand.New(rand.NewPCG(14, 3))
	atMinute := func(n int) time.Time { return midnight.Add(time.Duration(n) * time.Minute) }
	for range 200 {
		var l timeline
		var expected [minuteCount]timeState
		for range 12 {
			from, to := r.IntN(minuteCount), r.IntN(minuteCount+1)
			state := []timeState{stateUnassigned, stateDone, stateSkipped}[r.IntN(3)]
			l = l.update(atMinute(from), atMinute(to), func(i *interval) { i.State = state })
			for n := from; n < to; n++ {
				expected[n] = state
			}
		}
		changeCount := 0
		for n, state := range expected {
			actual := append(l.listIntervals(atMinute(n), atMinute(n+1)), interval{})[0].State
			if actual != state {
				t.Fatalf("minute %d is %q, expected %q", n, actual, state)
			}
			if state != stateUnassigned && (n == 0 || expected[n-1] != state) {
				changeCount++
			}
		}
		if !l.isValid() || len(l) != changeCount {
			t.Fatalf("%+v is not the shortest timeline of %q", l, expected)
		}
	}
}
