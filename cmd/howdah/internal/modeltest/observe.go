package modeltest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store"
)

// The parts of rejections that a sequence acts on.
const (
	adviceToWait       = "--wait waits for them"
	adviceToSkip       = "apply once with catch_up = false"
	adviceToApplyAll   = "apply the whole project first"
	adviceToApplyFirst = "run `howdah apply` first"
	adviceToPlanAgain  = "plan again"
	adviceToKill       = "or cancel it with `howdah job kill "
	adviceToKeep       = "apply with the schedule in the source first"
	adviceToMove       = "moved {"
)

var planRejections = []string{adviceToWait, adviceToSkip, adviceToApplyAll, adviceToPlanAgain, adviceToKeep}

// rejections has a part of each error that a command may return without a fault. Any other error is a violation.
var rejections = map[Verb][]string{
	Apply: append([]string{adviceToMove, "there is no application"}, planRejections...),
	Rollback: append([]string{"there is no earlier release", "has been removed by gc", "would repeat times"},
		planRejections...),
	Restore:  append([]string{"cannot restore", "ran only as a member", "would repeat times"}, planRejections...),
	Backfill: {"has no past time", "every requested time is left out", adviceToApplyFirst},
	Rerun: {
		"has no such run", "only finished runs can be run again", adviceToApplyFirst, "has no job", "which is not deployed",
	},
}

// deployment describes a subject's coordinator in a release.
type deployment struct {
	address, bundle     string
	version             int
	offset              time.Duration
	isPaused, catchesUp bool
}

func (b block) describe() deployment {
	return deployment{b.getAddress(), b.bundle, b.version, b.offset, b.isPaused, b.catchesUp}
}

// readDeployments reads the current release, which `howdah status` and `howdah history` show.
func (o *oracle) readDeployments() {
	var err error
	o.manifest, err = deploy.ReadManifest(o.ctx, o.connection.Store)
	o.requireNoError(err)
	o.deployed = map[string]deployment{}
	for _, c := range o.manifest.Release.Coordinators() {
		version, err := strconv.Atoi(c.Properties["version"])
		o.requireNoError(err)
		subject := c.Properties["subject"]
		if other, isDuplicate := o.deployed[subject]; isDuplicate {
			o.fail("both %s and %s are deployed", other.address, c.Address)
		}
		first, _ := c.Schedule.Next(o.origin)
		o.deployed[subject] = deployment{
			string(c.Address), strings.TrimPrefix(string(c.Bundle), "bundle."), version, first.Sub(o.origin), c.Paused,
			c.CatchUp != release.CatchUpSkip,
		}
	}
	o.releases[strconv.Itoa(o.manifest.Number)] = o.deployed
}

func (o *oracle) checkDeployedBlock(b block) {
	if actual, isDeployed := o.deployed[b.subject]; isDeployed == b.isRemoved || isDeployed && actual != b.describe() {
		o.fail("%+v is deployed, expected %+v", actual, b)
	}
}

// listJobs returns the target's coordinator jobs, newest first.
func (o *oracle) listJobs() []oozie.Coordinator {
	jobs, err := o.connection.Oozie.ListCoordinators(o.ctx, oozie.Filter{CreatedFrom: o.startTime})
	o.requireNoError(err)
	return slices.DeleteFunc(jobs, func(j oozie.Coordinator) bool {
		_, isUnderRoot := cluster.RelativizePath(o.connection.Target, j.Path)
		return !isUnderRoot
	})
}

func (o *oracle) listUnfinishedActions(id string) []oozie.CoordinatorAction {
	job, err := o.connection.Oozie.GetCoordinator(o.ctx, id, oozie.ActionQuery{
		Limit: oozie.AllActions, Statuses: []oozie.Status{oozie.Waiting, oozie.Ready, oozie.Running},
	})
	o.requireNoError(err)
	return job.Actions
}

// jobSettings is what a command can change in a job, besides its definition.
type jobSettings struct {
	id          string
	end, pause  int64
	concurrency int
}

func describeJobs(jobs []oozie.Coordinator) (settings []jobSettings) {
	for _, j := range jobs {
		settings = append(settings, jobSettings{j.ID, j.End.Unix(), j.Pause.Unix(), j.Concurrency})
	}
	return settings
}

// listFileVersions returns the stamp of each file under the root, except for those of locks and uploads.
func (o *oracle) listFileVersions() map[string]string {
	versions := map[string]string{}
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		entries, err := o.connection.Store.List(o.ctx, queue[0])
		o.requireNoError(store.IgnoreMissing(err))
		for _, entry := range entries {
			switch name := path.Join(queue[0], entry.Name); {
			case name == store.StagingDir, name == release.StateDir+"/ledger.d":
			case entry.Dir:
				queue = append(queue, name)
			default:
				versions[name] = entry.Stamp
			}
		}
	}
	return versions
}

// observeCommand executes a command, and updates the oracle with what the user has asked for and seen.
func (o *oracle) observeCommand(command Command) Outcome {
	o.collectMarks()
	jobsBefore, filesBefore, startTime := o.listJobs(), o.listFileVersions(), o.system.Now()
	var cancelled *oozie.CoordinatorAction
	if command.Verb == Kill && strings.Contains(command.Operand, "@") {
		var err error
		cancelled, err = o.connection.Oozie.GetCoordinatorAction(o.ctx, command.Operand)
		o.requireNoError(err)
	}
	o.logf("howdah %s (delay %s)", strings.Join(command.FormatArguments(), " "), command.Delay.Round(time.Second))
	outcome := o.system.Execute(command)
	o.logf("  error: %v; skipped: %v; unverified: %v; backfill: %d; reruns: %d", outcome.Err, outcome.Skipped,
		outcome.Unverified, outcome.BackfillCount, len(outcome.Reruns))
	o.commandCount++
	jobs := o.listJobs()
	o.registerJobs(jobs)
	if outcome.IsInterrupted {
		o.counts[CountInterrupted]++
		o.firstInterruption = cmp.Or(o.firstInterruption, startTime)
		o.wasGCInterrupted = o.wasGCInterrupted || command.Verb == GC
		for _, j := range o.jobs {
			j.isUnconfirmed = j.isUnconfirmed || j.command == o.commandCount
		}
	}
	switch {
	case outcome.isRejected():
		o.checkRejection(command.Verb, outcome.Err, jobsBefore, jobs, filesBefore)
	case command.Verb.IsDeployment():
		o.recordDeployment(command, outcome, startTime)
	case command.Verb == Backfill:
		o.recordBackfill(command, outcome, jobsBefore)
	case command.Verb == Rerun:
		o.recordRerun(command, outcome)
	case cancelled != nil:
		o.recordCancellation(*cancelled, outcome, startTime)
	case command.Verb == Kill:
		o.recordKill(command.Operand)
	}
	o.collectMarks()
	return outcome
}

func (o *oracle) checkRejection(
	verb Verb, rejection error, jobsBefore, jobs []oozie.Coordinator, filesBefore map[string]string,
) {
	o.counts[CountRejected]++
	message := strings.ToLower(rejection.Error()) // The binary capitalizes it.
	lacksFile := verb == Rollback && o.wasGCInterrupted && strings.Contains(message, "the root no longer has")
	if !lacksFile &&
		!slices.ContainsFunc(rejections[verb], func(part string) bool { return strings.Contains(message, part) }) {
		o.fail("unexpected error: %v", rejection)
	}
	if before, after := describeJobs(jobsBefore), describeJobs(jobs); !slices.Equal(before, after) {
		o.fail("a rejected command has changed the jobs from %v to %v", before, after)
	}
	if after := o.listFileVersions(); !maps.Equal(filesBefore, after) {
		o.fail("a rejected command has changed the files from %v to %v", filesBefore, after)
	}
}

func (o *oracle) logf(format string, arguments ...any) {
	o.log = append(o.log, o.system.Now().UTC().Format("02T15:04:05 ")+fmt.Sprintf(format, arguments...))
}

func (o *oracle) fail(format string, arguments ...any) {
	panic(violation{fmt.Errorf(format, arguments...)})
}

func (o *oracle) requireNoError(err error) {
	if err != nil {
		panic(violation{err})
	}
}
