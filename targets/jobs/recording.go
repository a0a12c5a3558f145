package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Recording is what a test needs to reproduce a finished workflow job.
type Recording struct {
	*JobTree
	// ProvidedKeys are the keys of the properties that a user or the job's parent set.
	ProvidedKeys []string
	// Instance is the coordinator that started the job for NominalTime. It is nil unless the recording is of a
	// coordinator's run, and the project defines that coordinator.
	Instance    *release.Identity
	NominalTime time.Time
}

// JobTree is a workflow job with the jobs of its sub-workflow steps.
type JobTree struct {
	*Job
	// Children are keyed by node name. A job that Oozie has purged is absent.
	Children map[string]*JobTree
	// LastErrors has, by node name, the last error that Oozie stores for a step, even if a retry has succeeded.
	LastErrors map[string]*Failure
}

// Record reads a finished workflow job, or the one of a coordinator's run ID@NUMBER.
func (s *Service) Record(ctx context.Context, id string) (*Recording, error) {
	kind, jobID, action, err := oozie.ParseID(id)
	if err != nil {
		return nil, err
	}
	if kind == oozie.WorkflowJob && action != "" {
		return nil, fmt.Errorf("%s is a step; a test reproduces the whole job %s", id, jobID)
	}
	workflow, err := s.resolveWorkflow(ctx, id)
	if err != nil {
		return nil, err
	}
	if !workflow.Status.IsFinished() {
		return nil, fmt.Errorf("the job %s is %s; only a finished job can be reproduced", workflow.ID, workflow.Status)
	}
	redactor, err := s.newRedactor(ctx, workflow.Conf, workflow.ParentID)
	if err != nil {
		return nil, err
	}
	recording := &Recording{ProvidedKeys: slices.Sorted(maps.Keys(workflow.Conf))}
	recording.JobTree, err = s.readJobTree(ctx, workflow, redactor)
	if err != nil {
		return nil, err
	}
	if application := s.Source.Application(recording.Address); application != nil && s.Root != nil {
		recording.ProvidedKeys, err = s.listProvidedKeys(ctx, workflow, application)
	}
	if err == nil && kind == oozie.CoordinatorJob {
		err = s.addScheduledRun(ctx, recording, id)
	}
	return recording, redactor.RedactError(err)
}

// readJobTree describes the children first, so that redactor has their secrets when it redacts workflow.
func (s *Service) readJobTree(
	ctx context.Context, workflow *oozie.Workflow, redactor *jobconf.Redactor,
) (_ *JobTree, err error) {
	redactor.AddProperties(workflow.Conf)
	addActionSecrets(redactor, workflow.Actions)
	tree := &JobTree{Children: map[string]*JobTree{}, LastErrors: map[string]*Failure{}}
	for _, action := range workflow.Actions {
		if kind, _, _, _ := oozie.ParseID(action.ExternalID); kind != oozie.WorkflowJob {
			continue
		}
		child, err := s.Oozie.GetWorkflow(ctx, action.ExternalID)
		if err == nil {
			tree.Children[action.Name], err = s.readJobTree(ctx, child, redactor)
		}
		if err != nil && !cluster.IsJobNotFound(err) {
			return nil, err
		}
	}
	for _, action := range workflow.Actions {
		tree.LastErrors[action.Name] = newFailure(action, redactor)
	}
	tree.Job, err = s.describeWorkflow(ctx, workflow, redactor)
	return tree, err
}

func (s *Service) addScheduledRun(ctx context.Context, recording *Recording, runID string) error {
	run, err := s.Oozie.GetCoordinatorAction(ctx, runID)
	if err != nil {
		return err
	}
	instance, err := s.findDeployedInstance(ctx, recording.Job)
	if errors.Is(err, errNoLongerDeployed) {
		return nil
	}
	if instance != nil {
		recording.Instance, recording.NominalTime = &instance.Identity, run.Nominal.Time
	}
	return err
}
