package jobs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Job is the detailed description of one job.
type Job struct {
	Summary
	Kind oozie.JobType `json:"-"`
	// Reruns counts how often a workflow was run again.
	Reruns     int               `json:"reruns,omitempty"`
	ConsoleURL string            `json:"console_url,omitempty"`
	Properties map[string]string `json:"properties"`
	// Steps are the nodes that a workflow has reached, in the order in which they started.
	Steps []Step `json:"steps,omitempty"`
	// Message is that of the kill node on which a workflow ended.
	Message string `json:"message,omitempty"`
	// Runs are a coordinator's latest actions, newest first, out of TotalRuns.
	Runs      []Run `json:"runs,omitempty"`
	TotalRuns int   `json:"total_runs,omitempty"`
	// Members are a bundle's coordinators.
	Members []Summary `json:"members,omitempty"`
}

// Run is one action of a coordinator.
type Run struct {
	ID         string       `json:"id"`
	Time       time.Time    `json:"nominal_time"`
	Status     oozie.Status `json:"status"`
	WorkflowID string       `json:"workflow_id,omitempty"`
	Error      string       `json:"error,omitempty"`
}

// maxShownRuns is how many of a coordinator's runs Show returns.
const maxShownRuns = 25

// Show describes a job. For ID@NODE it keeps only that step, and for a
// coordinator's ID@NUMBER it describes the run's workflow.
func (s *Service) Show(ctx context.Context, id string) (*Job, error) {
	kind, jobID, action, err := oozie.ParseID(id)
	switch {
	case err != nil:
		return nil, err
	case kind == oozie.BundleJob:
		return s.showBundle(ctx, jobID)
	case kind == oozie.CoordinatorJob && action == "":
		return s.showCoordinator(ctx, jobID)
	}
	workflow, err := s.resolveWorkflow(ctx, id)
	if err != nil {
		return nil, err
	}
	job, err := s.describeWithFailures(ctx, workflow)
	if err != nil || kind != oozie.WorkflowJob || action == "" {
		return job, err
	}
	job.Steps = slices.DeleteFunc(job.Steps, func(step Step) bool { return step.Node != action && step.Name != action })
	if len(job.Steps) == 0 {
		return nil, fmt.Errorf("the job %s has not reached a step %q", jobID, action)
	}
	return job, nil
}

// resolveWorkflow returns the workflow job that id refers to: the job itself, or that of a coordinator's run.
func (s *Service) resolveWorkflow(ctx context.Context, id string) (*oozie.Workflow, error) {
	kind, jobID, action, err := oozie.ParseID(id)
	switch {
	case err != nil:
		return nil, err
	case kind == oozie.WorkflowJob:
		return s.Oozie.GetWorkflow(ctx, jobID)
	case kind == oozie.BundleJob || action == "":
		return nil, fmt.Errorf("%s is not a workflow job; `howdah job show %[1]s` lists what it started", id)
	}
	run, err := s.Oozie.GetCoordinatorAction(ctx, id)
	if err != nil {
		return nil, err
	}
	if run.WorkflowID == "" && run.Status.IsFinished() {
		return nil, fmt.Errorf("the run %s is %s and started no workflow job; `%s` runs it again", id, run.Status,
			formatRunRerunCommand(jobID, run))
	}
	if run.WorkflowID == "" {
		return nil, fmt.Errorf("the run %s is %s and has no workflow job; `howdah status` says what a run waits for",
			id, run.Status)
	}
	return s.Oozie.GetWorkflow(ctx, run.WorkflowID)
}

func (s *Service) newJob(
	ctx context.Context, kind oozie.JobType, job cluster.Job, redactor *jobconf.Redactor,
) (_ *Job, err error) {
	summary := newSummary(job)
	summary.Address, err = s.findOwner(ctx, kind, summary)
	if err != nil {
		return nil, err
	}
	summary.Name = redactor.Redact(summary.Name)
	return &Job{Summary: summary, Kind: kind, Properties: redactor.RedactProperties(job.Conf)}, nil
}

func (s *Service) showBundle(ctx context.Context, id string) (*Job, error) {
	bundle, err := s.Oozie.GetBundle(ctx, id)
	if err != nil {
		return nil, err
	}
	redactor, err := s.newRedactor(ctx, bundle.Conf, "")
	if err != nil {
		return nil, err
	}
	job, err := s.newJob(ctx, oozie.BundleJob, cluster.ConvertBundle(bundle), redactor)
	if err != nil {
		return nil, err
	}
	for _, member := range bundle.Coordinators {
		job.Members = append(job.Members, newSummary(cluster.ConvertCoordinator(&member)))
	}
	return job, nil
}

func (s *Service) showCoordinator(ctx context.Context, id string) (*Job, error) {
	coordinator, err := s.Oozie.GetCoordinator(ctx, id, oozie.ActionQuery{Limit: maxShownRuns, NewestFirst: true})
	if err != nil {
		return nil, err
	}
	redactor, err := s.newRedactor(ctx, coordinator.Conf, coordinator.BundleID)
	if err != nil {
		return nil, err
	}
	job, err := s.newJob(ctx, oozie.CoordinatorJob, cluster.ConvertCoordinator(coordinator), redactor)
	if err != nil {
		return nil, err
	}
	job.TotalRuns = coordinator.Total
	for _, action := range coordinator.Actions {
		job.Runs = append(job.Runs, Run{
			action.ID, action.Nominal.Time, action.Status, action.WorkflowID, redactor.Redact(action.ErrorMessage),
		})
	}
	return job, nil
}

// describeWithFailures describes a workflow and, recursively, its failed sub-workflows.
func (s *Service) describeWithFailures(ctx context.Context, workflow *oozie.Workflow) (*Job, error) {
	redactor, err := s.newRedactor(ctx, workflow.Conf, workflow.ParentID)
	if err != nil {
		return nil, err
	}
	job, err := s.describeWorkflow(ctx, workflow, redactor)
	if err != nil {
		return nil, err
	}
	for _, step := range job.Steps {
		if kind, _, _, _ := oozie.ParseID(step.ExternalID); step.Failure == nil || kind != oozie.WorkflowJob {
			continue
		}
		step.Failure.Child, err = s.Show(ctx, step.ExternalID)
		if err != nil && !cluster.IsJobNotFound(err) {
			return nil, err
		}
	}
	return job, nil
}

func (s *Service) describeWorkflow(
	ctx context.Context, workflow *oozie.Workflow, redactor *jobconf.Redactor,
) (*Job, error) {
	addActionSecrets(redactor, workflow.Actions)
	job, err := s.newJob(ctx, oozie.WorkflowJob, cluster.ConvertWorkflow(workflow), redactor)
	if err != nil {
		return nil, err
	}
	job.Reruns, job.ConsoleURL = workflow.Run, workflow.ConsoleURL
	// The source's nodes take precedence, since only they have a source location.
	nodes := s.Deployed.Application(job.Address).IndexNodes()
	maps.Copy(nodes, s.Source.Application(job.Address).IndexNodes())
	for _, action := range sortActions(workflow.Actions) {
		if action.Type == ":KILL:" {
			job.Message = redactor.Redact(action.ErrorMessage)
		}
		job.Steps = append(job.Steps, newStep(action, nodes[action.Name], redactor))
	}
	return job, nil
}

// Definition returns a job's XML as it was submitted.
func (s *Service) Definition(ctx context.Context, id string) (string, error) {
	_, id, _, err := oozie.ParseID(id)
	if err != nil {
		return "", err
	}
	redactor, err := s.newRedactor(ctx, nil, id)
	if err != nil {
		return "", err
	}
	definition, err := s.Oozie.GetDefinition(ctx, id)
	return redactor.Redact(definition), err
}
