// Package oozietest simulates an Oozie server's coordinators and bundles in memory, for tests that inject faults or
// span days. It follows the commands in org.apache.oozie.command.coord of Oozie 5.2.1, with the execution FIFO and
// without timeouts. The live tests run the same code against the real server.
package oozietest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
)

// FaultMode is how a call fails.
type FaultMode int

// The fault modes.
const (
	ErrorBefore FaultMode = iota + 1
	ErrorAfter
	// Crash lets the call take effect, and fails all later ones.
	Crash
	// Postponed acknowledges a command immediately and executes it some calls later, as Oozie does for a busy job.
	Postponed
)

// ErrInjected is the error of a call that fails.
var ErrInjected = errors.New("injected fault")

// Options are a Server's environment.
type Options struct {
	// Files has the files under the URI Root.
	Root  string
	Files store.Store
	Now   func() time.Time
	// IsInputMissing reports whether the runs for a nominal time must wait.
	IsInputMissing func(nominal time.Time) bool
	// ChooseOutcome, if set, is called when a run starts. Otherwise each run succeeds immediately.
	ChooseOutcome func() (duration time.Duration, fails bool)
	// MaterializationInterval, if set, limits materialization to a job's submission and to multiples of the interval.
	MaterializationInterval time.Duration
}

// Server implements the methods of cluster.OozieClient that plan, apply, gc and the scheduled jobs' commands use.
// It simulates the time that has passed whenever it is called. A test may access its fields between calls.
type Server struct {
	cluster.OozieClient
	Options
	Jobs    []*Job
	Bundles []*Bundle
	// Runs are in the order in which they started. A purge does not remove them.
	Runs []*Run
	// The call with the number FailAt fails as Mode specifies.
	CallCount, FailAt int
	Mode              FaultMode

	mutex sync.Mutex
	// simulated is the time that the state is current for. Nothing changes by itself before nextEvent.
	simulated, nextEvent          time.Time
	coordinatorCount, bundleCount int
	// queued is the postponed command, and queuedUntil the call after which it runs.
	queued      func() error
	queuedUntil int
}

// Run is one workflow job that a coordinator has started.
type Run struct {
	ID, JobID, JobName string
	Nominal            time.Time
	// End is in the future while the run is unfinished.
	Start, End time.Time
	// Properties are those that the job had when the run was materialized or refreshed.
	Properties map[string]string
	// Definition is the workflow that was at AppPath when the run started, or "" if there was none.
	AppPath, Definition string

	fails bool
}

// Clone returns an independent copy of s with other options and no fault. It must have no unfinished run.
func (s *Server) Clone(options Options) *Server {
	c := &Server{
		Options: options, Runs: slices.Clone(s.Runs), simulated: s.simulated, coordinatorCount: s.coordinatorCount,
		bundleCount: s.bundleCount,
	}
	for _, original := range s.Jobs {
		j := *original
		j.Conf, j.Actions, j.attempts = maps.Clone(j.Conf), slices.Clone(j.Actions), maps.Clone(j.attempts)
		c.Jobs = append(c.Jobs, &j)
	}
	for _, b := range s.Bundles {
		c.Bundles = append(c.Bundles, new(*b))
	}
	return c
}

// Call counts a call, and runs do unless a fault comes first. A test passes the store's calls through it too, so that
// they can fail, and so that each run reads the files of its own time.
func (s *Server) Call(do func() error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.advanceClock()
	s.CallCount++
	if s.queued != nil && s.CallCount >= s.queuedUntil {
		defer s.runQueuedCommand()
	}
	isSelected := s.CallCount == s.FailAt
	if isSelected && s.Mode == ErrorBefore || s.FailAt > 0 && s.CallCount > s.FailAt && s.Mode == Crash {
		return ErrInjected
	}
	err := do()
	if isSelected && s.Mode != Postponed {
		return ErrInjected
	}
	return err
}

func (s *Server) runQueuedCommand() {
	if s.queued != nil {
		_, s.queued = s.queued(), nil // Oozie reports no error for a queued command.
		s.runServices()
	}
}

// Tick brings the state up to date after a test has changed a field, an input or the clock.
func (s *Server) Tick() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.runQueuedCommand()
	s.runServices()
	s.advanceClock()
}

func (s *Server) advanceClock() {
	now := s.Now()
	for !s.nextEvent.IsZero() && !s.nextEvent.After(now) {
		s.simulated = s.nextEvent
		s.runServices()
	}
	s.simulated = now
}

func (s *Server) readFile(uri string) ([]byte, error) {
	_, root, _ := strings.Cut(strings.TrimPrefix(s.Root, "hdfs://"), "/")
	_, name, _ := strings.Cut(uri, "/"+root+"/")
	return store.ReadFile(context.Background(), s.Files, name)
}
