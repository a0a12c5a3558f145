package deploy

import (
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// CompareJobs adds to the result of Compare the changes to base's jobs, assuming that they are running unmodified.
func (p *Plan) CompareJobs(base *release.Release, target *release.Target, now time.Time) (err error) {
	p.comparedTarget = target
	p.Jobs, err = schedule.Compare(base, p.Release, target, schedule.Options{Now: now})
	if err == nil {
		p.addJobOnlyChanges()
	}
	return err
}
