//go:build unix

package testsuite_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
)

// formatTenStepProject returns 10 workflows of 10 steps, and 1,000 runs, of which every other one has a failing step.
func formatTenStepProject() (source, tests string) {
	var workflows, runs strings.Builder
	for w := range 10 {
		fmt.Fprintf(&workflows, "workflow \"w%d\" {\n  param \"day\" {}\n", w)
		for s := range 9 {
			fmt.Fprintf(&workflows, "  step \"shell\" \"s%d\" {\n    command = \"load\"\n    capture_output = true\n"+
				"    args = [param.day, \"%d\"]\n  }\n", s, w)
		}
		workflows.WriteString("  step \"fs\" \"publish\" {\n    when = step.s0.captured[\"rows\"] > 0\n" +
			"    touch { path = \"/reports/${param.day}/_READY\" }\n  }\n}\n")
	}
	for i := range 1000 {
		failure, status := "", "SUCCEEDED"
		if i%2 == 1 {
			failure, status = "  mock {\n    step = step.s8\n    error = {}\n  }\n", "KILLED"
		}
		fmt.Fprintf(&runs, `run "r%d" {
  use    = workflow.w%d
  params = { day = "d%[1]d" }
  mock {
    step     = step.s0
    captured = { rows = 5 }
  }
%[3]s  assert { condition = job.status == %[4]q && step.s5.args == ["d%[1]d", "%[2]d"] }
}
`, i, i%10, failure, status)
	}
	return workflows.String(), runs.String()
}

func measureCPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkThousandRuns compiles the project, and parses, checks and executes its runs.
func BenchmarkThousandRuns(b *testing.B) {
	source, tests := formatTenStepProject()
	input, start := writeProject(b, source, tests), measureCPUTime(b)
	for b.Loop() {
		_, results := executeSuite(b, input)
		assertAllPass(b, results)
	}
	b.ReportMetric((measureCPUTime(b)-start).Seconds()/float64(b.N), "cpu-s/op")
}
