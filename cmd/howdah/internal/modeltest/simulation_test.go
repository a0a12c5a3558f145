package modeltest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/oozie/oozietest"
	"github.com/howdah-hcl/howdah/targets/schedule"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

const simulatedRoot = "hdfs://nn/app"

// simulation is a System that calls the deployer as the commands do, on a simulated server. It requires synctest.
type simulation struct {
	ctx    context.Context
	random *rand.Rand
	server *oozietest.Server
	// direct bypasses the server's faults for the store.
	direct, intercepted cluster.Connection
	// clockOffset is added to synctest's clock, so that time can pass while a goroutine holds a mutex. Each call to
	// the store adds latency to it.
	clockOffset, latency atomic.Int64
	missingInputs        map[int64]bool
	marks                []Mark
	// releases caches the compiler's results by source.
	releases map[string]*release.Release
}

func newSimulation(ctx context.Context, options Options) *simulation {
	s := &simulation{
		ctx: ctx, random: rand.New(rand.NewPCG(options.Seed, 41)), missingInputs: map[int64]bool{},
		releases: map[string]*release.Release{},
	}
	start := time.Date(2027, time.March, 10, 0, 0, s.random.IntN(24*60*60), 0, time.UTC)
	s.clockOffset.Store(int64(time.Until(start)))
	files, outcomes := storetest.NewMemory(), rand.New(rand.NewPCG(options.Seed, 42))
	s.server = &oozietest.Server{
		Root: simulatedRoot, Files: files, Now: s.Now,
		IsInputMissing:          func(nominal time.Time) bool { return s.missingInputs[nominal.Truncate(options.Period).Unix()] },
		MaterializationInterval: []time.Duration{0, 5 * time.Minute}[s.random.IntN(2)],
		ChooseOutcome: func() (time.Duration, bool) {
			durations := []time.Duration{time.Second, 5 * time.Second, 10 * time.Second, 2 * time.Minute, 20 * time.Minute}
			return durations[outcomes.IntN(len(durations))], outcomes.IntN(6) == 0
		},
	}
	target := &release.Target{Name: "test", Root: simulatedRoot, User: "etl", Server: release.Server{Timezone: "UTC"}}
	s.direct = cluster.Connection{Target: target, Store: files, Oozie: s.server}
	s.intercepted = s.direct
	s.intercepted.Store = storetest.Intercept(files, func(call storetest.Call, proceed func() error) error {
		s.clockOffset.Add(s.latency.Load())
		if call.Method != "Create" {
			return s.server.Call(proceed)
		}
		// The content of a pack is read from the store during its upload, which must not hold the server's mutex.
		isAccepted := false
		err := s.server.Call(func() error {
			isAccepted = true
			return nil
		})
		if isAccepted {
			err = errors.Join(err, proceed())
		}
		return err
	})
	return s
}

func (s *simulation) GetConnection() cluster.Connection { return s.direct }

func (s *simulation) Now() time.Time {
	return time.Now().UTC().Add(time.Duration(s.clockOffset.Load()))
}

func (s *simulation) Wait(duration time.Duration) {
	s.clockOffset.Add(int64(duration))
	s.server.Tick()
}

func (s *simulation) SetInput(start time.Time, exists bool) {
	s.server.Tick()
	s.missingInputs[start.Unix()] = !exists
	s.server.Tick()
}

func (s *simulation) Purge() bool {
	s.server.Purge()
	return true
}

func (s *simulation) ListMarks() []Mark {
	s.server.Tick()
	for i, run := range s.server.Runs {
		if i == len(s.marks) {
			m := Mark{Subject: run.Properties["subject"], JobID: run.JobID, Nominal: run.Nominal, Start: run.Start}
			_, rest, _ := strings.Cut(run.Definition, "/marks/"+m.Subject+"_")
			version, _, _ := strings.Cut(rest, "_")
			m.WorkflowVersion, _ = strconv.Atoi(version)
			m.ParamVersion, _ = strconv.Atoi(run.Properties["version"])
			s.marks = append(s.marks, m)
		}
		s.marks[i].End = run.End
	}
	return s.marks
}

// longCallCounts is about the number of calls that a long command makes, to Oozie and to the store.
var longCallCounts = map[Verb]float64{Apply: 260, Rollback: 260, Restore: 200, Backfill: 60, Rerun: 50, Kill: 30, GC: 80}

func (s *simulation) Execute(command Command) (outcome Outcome) {
	ctx, cancel := context.WithTimeout(s.ctx, maxCatchUpHours*time.Hour) // A command that waits forever fails.
	defer cancel()
	s.latency.Store(int64([]time.Duration{time.Millisecond, 20 * time.Millisecond, 200 * time.Millisecond}[s.random.IntN(3)]))
	s.server.CallCount, s.server.FailAt = 0, int(math.Ceil(command.FaultPosition*longCallCounts[command.Verb]))
	s.server.Mode = []oozietest.FaultMode{
		oozietest.Crash, oozietest.Crash, oozietest.Crash, oozietest.ErrorBefore, oozietest.ErrorAfter, oozietest.Postponed,
	}[s.random.IntN(6)]
	deployer := &deploy.Deployer{Connection: s.intercepted, Now: s.Now, Author: "tester"}
	outcome.Err = s.dispatch(ctx, deployer, command, &outcome)
	isFaultReached := s.server.FailAt > 0 && s.server.CallCount >= s.server.FailAt
	outcome.IsInterrupted = outcome.Err != nil && isFaultReached && s.server.Mode != oozietest.Postponed
	if outcome.IsInterrupted {
		outcome.Err = fmt.Errorf("fault %d at call %d: %w", s.server.Mode, s.server.FailAt, outcome.Err)
	}
	s.server.FailAt = 0
	if isFaultReached {
		if _, err := deployer.Unlock(s.ctx, ""); err != nil {
			panic(err)
		}
	}
	return outcome
}

func (s *simulation) dispatch(ctx context.Context, deployer *deploy.Deployer, command Command, outcome *Outcome) error {
	switch command.Verb {
	case Backfill:
		return s.backfill(ctx, deployer, command, outcome)
	case Rerun:
		return s.rerun(ctx, deployer, command, outcome)
	case Kill:
		return s.kill(ctx, deployer, command.Operand)
	case GC:
		_, err := deployer.CollectGarbage(ctx, KeptReleaseCount, false)
		return err
	}
	planAndApply := func(deployer *deploy.Deployer) error {
		plan, err := s.createPlan(ctx, deployer, command)
		if err != nil {
			return err
		}
		outcome.Skipped, outcome.Unverified = map[string]schedule.Span{}, map[string]schedule.Span{}
		for _, change := range plan.Jobs.Changes {
			if change.Skipped.Count > 0 {
				outcome.Skipped[change.Job] = change.Skipped
			}
			if change.Unverified.Count > 0 {
				outcome.Unverified[change.Job] = change.Unverified
			}
		}
		s.clockOffset.Add(int64(command.Delay))
		_, err = deployer.Apply(ctx, plan, command.RunningJobs)
		return err
	}
	if command.Delay > 0 {
		return planAndApply(deployer)
	}
	return deployer.WithLock(ctx, string(command.Verb), planAndApply)
}

func (s *simulation) createPlan(ctx context.Context, deployer *deploy.Deployer, command Command) (*deploy.Plan, error) {
	only := strings.Fields(command.Only)
	switch command.Verb {
	case Rollback:
		number, _ := strconv.Atoi(cmp.Or(command.Operand, "0"))
		return deployer.PlanRollback(ctx, number, only)
	case Restore:
		return deployer.PlanRestore(ctx, []string{command.Operand})
	}
	if s.releases[command.Source] == nil {
		source := fmt.Sprintf("target \"test\" {\nroot = %q\nresource_manager = \"rm:8032\"\n}\n", simulatedRoot) +
			strings.ReplaceAll(command.Source, "@HOME@", "/data/model")
		result := compiler.Compile(ctx, compiler.Input{
			Dir: "/project", User: deployer.Target.User, Sources: map[string][]byte{"main.hcl": []byte(source)},
		})
		if err := errors.Join(result.Diagnostics.Errs()...); err != nil {
			return nil, err
		}
		s.releases[command.Source] = result.Release
	}
	return deployer.Plan(ctx, s.releases[command.Source], deploy.Scope{Only: only})
}

func (s *simulation) backfill(ctx context.Context, deployer *deploy.Deployer, command Command, outcome *Outcome) error {
	manifest, err := deploy.ReadManifest(ctx, deployer.Store)
	if err != nil {
		return err
	}
	if err := deployer.CheckDeployed(ctx, manifest.Number); err != nil {
		return err
	}
	coordinator, err := manifest.Release.FindCoordinator(command.Operand)
	if err != nil {
		return err
	}
	backfill, err := deployer.Schedule().PlanBackfill(ctx, coordinator, command.From, command.To, 1, nil, s.Now())
	if err != nil {
		return err
	}
	err = deployer.WithLock(ctx, "backfill", func(locked *deploy.Deployer) error {
		_, err := locked.Schedule().StartBackfill(ctx, backfill)
		return err
	})
	outcome.BackfillCount = backfill.Runs.Count
	return err
}

func (s *simulation) rerun(ctx context.Context, deployer *deploy.Deployer, command Command, outcome *Outcome) error {
	return deployer.WithLock(ctx, "job rerun", func(locked *deploy.Deployer) error {
		manifest, err := deploy.ReadManifest(ctx, locked.Store)
		if err != nil {
			return err
		}
		source, err := locked.Schedule().FindRerunSource(ctx, manifest.Release, command.Operand)
		if err == nil && source.Instance != nil {
			err = locked.CheckDeployed(ctx, manifest.Number)
		}
		if err != nil {
			return err
		}
		selection := schedule.Selection{From: command.From, To: command.To, Failed: command.Failed}
		rerun, err := locked.Schedule().PlanRerun(ctx, source, selection, nil, s.Now())
		if err != nil {
			return err
		}
		outcome.Reruns = rerun.Runs
		_, err = locked.Schedule().StartRerun(ctx, rerun, false, s.Now())
		return err
	})
}

func (s *simulation) kill(ctx context.Context, deployer *deploy.Deployer, id string) (err error) {
	jobID, action, isRun := strings.Cut(id, "@")
	if number, _ := strconv.Atoi(action); isRun {
		_, err = s.server.KillActions(ctx, jobID, []int{number})
		s.server.Tick() // The command waits for the status.
	} else {
		err = s.server.Kill(ctx, id)
	}
	if err != nil {
		return err
	}
	isManaged, err := deployer.Schedule().ManagesJob(ctx, jobID)
	if !isManaged {
		return err
	}
	return deployer.WithLock(ctx, "job kill", func(locked *deploy.Deployer) error {
		return locked.Schedule().RecordKill(ctx, id)
	})
}
