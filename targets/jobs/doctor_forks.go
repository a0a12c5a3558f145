package jobs

import (
	"fmt"
	"strings"
)

// checkForks compares the target's safe_forks with the settings under which forks can deadlock the server.
func checkForks(isDeclaredSafe bool, server serverSettings) Finding {
	const (
		parallelStart = "oozie.workflow.parallel.fork.action.start"
		// blockingTypeCount is the number of command types that block in the forks of generated graphs.
		blockingTypeCount = 3
		// safeJobCount is a number of jobs that are unlikely to be at a fork at the same time.
		safeJobCount = 100
	)
	threads := server.getNumber("CallableQueueService.threads")
	concurrency := server.getNumber("CallableQueueService.callable.concurrency")
	canBlock := !strings.EqualFold(strings.TrimSpace(server[parallelStart]), "false")
	switch jobCount := min(threads, concurrency); {
	case !canBlock && isDeclaredSafe:
		return Finding{"safe_forks", Healthy, "true"}
	case !canBlock:
		return Finding{"safe_forks", Warning,
			parallelStart + " is false; set server { safe_forks = true } for workflows with fewer nodes"}
	case jobCount >= safeJobCount:
		return Finding{"safe_forks", Healthy, fmt.Sprintf(
			"a deadlock needs %.0f jobs that fork at once; below that, server { safe_forks = true } is safe", jobCount)}
	case isDeclaredSafe:
		return Finding{"safe_forks", Fault, fmt.Sprintf("%.0f jobs that fork at once can deadlock this server; "+
			"remove safe_forks from the target, or have the site set %s to false", jobCount, parallelStart)}
	case threads <= blockingTypeCount*concurrency:
		return Finding{"safe_forks", Warning, fmt.Sprintf("%.0f jobs that fork at once can use all threads and "+
			"deadlock this server; have the site set %s to false, or raise oozie.service.CallableQueueService.threads "+
			"above %.0f", threads, parallelStart, blockingTypeCount*concurrency)}
	default:
		return Finding{"safe_forks", Healthy, "false; generated graphs avoid this server's fork deadlock"}
	}
}
