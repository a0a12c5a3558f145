package schedule

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
)

type inputKey struct {
	instance release.Identity
	input    string
}

// inspectInputs checks that the datasets of new or changed coordinators exist.
// Oozie reports no error for a template that matches no directory: runs just wait.
func (s Reconciler) inspectInputs(ctx context.Context, state *State, desired *release.Release) {
	if s.Cluster == nil || state.unreachable != "" {
		return
	}
	applied := map[release.Digest]bool{}
	for _, j := range state.ledger.listJobs() {
		applied[j.Revision] = true
	}
	_ = runParallel(desired.Coordinators(), func(desiredInstance *release.Coordinator) error {
		for _, input := range desiredInstance.Inputs {
			if applied[desiredInstance.Revision] || desiredInstance.AutostartDisabled ||
				!strings.HasPrefix(input.URI, "hdfs:") {
				continue
			}
			if uri := s.findMissingInstance(ctx, input, time.Now()); uri != "" {
				state.mutex.Lock()
				state.missingInputs[inputKey{desiredInstance.Identity, input.Name}] = uri
				state.mutex.Unlock()
			}
		}
		return nil
	})
}

// findMissingInstance returns a recent instance's URI if neither it nor several earlier ones exist.
func (s Reconciler) findMissingInstance(ctx context.Context, input release.Input, now time.Time) (uri string) {
	current := input.Instances.Index(now)
	for _, n := range []int{0, current - 48, current - 7, current - 2, current, current - 1} {
		if n < 0 || current < 1 {
			continue
		}
		uri = input.InstanceURI(input.Instances.At(n))
		if exists, err := s.PathExists(ctx, uri); exists || err != nil {
			return ""
		}
	}
	return uri
}

func (p *planner) reportMissingInputs(desiredInstance *release.Coordinator) {
	for _, input := range desiredInstance.Inputs {
		if uri, absent := p.state.missingInputs[inputKey{desiredInstance.Identity, input.Name}]; absent {
			p.addNotice(desiredInstance.Identity,
				fmt.Sprintf("input %q waits for paths such as %s, and no recent one exists", input.Name, uri))
		}
	}
}
