package compiler

import (
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
)

const unsharedDesign = `
design "fs" "private" {
  shared           = false
  oozie_properties = { region = "UNSHARED" }
  mkdir { path = "/UNSHARED" }
}
`

func TestUnsharedValuesAreOnlyInPrivateFiles(t *testing.T) {
	for _, layout := range []string{"pinned", "classic"} {
		source := strings.Replace(unsharedDesign, "shared ", `lib_layout = "`+layout+"\"\nshared ", 1) + `
workflow "caller" {
  step "workflow" "call" { use = design.private }
}
coordinator "direct" {
  workflow = design.private
  every    = "1d"
  start    = "2030-01-01"
}
coordinator "indirect" {
  workflow = workflow.caller
  every    = "1d"
  start    = "2030-01-01"
}
bundle "all" { coordinators = [coordinator.direct, coordinator.indirect] }
`
		result := Compile(t.Context(), Input{Dir: writeTree(t, map[string]string{"main.hcl": source})})
		if result.Diagnostics.HasErrors() {
			t.Fatal(result.Diagnostics.Errs())
		}
		for _, application := range result.Release.Applications {
			for _, file := range application.Files {
				if !file.Private && strings.Contains(string(file.Content.(release.Bytes)), "UNSHARED") {
					t.Errorf("%s layout: %s is readable by others", layout, file.Path)
				}
			}
		}
		// The copies in ledger.d/ take their permissions from this field.
		if member := result.Release.Coordinators()[0]; member.Address != "coordinator.direct" || !member.Private {
			t.Errorf("%s layout: expected coordinator.direct to be private, got %+v", layout, member)
		}
	}
}

func TestSharedWorkflowCannotInlineUnsharedDesign(t *testing.T) {
	for shared, expectedErrors := range map[string]int{"true": 1, "false": 0} {
		source := unsharedDesign + `workflow "caller" {
  shared = ` + shared + `
  step "design" "copy" { use = design.private }
}`
		errs := Compile(t.Context(), Input{Dir: writeTree(t, map[string]string{"main.hcl": source})}).Diagnostics.Errs()
		if len(errs) != expectedErrors || len(errs) > 0 && !strings.Contains(errs[0].Error(), "into workflow.caller") {
			t.Errorf("shared = %s: expected %d errors, got %v", shared, expectedErrors, errs)
		}
	}
}
