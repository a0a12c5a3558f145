package modeltest

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Options select a sequence.
type Options struct {
	Seed           uint64
	OperationCount int
	// Period is an hour or a day.
	Period time.Duration
}

// Counts has the number of times that each operation has succeeded, and those of some other events, by name.
type Counts map[string]int

// sequence generates operations, executes them and reports them to the oracle.
type sequence struct {
	*oracle
	random *rand.Rand
	blocks []*block
	// withheld are the periods whose input is late, in order. The others have theirs up to deliveredUntil.
	withheld       []int
	deliveredUntil int
	version        int
}

// violation is the panic with which a failed check ends a sequence.
type violation struct{ error }

// Run runs one sequence. Its error has the seed and the operations.
func Run(ctx context.Context, system System, options Options) (counts Counts, err error) {
	const pastPeriodCount = 3
	g := grid{system.Now().Truncate(options.Period).Add(-pastPeriodCount * options.Period), options.Period}
	s := &sequence{
		oracle: newOracle(ctx, system, g), random: rand.New(rand.NewPCG(options.Seed, 14)),
		deliveredUntil: firstInputIndex, version: 1,
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			err = fmt.Errorf("seed %d: %w\n%s", options.Seed, cause.error, strings.Join(s.log, "\n"))
		default:
			panic(fmt.Sprintf("seed %d: %v\n%s", options.Seed, cause, strings.Join(s.log, "\n")))
		}
	}()
	s.start()
	for range options.OperationCount {
		operation := pick(s, operations...)
		s.logf("# %s", operation.name)
		if operation.run(s) {
			s.counts[operation.name]++
		}
		if s.draw(0.6) {
			s.wait(time.Duration(s.random.Float64() * float64(pick(s, g.period/10, g.period, 3*g.period))))
		}
	}
	s.finish()
	return s.counts, nil
}

func pick[T any](s *sequence, choices ...T) T { return choices[s.random.IntN(len(choices))] }

// draw returns true with a probability.
func (s *sequence) draw(probability float64) bool { return s.random.Float64() < probability }

func (s *sequence) drawOffset() time.Duration { return s.period / 4 * time.Duration(s.random.IntN(4)) }

func (s *sequence) start() {
	for _, subject := range subjects {
		b := &block{
			subject: subject, bundle: pick(s, "", "", bundleNames[0]), version: 1, concurrency: pick(s, 1, 1, 2),
			throttle: pick(s, 2, 12, 12), offset: s.drawOffset(), usesCron: s.draw(0.3), isClassic: s.draw(0.3),
			catchesUp: s.draw(0.7),
		}
		s.blocks, s.histories[subject].concurrency = append(s.blocks, b), b.concurrency
	}
	s.deliverInputs()
	s.deploy(Command{Verb: Apply})
}

// maxCatchUpHours is more than a job needs for the longest backlog, which is a week of hourly runs.
const maxCatchUpHours = 72

// finish applies the source with every schedule running, and checks the marks once all past runs have had their turn.
func (s *sequence) finish() {
	s.logf("# finish")
	for _, b := range s.blocks {
		b.isRemoved, b.isWorkflowRemoved, b.isPaused = false, false, false
	}
	s.deliverWithheldInputs(len(s.withheld))
	command := Command{Verb: Apply, RunningJobs: cluster.WaitForRunning}
	outcome := s.execute(command)
	if outcome.Err != nil && s.followAdvice(&command, outcome.Err) {
		outcome = s.execute(command)
	}
	if outcome.Err != nil {
		s.fail("the last apply fails: %v", outcome.Err)
	}
	end := s.getIndex(s.system.Now())
	s.system.Wait(s.period)
	for attempt := 0; attempt == 0 || attempt < maxCatchUpHours && s.findMissingRun(end) != nil; attempt++ {
		s.system.Wait(time.Hour)
		s.collectMarks()
	}
	if err := s.findMissingRun(end); err != nil {
		s.fail("%v", err)
	}
	s.checkConcurrency()
	before := s.listJobs()
	if outcome := s.execute(command); outcome.Err != nil || !slices.Equal(describeJobs(before), describeJobs(s.listJobs())) {
		s.fail("a repeated apply changes jobs, or fails: %v", outcome.Err)
	}
}

// deliverInputs creates the inputs of the periods up to some after the current one. A system treats later ones as
// present, so that no command waits forever.
func (s *sequence) deliverInputs() {
	for end := s.getIndex(s.system.Now()) + 5; s.deliveredUntil < end; s.deliveredUntil++ {
		if s.draw(0.15) {
			s.withheld, s.lateInputs[s.deliveredUntil] = append(s.withheld, s.deliveredUntil), true
			s.logf("the input of %s is late", formatTime(s.getStart(s.deliveredUntil)))
		}
		s.system.SetInput(s.getStart(s.deliveredUntil), !s.lateInputs[s.deliveredUntil])
	}
}

func (s *sequence) deliverWithheldInputs(count int) {
	for _, index := range s.withheld[:count] {
		s.logf("the input of %s arrives", formatTime(s.getStart(index)))
		s.system.SetInput(s.getStart(index), true)
	}
	s.withheld = s.withheld[count:]
}

func (s *sequence) wait(duration time.Duration) {
	if len(s.withheld) > 0 && s.draw(0.3) {
		s.deliverWithheldInputs(1)
	}
	s.system.Wait(duration)
	s.collectMarks()
	s.deliverInputs()
}

// execute runs a command on the current source, and checks it.
func (s *sequence) execute(command Command) Outcome {
	if command.Verb == Apply {
		command.Source = formatProject(s.grid, s.blocks)
		for _, b := range s.blocks {
			s.logf("  source %+v", *b)
		}
	}
	outcome := s.observeCommand(command)
	if command.Verb == Apply && outcome.Err == nil {
		for _, b := range s.blocks {
			if command.Only == "" || command.Only == b.getAddress() {
				s.checkDeployedBlock(*b)
			}
		}
	}
	return outcome
}

// attempt runs a command that may be interrupted, and reports whether it has succeeded. After a rejection it usually
// follows the advice.
func (s *sequence) attempt(command Command) bool {
	if s.draw(0.3) {
		command.FaultPosition = 1 - s.random.Float64()
	}
	outcome := s.execute(command)
	if outcome.isRejected() && s.draw(0.8) && s.followAdvice(&command, outcome.Err) {
		outcome = s.execute(command)
	}
	return outcome.Err == nil
}

// deploy is attempt with random flags for a command that applies a plan.
func (s *sequence) deploy(command Command) bool {
	if s.draw(0.1) {
		command.Delay = time.Duration(s.random.Float64() * float64(2*s.period))
	}
	return s.attempt(command)
}

// followAdvice does what a rejection suggests, and reports whether command is worth another attempt.
func (s *sequence) followAdvice(command *Command, rejection error) bool {
	command.Delay = 0
	switch message := rejection.Error(); {
	case strings.Contains(message, adviceToWait) && s.draw(0.2):
		command.RunningJobs = cluster.AllowRunning
	case strings.Contains(message, adviceToWait):
		s.deliverWithheldInputs(len(s.withheld))
		command.RunningJobs = cluster.WaitForRunning
	case strings.Contains(message, adviceToKill):
		for _, advice := range strings.Split(message, adviceToKill)[1:] {
			id, _, _ := strings.Cut(advice, "`")
			s.execute(Command{Verb: Kill, Operand: id})
		}
	case strings.Contains(message, adviceToSkip) && command.Verb == Apply:
		for line := range strings.Lines(message) {
			if i := slices.Index(subjects, findSubject(line)); i >= 0 {
				s.blocks[i].catchesUp = false
			}
		}
	case strings.Contains(message, adviceToApplyAll), strings.Contains(message, adviceToApplyFirst):
		return s.execute(Command{Verb: Apply}).Err == nil && command.Verb.IsDeployment() &&
			(command.Verb != Restore || slices.Contains(s.listTrash(), command.Operand))
	default:
		return strings.Contains(message, adviceToPlanAgain)
	}
	return true
}

// operation is something that a user or Oozie does. run reports whether it has succeeded.
type operation struct {
	name string
	run  func(*sequence) bool
}

var operations = []operation{
	{"edit", applyEdit((*sequence).editVersion)},
	{"retime", applyEdit((*sequence).editTimes)},
	{"rename", (*sequence).rename},
	{"bundle", applyEdit(func(s *sequence, b *block) { b.bundle = pick(s, bundleNames[0], pick(s, bundleNames...)) })},
	{"unbundle", (*sequence).unbundle},
	{"pause", applyEdit(func(_ *sequence, b *block) { b.isPaused = !b.isPaused })},
	{"catch_up", applyEdit(func(_ *sequence, b *block) { b.catchesUp = !b.catchesUp })},
	{"layout", applyEdit(func(_ *sequence, b *block) { b.isClassic = !b.isClassic })},
	{"remove", applyEdit(func(s *sequence, b *block) { b.isRemoved, b.isWorkflowRemoved = true, s.draw(0.5) })},
	{"only", (*sequence).applyOnly},
	{"rollback", (*sequence).rollBack},
	{"restore", (*sequence).restore},
	{"backfill", (*sequence).backfill},
	{"rerun", (*sequence).rerun},
	{"kill", (*sequence).kill},
	{"purge", (*sequence).purge},
	{"gc", func(s *sequence) bool { return s.attempt(Command{Verb: GC}) }},
}

// ListOperationNames returns the keys of Counts that count successful operations.
func ListOperationNames() (names []string) {
	for _, operation := range operations {
		names = append(names, operation.name)
	}
	return names
}

// purge removes finished jobs at once, unless their age matters: then it first waits as a server does.
func (s *sequence) purge() bool {
	s.collectMarks()
	if s.hasFinishedUnconfirmedJob() {
		s.wait(retention)
	}
	return s.system.Purge()
}

func (s *sequence) kill() bool {
	jobs := slices.DeleteFunc(s.listJobs(), func(j oozie.Coordinator) bool { return j.Status.IsFinished() })
	if len(jobs) == 0 {
		return false
	}
	job := pick(s, jobs...)
	id, kind := job.ID, "kill a job"
	switch choice := s.random.IntN(3); {
	case choice == 0 && job.BundleID != "":
		id, kind = job.BundleID, "kill a bundle"
	case choice == 1:
		runs := s.listUnfinishedActions(job.ID)
		if len(runs) == 0 {
			return false
		}
		id, kind = pick(s, runs...).ID, "kill a run"
	}
	if kind == "kill a run" || s.draw(0.75) {
		isKilled := s.attempt(Command{Verb: Kill, Operand: id})
		if isKilled {
			s.counts[kind]++
		}
		return isKilled
	}
	s.logf("oozie job -kill %s", id)
	s.collectMarks()
	s.requireNoError(s.connection.Oozie.Kill(s.ctx, id))
	s.recordKill(id)
	s.counts["kill through Oozie"]++
	return true
}

// pickDeployedAddress returns the address of a deployed coordinator, or "".
func (s *sequence) pickDeployedAddress() string {
	if len(s.deployed) == 0 {
		return ""
	}
	return s.deployed[pick(s, slices.Sorted(maps.Keys(s.deployed))...)].address
}

// drawRange returns some periods that have begun.
func (s *sequence) drawRange() (from, to time.Time) {
	last := s.getIndex(s.system.Now())
	first := max(firstInputIndex, last-s.random.IntN(7))
	return s.getStart(first), s.getStart(first + 1 + s.random.IntN(3))
}

func (s *sequence) backfill() bool {
	command := Command{Verb: Backfill, Operand: s.pickDeployedAddress()}
	command.From, command.To = s.drawRange()
	return command.Operand != "" && s.attempt(command)
}

func (s *sequence) rerun() bool {
	command := Command{Verb: Rerun, Operand: s.pickDeployedAddress(), Failed: s.draw(0.4)}
	if jobs := s.listJobs(); len(jobs) > 0 && s.draw(0.25) {
		command.Operand = pick(s, jobs...).ID
	}
	if !command.Failed {
		command.From, command.To = s.drawRange()
	}
	before := s.counts[CountRerunsRequested]
	return command.Operand != "" && s.attempt(command) && s.counts[CountRerunsRequested] > before
}
