package jobs

import (
	"strings"
	"testing"
)

func TestDoctorComparesSafeForks(t *testing.T) {
	for _, test := range []struct {
		isDeclaredSafe                      bool
		parallelStart, threads, concurrency string
		status                              CheckStatus
		detail                              string
	}{
		{false, "true", "10", "3", Healthy, "generated graphs avoid"},
		{true, "true", "10", "3", Fault, "3 jobs that fork at once"},
		{false, "false", "10", "3", Warning, "set server { safe_forks = true }"},
		{true, "false", "10", "3", Healthy, "true"},
		{false, "true", "10", "10", Warning, "above 30"},
		{true, "true", "150", "150", Healthy, "150 jobs"},
	} {
		finding := checkForks(test.isDeclaredSafe, serverSettings{
			"oozie.workflow.parallel.fork.action.start":               test.parallelStart,
			"oozie.service.CallableQueueService.threads":              test.threads,
			"oozie.service.CallableQueueService.callable.concurrency": test.concurrency,
		})
		if finding.Status != test.status || !strings.Contains(finding.Detail, test.detail) {
			t.Errorf("%+v: got %+v", test, finding)
		}
	}
}
