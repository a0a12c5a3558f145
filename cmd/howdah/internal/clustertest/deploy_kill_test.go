//go:build cluster

package clustertest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestHundredKilledApplies(t *testing.T) {
	t.Parallel()
	const kills, maxRuns = 100, 400
	p := NewProject(t, map[string]string{"main.hcl": manyDesignsProject})
	p.Apply()
	start := time.Now()
	p.Apply(formatVersionFlag("timed"))
	applyDuration := time.Since(start)
	deployer := p.openDeployer(t)
	stop := watchConsistency(t, deployer.Store)
	random := rand.New(rand.NewPCG(6, 100))
	killed, underLock, recoveries := 0, 0, 0
	for run := 0; killed < kills && run < maxRuns; run++ {
		start = time.Now()
		apply := p.startInBackground("apply", "--auto-approve", formatVersionFlag(run))
		select {
		case <-apply.ended:
		case <-time.After(time.Duration(random.Int64N(int64(applyDuration)))):
			_ = apply.Process.Kill()
		}
		// The span follows the machine's load, so that the kills keep covering the whole apply.
		switch result := apply.waitForResult(); result.Status {
		case 0:
			applyDuration = time.Since(start)
			continue
		case -1:
			killed, applyDuration = killed+1, applyDuration+applyDuration/20
			AssertNotContains(t, result.Stdout, "edited on the target", "did not deploy")
			if strings.Contains(result.Stdout, "from an interrupted apply") {
				recoveries++
			}
		default:
			t.Fatal(result)
		}
		if lock, err := deployer.Unlock(t.Context(), ""); lock != nil || err != nil {
			RequireNoError(t, err)
			underLock++
		}
	}
	t.Logf("%d applies killed, %d of them while holding the lock; %d had found an interrupted apply", killed, underLock,
		recoveries)
	if killed < kills || underLock < kills/4 || recoveries == 0 {
		t.Error("too few kills interrupted an apply in progress")
	}
	p.Apply(formatVersionFlag("finishing"))
	p.Apply(formatVersionFlag("last"))
	p.RequireSuccess("gc", "--keep", "1")
	stop()
	AssertContains(t, p.RequireSuccess("plan", formatVersionFlag("last")), "No changes.")
	if content := p.ListHDFSDir(p.Root + "/lib"); len(content) != 7 {
		t.Errorf("gc left %d directories of content, expected 7", len(content))
	}
}

func TestConcurrentApplies(t *testing.T) {
	t.Parallel()
	const concurrency = 8
	p := NewProject(t, map[string]string{"main.hcl": manyDesignsProject})
	p.Apply()
	defer watchConsistency(t, p.openDeployer(t).Store)()
	runConcurrently := func(args func(index int) []string) (results []Result) {
		var runs []*backgroundRun
		for index := range concurrency {
			runs = append(runs, p.startInBackground(append(args(index), "--lock-timeout=4m")...))
		}
		for _, run := range runs {
			results = append(results, run.waitForResult())
		}
		return results
	}

	// Each apply waits for the lock, and plans against its predecessor's release.
	all := fmt.Sprint(runConcurrently(func(index int) []string {
		return []string{"apply", "--auto-approve", formatVersionFlag(fmt.Sprint("r", index))}
	}))
	for release := 2; release < 2+concurrency; release++ {
		AssertContains(t, all, fmt.Sprintf("(release %d)", release-1),
			fmt.Sprintf("Release %d: 0 added, 6 changed", release))
	}
	AssertNotContains(t, all, "Error", "interrupted", "edited on the target")

	// Of several saved plans against the same release, exactly one applies.
	for index := range concurrency {
		p.RequireSuccess("plan", formatVersionFlag(fmt.Sprint("s", index)), "--out", fmt.Sprint(index, ".out"))
	}
	var succeeded []int
	for index, result := range runConcurrently(func(index int) []string {
		return []string{"apply",
			fmt.Sprint(index, ".out")}
	}) {
		if result.Status == 0 {
			succeeded = append(succeeded, index)
		} else {
			AssertContains(t, result.Stdout, "stale")
		}
	}
	if len(succeeded) != 1 {
		t.Fatalf("the applies %v succeeded, expected exactly one", succeeded)
	}
	AssertContains(t, p.RequireSuccess("plan", formatVersionFlag(fmt.Sprint("s", succeeded[0]))), "No changes.")
}

func TestSignalReleasesTheLock(t *testing.T) {
	t.Parallel()
	const size = "--var=size=30"
	p := NewProject(t, map[string]string{"main.hcl": manyDesignsProject})
	p.Apply(size)
	files := p.openDeployer(t).Store
	for signal, triggerPath := range map[syscall.Signal]string{syscall.SIGINT: ".howdah/staging",
		syscall.SIGTERM: ".howdah/journal.json"} {
		apply := p.injectDuringApply(t, files, size, triggerPath,
			func(apply *backgroundRun) { RequireNoError(t, apply.Process.Signal(signal)) })
		if result := apply.waitForResult(); result.Status != 1 ||
			!strings.Contains(strings.ToLower(result.Stdout), "interrupted") {
			t.Fatal(result)
		}
		AssertContains(t, p.RequireSuccess("unlock"), "not locked")
		watchConsistency(t, files)()
		p.Apply(size)
	}

	crashed := p.injectDuringApply(t, files, size, ".howdah/staging",
		func(apply *backgroundRun) { RequireNoError(t, apply.Process.Kill()) })
	crashed.waitForResult()
	_, id, _ := strings.Cut(p.RequireFailure("apply", "--auto-approve", "--lock-timeout=200ms").Stderr,
		"`howdah unlock ")
	id, _, _ = strings.Cut(id, "`")
	AssertContains(t, p.RequireSuccess("unlock", id), fmt.Sprint("process ", crashed.Process.Pid))
	p.Apply(size)
}
