package oozietest

import (
	"fmt"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Job is a coordinator job.
type Job struct {
	oozie.Coordinator
	// times continues after the job's end.
	times               calendar.Schedule
	definition, appPath string
	// attempts is indexed by the action's number.
	attempts            map[int]attempt
	lastNumber          int
	isDoneMaterializing bool
	nextMaterialization time.Time
}

// attempt is what an action was materialized with, and its run once that has started.
type attempt struct {
	properties map[string]string
	appPath    string
	run        *Run
}

// Bundle is a bundle job.
type Bundle struct {
	oozie.Bundle
	definition []byte
}

// runServices does the work of Oozie's background services at s.simulated, and sets s.nextEvent.
func (s *Server) runServices() {
	s.nextEvent = time.Time{}
	for _, b := range s.Bundles {
		if b.Status == oozie.Prep && s.isReached(b.KickOff.Time) {
			s.kickOff(b)
		}
	}
	for _, j := range s.Jobs {
		for !j.Status.IsFinished() && !j.Status.IsSuspended() {
			s.materialize(j)
			if !s.advanceActions(j) {
				s.updateStatus(j)
				break
			}
		}
	}
	for _, b := range s.Bundles {
		isUnfinished := func(j *Job) bool { return j.BundleID == b.ID && !j.Status.IsFinished() }
		if slices.ContainsFunc(s.Jobs, isUnfinished) {
			b.Status = oozie.Running
		} else if b.Status == oozie.Running {
			b.Status = oozie.Succeeded
		}
	}
}

// isReached reports whether t has come, and otherwise schedules an event for it.
func (s *Server) isReached(t time.Time) bool {
	if t.After(s.simulated) && (s.nextEvent.IsZero() || t.Before(s.nextEvent)) {
		s.nextEvent = t
	}
	return !t.After(s.simulated)
}

// materialize creates the actions of the next hour, up to the job's throttle.
func (s *Server) materialize(j *Job) {
	const lookAhead = time.Hour
	waitingCount := j.countActions(oozie.Waiting)
	canMaterialize := func(t time.Time) bool {
		return !j.isDoneMaterializing && waitingCount < j.Throttle && (j.Pause.IsZero() || t.Before(j.Pause.Time)) &&
			s.isReached(t.Add(-lookAhead))
	}
	next := j.NextMaterialized.Time
	if next.IsZero() {
		next, _ = j.times.Next(j.Start.Time)
	}
	if !next.Before(j.End.Time) {
		j.NextMaterialized.Time, j.isDoneMaterializing = next, true
	}
	if !canMaterialize(next) {
		return
	}
	if interval := s.MaterializationInterval; interval > 0 {
		if !j.NextMaterialized.IsZero() && j.nextMaterialization.Before(s.simulated) {
			j.nextMaterialization = s.simulated.Add(interval - 1).Truncate(interval)
		}
		if !s.isReached(j.nextMaterialization) {
			return
		}
	}
	for ; canMaterialize(next); waitingCount++ {
		j.lastNumber++
		now := oozie.Time{Time: s.simulated}
		j.Actions = append(j.Actions, oozie.CoordinatorAction{
			ID: fmt.Sprintf("%s@%d", j.ID, j.lastNumber), Number: j.lastNumber, Nominal: oozie.Time{Time: next},
			Status: oozie.Waiting, Created: now, Changed: now,
		})
		j.attempts[j.lastNumber] = attempt{properties: j.Conf, appPath: j.appPath}
		next, _ = j.times.Next(next.Add(time.Minute))
		j.NextMaterialized.Time, j.isDoneMaterializing = next, !next.Before(j.End.Time)
	}
	j.nextMaterialization = s.simulated.Truncate(s.MaterializationInterval).Add(s.MaterializationInterval)
}

func (j *Job) countActions(status oozie.Status) (count int) {
	for i := range j.Actions {
		if j.Actions[i].Status == status {
			count++
		}
	}
	return count
}

// advanceActions moves each action to its next status if it can, and reports whether any has moved.
func (s *Server) advanceActions(j *Job) (isChanged bool) {
	setStatus := func(action *oozie.CoordinatorAction, status oozie.Status) {
		action.Status, action.Changed.Time, isChanged = status, s.simulated, true
	}
	runningCount := 0
	for i := range j.Actions {
		switch action := &j.Actions[i]; action.Status {
		case oozie.Waiting:
			action.Missing = ""
			if s.IsInputMissing(action.Nominal.Time) {
				action.Missing = "/input"
			} else if s.isReached(action.Nominal.Time) {
				setStatus(action, oozie.Ready)
			}
		case oozie.Running:
			switch run := j.attempts[action.Number].run; {
			case run == nil || !s.isReached(run.End):
				runningCount++
			case run.fails:
				setStatus(action, oozie.Killed) // A workflow that reaches its kill node is KILLED.
			default:
				setStatus(action, oozie.Succeeded)
			}
		}
	}
	for i := range j.Actions {
		if action := &j.Actions[i]; action.Status == oozie.Ready && (j.Concurrency < 0 || runningCount < j.Concurrency) {
			setStatus(action, oozie.Running)
			s.startRun(j, action)
			runningCount++
		}
	}
	return isChanged
}

func (s *Server) startRun(j *Job, action *oozie.CoordinatorAction) {
	started := j.attempts[action.Number]
	definition, err := s.readFile(started.appPath + "/workflow.xml")
	started.run = &Run{
		ID: fmt.Sprintf("%d-oozie-W", len(s.Runs)), JobID: j.ID, JobName: j.Name, Nominal: action.Nominal.Time,
		Start: s.simulated, End: s.simulated, Properties: started.properties, AppPath: started.appPath,
		Definition: string(definition),
	}
	if err != nil {
		action.Status = oozie.Failed
	} else if s.ChooseOutcome != nil {
		duration, fails := s.ChooseOutcome()
		started.run.End, started.run.fails = s.simulated.Add(duration), fails
	}
	j.attempts[action.Number], action.WorkflowID, s.Runs = started, started.run.ID, append(s.Runs, started.run)
}

// updateStatus follows CoordStatusTransitXCommand and PauseTransitService.
func (s *Server) updateStatus(j *Job) {
	total, succeeded := len(j.Actions), j.countActions(oozie.Succeeded)
	killed, failed := j.countActions(oozie.Killed), j.countActions(oozie.Failed)
	isFinished := j.isDoneMaterializing && succeeded+killed+failed == total
	isPaused := !j.Pause.IsZero() && s.isReached(j.Pause.Time)
	switch {
	case isFinished && succeeded == total:
		j.Status = oozie.Succeeded
	case isFinished && killed == total:
		j.Status = oozie.Killed
	case isFinished && failed == total:
		j.Status = oozie.Failed
	case isFinished:
		j.Status = oozie.DoneWithError
	case isPaused && killed+failed > 0:
		j.Status = oozie.PausedWithError
	case isPaused:
		j.Status = oozie.Paused
	case killed+failed > 0:
		j.Status = oozie.RunningWithError
	default:
		j.Status = oozie.Running
	}
}

// Purge removes the jobs that have finished, a bundle only together with all its members. From the other jobs it
// removes the actions whose workflow has finished, as oozie.service.PurgeService.purge.old.coord.action does.
func (s *Server) Purge() {
	s.Tick()
	s.Bundles = slices.DeleteFunc(s.Bundles, func(b *Bundle) bool { return b.Status.IsFinished() })
	s.Jobs = slices.DeleteFunc(s.Jobs, func(j *Job) bool {
		return j.Status.IsFinished() && s.findBundle(j.BundleID) == nil
	})
	for _, j := range s.Jobs {
		j.Actions = slices.DeleteFunc(j.Actions, func(action oozie.CoordinatorAction) bool {
			return action.Status.IsFinished() && action.WorkflowID != ""
		})
	}
}
