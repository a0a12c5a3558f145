package oozietest

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

var errNoSuchJob = &oozie.Error{Code: oozie.CodeNoSuchJob}

// callWithResult is Call for a request with a response, which is lost if the call fails.
func callWithResult[T any](s *Server, do func() (T, error)) (T, error) {
	var result, zero T
	err := s.Call(func() (err error) {
		result, err = do()
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}

func findFirst[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

func (s *Server) findJob(id string) *Job {
	return findFirst(s.Jobs, func(j *Job) bool { return j.ID == id })
}

func (s *Server) findBundle(id string) *Bundle {
	return findFirst(s.Bundles, func(b *Bundle) bool { return b.ID == id })
}

func (s *Server) findRun(id string) *Run {
	return findFirst(s.Runs, func(run *Run) bool { return run.ID == id })
}

// GetCoordinator implements cluster.OozieClient.
func (s *Server) GetCoordinator(_ context.Context, id string, q oozie.ActionQuery) (*oozie.Coordinator, error) {
	if id == "" {
		return nil, errors.New("the request has no job id")
	}
	return callWithResult(s, func() (*oozie.Coordinator, error) {
		j := s.findJob(id)
		if j == nil {
			return nil, errNoSuchJob
		}
		c := j.Coordinator
		c.Actions = nil
		for _, action := range j.Actions {
			if q.Limit != 0 && (q.Statuses == nil || slices.Contains(q.Statuses, action.Status)) &&
				!slices.Contains(q.NotStatuses, action.Status) && !action.Nominal.Before(q.From) &&
				(q.Before.IsZero() || action.Nominal.Before(q.Before)) {
				c.Actions = append(c.Actions, action)
			}
		}
		if q.NewestFirst {
			slices.Reverse(c.Actions)
		}
		c.Actions = c.Actions[min(q.Skip, len(c.Actions)):]
		if q.Limit >= 0 {
			c.Actions = c.Actions[:min(q.Limit, len(c.Actions))]
		}
		return &c, nil
	})
}

// GetCoordinatorAction implements cluster.OozieClient.
func (s *Server) GetCoordinatorAction(_ context.Context, id string) (*oozie.CoordinatorAction, error) {
	return callWithResult(s, func() (*oozie.CoordinatorAction, error) {
		jobID, _, _ := strings.Cut(id, "@")
		if j := s.findJob(jobID); j != nil {
			for _, action := range j.Actions {
				if action.ID == id {
					return &action, nil
				}
			}
		}
		return nil, errNoSuchJob
	})
}

// GetBundle implements cluster.OozieClient.
func (s *Server) GetBundle(_ context.Context, id string) (*oozie.Bundle, error) {
	return callWithResult(s, func() (*oozie.Bundle, error) {
		found := s.findBundle(id)
		if found == nil {
			return nil, errNoSuchJob
		}
		b := found.Bundle
		for _, j := range s.Jobs {
			if j.BundleID == id {
				b.Coordinators = append(b.Coordinators, j.Coordinator)
			}
		}
		return &b, nil
	})
}

func (s *Server) convertRun(run *Run) oozie.Workflow {
	workflow := oozie.Workflow{ID: run.ID, Path: run.AppPath, Conf: run.Properties, Status: oozie.Succeeded}
	if run.End.After(s.simulated) {
		workflow.Status = oozie.Running
	} else if run.fails {
		workflow.Status = oozie.Killed
	}
	return workflow
}

// GetWorkflow implements cluster.OozieClient.
func (s *Server) GetWorkflow(_ context.Context, id string) (*oozie.Workflow, error) {
	return callWithResult(s, func() (*oozie.Workflow, error) {
		if run := s.findRun(id); run != nil {
			return new(s.convertRun(run)), nil
		}
		return nil, errNoSuchJob
	})
}

// GetDefinition implements cluster.OozieClient.
func (s *Server) GetDefinition(_ context.Context, id string) (string, error) {
	return callWithResult(s, func() (string, error) {
		switch j, b, run := s.findJob(id), s.findBundle(id), s.findRun(id); {
		case j != nil:
			return j.definition, nil
		case b != nil:
			return string(b.definition), nil
		case run != nil:
			return run.Definition, nil
		default:
			return "", errNoSuchJob
		}
	})
}

// GetMissingDependencies implements cluster.OozieClient. It reports none.
func (s *Server) GetMissingDependencies(context.Context, string, []int) ([]oozie.Dependencies, error) {
	return nil, nil
}

func matchesFilter(filter oozie.Filter, name string, status oozie.Status) bool {
	return (filter.Names == nil || slices.Contains(filter.Names, name)) &&
		(filter.Statuses == nil || slices.Contains(filter.Statuses, status))
}

// ListCoordinators implements cluster.OozieClient.
func (s *Server) ListCoordinators(_ context.Context, filter oozie.Filter) ([]oozie.Coordinator, error) {
	return callWithResult(s, func() (jobs []oozie.Coordinator, _ error) {
		for _, j := range slices.Backward(s.Jobs) {
			if row := j.Coordinator; matchesFilter(filter, j.Name, j.Status) {
				row.Conf, row.Actions = nil, nil
				jobs = append(jobs, row)
			}
		}
		return jobs, nil
	})
}

// ListBundles implements cluster.OozieClient.
func (s *Server) ListBundles(_ context.Context, filter oozie.Filter) ([]oozie.Bundle, error) {
	return callWithResult(s, func() (bundles []oozie.Bundle, _ error) {
		for _, b := range slices.Backward(s.Bundles) {
			if matchesFilter(filter, b.Name, b.Status) {
				bundles = append(bundles, b.Bundle)
			}
		}
		return bundles, nil
	})
}

// ListWorkflows implements cluster.OozieClient.
func (s *Server) ListWorkflows(_ context.Context, filter oozie.Filter) ([]oozie.Workflow, error) {
	return callWithResult(s, func() (workflows []oozie.Workflow, _ error) {
		for _, run := range slices.Backward(s.Runs) {
			if workflow := s.convertRun(run); matchesFilter(filter, workflow.Name, workflow.Status) {
				workflows = append(workflows, workflow)
			}
		}
		return workflows, nil
	})
}
