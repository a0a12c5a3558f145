package testsuite

import (
	"fmt"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema"
)

// launcherExits has the main class of each type that reports a failure by its exit code, with the usual code.
var launcherExits = map[string]struct {
	mainClass string
	exitCode  int
}{
	"shell": {"ShellMain", 1}, "pig": {"PigMain", 2}, "hive2": {"Hive2Main", 2}, "sqoop": {"SqoopMain", 1},
	// Hive has a code for each error; this one is for a missing table.
	"hive": {"HiveMain", 10001},
}

// buildDefaultError returns the error that Oozie reports when a step of actionType fails in the usual way: a program
// exits with an error or throws an exception, a mail cannot be sent, or a source path is missing.
func (p *project) buildDefaultError(actionType string) *simulator.ActionError {
	const message = "simulated failure"
	if exit, found := launcherExits[actionType]; found {
		class := "org.apache.oozie.action.hadoop." + exit.mainClass
		if schema.Versions[p.Target.OozieVersion] < schema.Oozie51 {
			return &simulator.ActionError{
				Code: "JA018", Message: fmt.Sprintf("Main class [%s], exit code [%d]", class, exit.exitCode),
			}
		}
		return &simulator.ActionError{
			Code:    fmt.Sprint(exit.exitCode),
			Message: fmt.Sprintf("Main Class [%s], exit code [%d]", class, exit.exitCode),
		}
	}
	switch actionType {
	case "workflow":
		return &simulator.ActionError{}
	case "email":
		return &simulator.ActionError{
			Code: "EM007", Message: "EM007: Encountered an error while sending the email message over SMTP.",
		}
	case "fs":
		return &simulator.ActionError{Code: "FS006", Message: "FS006: " + message}
	case "ssh":
		return &simulator.ActionError{Code: "E1111", Message: message}
	}
	return &simulator.ActionError{Code: "JA018", Message: message}
}
