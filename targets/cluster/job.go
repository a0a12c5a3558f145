package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Job contains the fields that workflow, coordinator and bundle jobs have in common.
type Job struct {
	ID, Name, User string
	Status         oozie.Status
	// Path is empty in a list of workflows.
	Path string
	// ParentID is the workflow, coordinator action or bundle that started the job.
	ParentID                string
	Created, Started, Ended time.Time
	// Conf is nil in a list. Actions is set only for a workflow that was read by its id.
	Conf    oozie.Conf
	Actions []oozie.Action
}

// ConvertWorkflow returns the common fields of job.
func ConvertWorkflow(job *oozie.Workflow) Job {
	return Job{
		ID: job.ID, Name: job.Name, User: job.User, Status: job.Status, Path: job.Path, ParentID: job.ParentID,
		Created: job.Created.Time, Started: job.Started.Time, Ended: job.Ended.Time, Conf: job.Conf, Actions: job.Actions,
	}
}

// ConvertCoordinator returns the common fields of job. Started and Ended are its start and end settings.
func ConvertCoordinator(job *oozie.Coordinator) Job {
	return Job{
		ID: job.ID, Name: job.Name, User: job.User, Status: job.Status, Path: job.Path, ParentID: job.BundleID,
		Created: job.Created.Time, Started: job.Start.Time, Ended: job.End.Time, Conf: job.Conf,
	}
}

// ConvertBundle returns the common fields of job.
func ConvertBundle(job *oozie.Bundle) Job {
	return Job{
		ID: job.ID, Name: job.Name, User: job.User, Status: job.Status, Path: job.Path,
		Created: job.Created.Time, Started: job.Start.Time, Ended: job.End.Time, Conf: job.Conf,
	}
}

// ListJobs returns the jobs of kind that match filter, newest first.
func (c Connection) ListJobs(ctx context.Context, kind oozie.JobType, filter oozie.Filter) ([]Job, error) {
	switch kind {
	case oozie.BundleJob:
		rows, err := c.Oozie.ListBundles(ctx, filter)
		return convertRows(rows, ConvertBundle), err
	case oozie.CoordinatorJob:
		rows, err := c.Oozie.ListCoordinators(ctx, filter)
		return convertRows(rows, ConvertCoordinator), err
	default:
		rows, err := c.Oozie.ListWorkflows(ctx, filter)
		return convertRows(rows, ConvertWorkflow), err
	}
}

func convertRows[Row any](rows []Row, convert func(*Row) Job) []Job {
	jobs := make([]Job, len(rows))
	for i := range rows {
		jobs[i] = convert(&rows[i])
	}
	return jobs
}

// GetJob returns a job of kind with its configuration.
func (c Connection) GetJob(ctx context.Context, kind oozie.JobType, id string) (Job, error) {
	switch kind {
	case oozie.BundleJob:
		job, err := c.Oozie.GetBundle(ctx, id)
		return convertReply(job, err, ConvertBundle)
	case oozie.CoordinatorJob:
		job, err := c.Oozie.GetCoordinator(ctx, id, oozie.ActionQuery{})
		return convertReply(job, err, ConvertCoordinator)
	default:
		job, err := c.Oozie.GetWorkflow(ctx, id)
		return convertReply(job, err, ConvertWorkflow)
	}
}

func convertReply[Reply any](reply *Reply, err error, convert func(*Reply) Job) (Job, error) {
	if err != nil {
		return Job{}, err
	}
	return convert(reply), nil
}

// IsJobNotFound reports whether err means that Oozie does not know a job. It purges a job a week after its end.
func IsJobNotFound(err error) bool { return oozie.HasCode(err, oozie.CodeNoSuchJob) }

// IsJobUnreadable reports whether err means that Oozie is available and cannot return a job, which it may still list.
func IsJobUnreadable(err error) bool {
	rejection, isRejected := errors.AsType[*oozie.Error](err)
	return isRejected && rejection.Code != "" && !errors.Is(err, oozie.ErrUnavailable)
}
