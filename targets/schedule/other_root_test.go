package schedule

import (
	"testing"

	"github.com/howdah-hcl/howdah/schema/calendar"
)

func TestJobThatAnotherRootHasAdoptedIsNotChanged(t *testing.T) {
	f := newFixture(t)
	f.apply([]coordinatorSpec{newHourly("a")})
	f.Jobs[0].Path = "hdfs://nn/other/" + documentPath("a-adopted")
	f.requireErrorContains("/other", newHourly("a"))
	f.apply(nil)
	if job := f.Jobs[0]; !job.End.Equal(calendar.DefaultEndTime) || job.Status.IsFinished() {
		t.Errorf("the job is %s and ends at %s, expected no change", job.Status, job.End)
	}
}
