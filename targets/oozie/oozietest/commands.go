package oozietest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// runCommand executes a command that changes the coordinator job with an id.
func (s *Server) runCommand(id string, do func(*Job) error) error {
	return s.Call(func() error {
		j := s.findJob(id)
		switch {
		case j == nil:
			return errNoSuchJob
		case s.CallCount == s.FailAt && s.Mode == Postponed:
			s.queued, s.queuedUntil = func() error { return do(j) }, s.CallCount+2
			return nil
		}
		defer s.runServices()
		return do(j)
	})
}

func (s *Server) update(id string, properties map[string]string, isDryRun bool) error {
	return s.runCommand(id, func(j *Job) error {
		next, err := s.ParseJob(properties)
		switch {
		case err != nil:
			return err
		case next.Name != j.Name || next.times != j.times || !next.End.Equal(j.End.Time):
			return fmt.Errorf("E1023: %s %v cannot become %s %v", j.Name, j.times, next.Name, next.times)
		case !isDryRun:
			j.Path, j.Conf, j.definition, j.appPath = next.Path, next.Conf, next.definition, next.appPath
			j.Concurrency, j.Throttle = next.Concurrency, next.Throttle
		}
		return nil
	})
}

// Update implements cluster.OozieClient. Like Oozie, it accepts a job that has finished.
func (s *Server) Update(_ context.Context, id string, properties map[string]string) error {
	return s.update(id, properties, false)
}

// DryRunUpdate implements cluster.OozieClient.
func (s *Server) DryRunUpdate(_ context.Context, id string, properties map[string]string) error {
	return s.update(id, properties, true)
}

// Change implements cluster.OozieClient.
func (s *Server) Change(_ context.Context, id, change string) error {
	return s.runCommand(id, func(j *Job) (err error) {
		key, value, _ := strings.Cut(change, "=")
		switch {
		case j.Status == oozie.Killed:
			return &oozie.Error{Code: "E1016", Message: "cannot change a killed coordinator job"}
		case key == "concurrency":
			j.Concurrency, err = strconv.Atoi(value)
			return err
		case value == "":
			j.Pause = oozie.Time{}
			return nil
		}
		t, err := calendar.Zone{}.Parse(value)
		if err != nil || key == "endtime" && j.End.Before(t) && j.NextMaterialized.After(t) {
			return err
		}
		if err := j.deleteActionsFrom(t); err != nil {
			return err
		}
		if key == "pausetime" {
			j.Pause.Time = t
		} else {
			j.End.Time, j.isDoneMaterializing = t, !j.Start.Before(t)
			if j.Status.IsFinished() && !j.isDoneMaterializing {
				j.Status = oozie.Running
			}
		}
		j.isDoneMaterializing = j.isDoneMaterializing || !j.NextMaterialized.Before(j.End.Time)
		return nil
	})
}

// deleteActionsFrom deletes the last actions, back to the nominal time t or to one that has been purged.
func (j *Job) deleteActionsFrom(t time.Time) error {
	kept, number := len(j.Actions), j.lastNumber
	for ; kept > 0 && j.Actions[kept-1].Number == number && !j.Actions[kept-1].Nominal.Before(t); kept-- {
		if status := j.Actions[kept-1].Status; status != oozie.Waiting && status != oozie.Ready {
			return &oozie.Error{Code: oozie.CodeActionInProgress}
		}
		number--
	}
	if kept < len(j.Actions) {
		j.NextMaterialized, j.Actions = j.Actions[kept].Nominal, j.Actions[:kept]
		j.lastNumber, j.isDoneMaterializing = number, false
	}
	return nil
}

// Start implements cluster.OozieClient. A bundle without a kick-off time has already started.
func (s *Server) Start(context.Context, string) error { return s.Call(func() error { return nil }) }

// Resume implements cluster.OozieClient.
func (s *Server) Resume(_ context.Context, id string) error {
	return s.runCommand(id, func(j *Job) error {
		j.Status = oozie.Running
		return nil
	})
}

// Kill implements cluster.OozieClient.
func (s *Server) Kill(_ context.Context, id string) error {
	return s.Call(func() error {
		defer s.runServices()
		if b := s.findBundle(id); b != nil {
			b.Status = oozie.Killed
		} else if s.findJob(id) == nil {
			return errNoSuchJob
		}
		for _, j := range s.Jobs {
			if (j.ID == id || j.BundleID == id) && !j.Status.IsFinished() {
				j.Status, j.isDoneMaterializing = oozie.Killed, true
				for i := range j.Actions {
					s.killAction(j, &j.Actions[i])
				}
			}
		}
		return nil
	})
}

func (s *Server) killAction(j *Job, action *oozie.CoordinatorAction) {
	if action.Status.IsFinished() {
		return
	}
	if run := j.attempts[action.Number].run; run != nil {
		run.End = s.simulated
	}
	action.Status, action.Changed.Time = oozie.Killed, s.simulated
}

// KillActions implements cluster.OozieClient.
func (s *Server) KillActions(_ context.Context, id string, numbers []int) ([]oozie.CoordinatorAction, error) {
	return nil, s.runCommand(id, func(j *Job) error {
		for _, action := range j.selectActions(numbers) {
			s.killAction(j, action)
		}
		return nil
	})
}

func (j *Job) selectActions(numbers []int) (actions []*oozie.CoordinatorAction) {
	for i := range j.Actions {
		if slices.Contains(numbers, j.Actions[i].Number) {
			actions = append(actions, &j.Actions[i])
		}
	}
	return actions
}

// RerunActions implements cluster.OozieClient. A job that was killed materializes nothing afterwards.
func (s *Server) RerunActions(
	_ context.Context, id string, numbers []int, options oozie.RerunOptions,
) ([]oozie.CoordinatorAction, error) {
	return nil, s.runCommand(id, func(j *Job) error {
		actions := j.selectActions(numbers)
		if slices.ContainsFunc(actions, func(action *oozie.CoordinatorAction) bool { return !action.Status.IsFinished() }) {
			return errors.New("E1018: part or all actions are not eligible to rerun")
		}
		for _, action := range actions {
			j.Status, action.Status, action.WorkflowID, action.Changed.Time = oozie.Running, oozie.Waiting, "", s.simulated
			next := j.attempts[action.Number]
			next.run = nil
			if options.Refresh {
				next = attempt{properties: j.Conf, appPath: j.appPath}
			}
			j.attempts[action.Number] = next
		}
		return nil
	})
}
