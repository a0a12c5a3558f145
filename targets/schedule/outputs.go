package schedule

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Oozie deletes the outputs of a rerun before it refreshes the run, so it deletes the paths of the last attempt.

// computeOutputsChangedBefore returns j.OutputsChangedBefore as it is once j has been updated to d.
func (s Reconciler) computeOutputsChangedBefore(ctx context.Context, d *jobDefinition, j observedJob) (time.Time, error) {
	if d.AppPath != "" {
		return j.OutputsChangedBefore, nil
	}
	document, err := s.Oozie.GetDefinition(ctx, j.ID)
	if err != nil {
		return time.Time{}, err
	}
	root, err := xmltree.Parse([]byte(document))
	if err != nil {
		return time.Time{}, fmt.Errorf("cannot parse the definition of job %s: %w", j.ID, err)
	}
	before, _ := describeOutputs(root)
	after, usesInclude := describeOutputs(d.root)
	different := findDifferentProperties(d.Coordinator, j.live.Conf)
	usesChangedProperty := slices.ContainsFunc(slices.Collect(maps.Keys(different)), func(key string) bool {
		return different[key] != j.Rewritten[key] && strings.Contains(after, key)
	})
	// In the classic layout an included file changes at its own path.
	if before == "" || before == after && !usesChangedProperty && (!usesInclude || !d.Unpinned) {
		return j.OutputsChangedBefore, nil
	}
	return maxTime(j.OutputsChangedBefore, j.live.NextMaterialized.Time), nil
}

// describeOutputs returns the texts of a coordinator's definition that determine the paths of its outputs, and whether
// an included file defines one of their datasets.
func describeOutputs(root *xmltree.Element) (description string, usesInclude bool) {
	var texts []string
	datasets := slices.Collect(root.Child("datasets").ChildrenNamed("dataset"))
	for output := range root.Child("output-events").ChildrenNamed("data-out") {
		texts = slices.AppendSeq(texts, output.Texts())
		i := slices.IndexFunc(datasets, func(e *xmltree.Element) bool { return e.Attr("name") == output.Attr("dataset") })
		if i >= 0 {
			texts = slices.AppendSeq(texts, datasets[i].Texts())
			continue
		}
		usesInclude = true
		for include := range root.Child("datasets").ChildrenNamed("include") {
			texts = append(texts, include.Text)
		}
	}
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " "), usesInclude
}

// checkOutputsUnchanged rejects the deletion of the outputs of r, unless each run writes where its last attempt did.
func (s Reconciler) checkOutputsUnchanged(ctx context.Context, r *Rerun) (err error) {
	if r.definition == nil {
		return nil
	}
	for _, j := range r.state.listObservedJobs(r.entry) {
		i := slices.IndexFunc(r.Runs, func(run Run) bool { return run.JobID == j.ID })
		changedBefore := j.OutputsChangedBefore
		if slices.Contains(r.outdated, j) {
			changedBefore, err = s.computeOutputsChangedBefore(ctx, r.definition, j)
			if err != nil {
				return err
			}
		}
		if i >= 0 && r.Runs[i].Time.Before(changedBefore) {
			return fmt.Errorf("the outputs of %s have changed since its run for %s, so --delete-output would delete the "+
				"old paths instead of those that the rerun writes; omit it, and delete the paths that "+
				"`howdah schedule` shows", r.definition.Identity, formatTimestamp(r.Runs[i].Time))
		}
	}
	return nil
}
