package jobs

import (
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/jobconf"
)

func TestStepLogRedactsPartOfAMultilineSecret(t *testing.T) {
	step := &Step{redactor: &jobconf.Redactor{}}
	step.redactor.AddValues("{\n  MIIEvQIBADANBg+kqhki\r\n  G9w0BAQEFAASCBKcwggS\n}")
	for text, expected := range map[string]string{
		"start\n{\n  MIIEvQIBADANBg+kqhki\r\n": "start\n{\n  (sensitive)\r\n",
		"  G9w0BAQEFAASCBKcwggS\n}\nend\n":     "  (sensitive)\n}\nend\n",
	} {
		var printed strings.Builder
		printer := stepLogPrinter{w: &printed}
		requireNoError(t, printer.printNewLines(step, programOutput{stdout: text}))
		if printed.String() != expected {
			t.Errorf("got %q, expected %q", &printed, expected)
		}
	}
}

func TestStepLogRestartsWithEachApplication(t *testing.T) {
	var printed strings.Builder
	truncationCount := 0
	printer := stepLogPrinter{options: StepLogOptions{OnTruncation: func(error) { truncationCount++ }}, w: &printed}
	step := &Step{redactor: &jobconf.Redactor{}}
	for _, id := range []string{"application_1_1", "application_1_1", "application_1_2"} {
		step.ExternalID = id
		requireNoError(t, printer.printNewLines(step, programOutput{stdout: "failed\n", isTruncated: true}))
	}
	if expected := "failed\nfailed\n"; printed.String() != expected || truncationCount != 2 {
		t.Errorf("got %q and %d truncations, expected %q and 2", &printed, truncationCount, expected)
	}
}

func TestActionTypesWithALauncher(t *testing.T) {
	for actionType, expected := range map[string]bool{
		"fs": false, "email": false, "ssh": false, "sub-workflow": false, "map-reduce": true, "spark3": true, "custom": true,
	} {
		var step Step
		step.action.Type = actionType
		if got := step.hasLauncher(); got != expected {
			t.Errorf("%s: got %t, expected %t", actionType, got, expected)
		}
	}
}
