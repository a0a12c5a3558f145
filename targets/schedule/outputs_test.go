package schedule

import (
	"strings"
	"testing"
)

func TestRerunDeletesOnlyUnchangedOutputs(t *testing.T) {
	withOutput := func(uri string) func(*coordinatorSpec) {
		return func(u *coordinatorSpec) { u.output = uri + "/${instance.day}${instance.hour}" }
	}
	for _, test := range []struct {
		name, every, uri string
		isRejected       bool
	}{
		{"updated job, same path", "1h", "/old", false},
		{"updated job, other path", "1h", "/new", true},
		{"replaced job, same path", "2h", "/old", false},
		{"replaced job, other path", "2h", "/new", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.apply([]coordinatorSpec{newHourly("a", withOutput("/old"))})
			f.apply([]coordinatorSpec{newHourly("a", withOutput("/old"), every(test.every))})
			f.apply([]coordinatorSpec{newHourly("a", withOutput(test.uri), every(test.every), changed)})
			source, err := f.reconciler.FindRerunSource(t.Context(), f.deployed, "coordinator.a")
			f.requireNoError(err)
			// The second rerun finds the job updated by the first.
			for _, deleteOutput := range []bool{true, false, true} {
				r, err := f.reconciler.PlanRerun(t.Context(), source, Selection{From: atHour(-2), To: atHour(-1)}, nil, f.now)
				f.requireNoError(err)
				_, err = f.reconciler.StartRerun(t.Context(), r, deleteOutput, f.now)
				if !deleteOutput || !test.isRejected {
					f.requireNoError(err)
				} else if err == nil || !strings.Contains(err.Error(), "would delete the old paths") {
					t.Fatalf("the error is %v, expected a rejection of --delete-output", err)
				}
			}
		})
	}
}
