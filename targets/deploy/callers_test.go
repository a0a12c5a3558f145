package deploy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
)

// callChain is bundle.all -> coordinator.nightly -> workflow.parent -> workflow.child, and two unrelated applications.
const callChain = `project "test" {}
workflow "child" {
  lib_layout = "LAYOUT"
  # child's param
  step "fs" "write" {
    touch { path = "/out/child-1" }
  }
}
workflow "parent" {
  step "workflow" "call" {
    use = workflow.child
    # parent's argument
  }
  step "fs" "write" {
    touch { path = "/out/parent-1" }
  }
}
workflow "other" {
  step "fs" "write" {
    touch { path = "/out/other-1" }
  }
}
coordinator "nightly" {
  workflow = workflow.parent
  every    = "1d"
  start    = "2040-01-01"
}
coordinator "hourly" {
  workflow = workflow.other
  every    = "1h"
  start    = "2040-01-01"
}
bundle "all" { coordinators = [coordinator.nightly] }
`

// compileCallChain compiles callChain after replacing each old text with the new one that follows it.
func compileCallChain(layout release.Layout, replacements ...string) *release.Release {
	return compileProject(strings.NewReplacer(append(replacements, "LAYOUT", string(layout))...).Replace(callChain))
}

var (
	addRequiredParam = []string{
		"# child's param", `param "day" {}`, "# parent's argument", `params = { day = "x" }`, "other-1", "other-2",
	}
	wholeChain = []release.Address{"bundle.all", "coordinator.nightly", "workflow.child", "workflow.parent"}
)

func assertChanged(t *testing.T, plan *Plan, expected ...release.Address) *Plan {
	t.Helper()
	var actual []release.Address
	for _, change := range plan.Changes {
		actual = append(actual, change.Address)
	}
	if !slices.Equal(actual, expected) {
		t.Fatalf("the plan changes %v, expected %v", actual, expected)
	}
	return plan
}

func TestOnlyIncludesCallersTransitively(t *testing.T) {
	for _, layout := range []release.Layout{release.Pinned, release.Classic} {
		t.Run(string(layout), func(t *testing.T) {
			f := newFixture(t)
			before, after := compileCallChain(layout), compileCallChain(layout, addRequiredParam...)
			f.deploy(before)
			plan := assertChanged(t, f.plan(after, "workflow.child"), wholeChain...)
			if !slices.ContainsFunc(plan.Notices, func(notice Notice) bool {
				return notice.Code == NoticeWidened && notice.Address == "coordinator.nightly"
			}) {
				t.Errorf("the notices are %+v", plan.Notices)
			}
			assertChanged(t, f.requirePlan(Compare(t.Context(), before, after, Scope{Only: []string{"child"}})),
				wholeChain...)
			f.apply(plan)
			f.apply(assertChanged(t, f.plan(after), "coordinator.hourly", "workflow.other"))

			f.apply(assertChanged(t, f.requirePlan(f.PlanRollback(t.Context(), 1, []string{"child"})), wholeChain...))
			assertChanged(t, f.plan(before), "coordinator.hourly", "workflow.other")

			destroy := f.requirePlan(f.Plan(t.Context(), before, Scope{Only: []string{"child"}, Destroy: true}))
			assertChanged(t, destroy, wholeChain...)
		})
	}
}

func TestOnlyIncludesAClassicCalleeBehindAPinnedOne(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileCallChain(release.Classic))
	assertChanged(t, f.plan(compileCallChain(release.Classic, addRequiredParam...), "nightly"), wholeChain...)
}

func TestOnlyOmitsTheCallersOfAnUnchangedApplication(t *testing.T) {
	for _, layout := range []release.Layout{release.Pinned, release.Classic} {
		f := newFixture(t)
		f.deploy(compileCallChain(layout))
		assertChanged(t, f.plan(compileCallChain(layout, "parent-1", "parent-2"), "child"))
	}
}

func TestOnlyIncludesACallerWithAnotherVersionsCopy(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileCallChain(release.Pinned))
	f.apply(assertChanged(t, f.plan(compileCallChain(release.Pinned, "other-1", "other-2"), "hourly"),
		"coordinator.hourly"))
	assertChanged(t, f.requirePlan(f.PlanRollback(t.Context(), 1, []string{"other"})), "coordinator.hourly")
}

func TestChangedClassicDefinitionAffectsItsRunningCallers(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileCallChain(release.Classic))
	plan := f.plan(compileCallChain(release.Classic, "child-1", "child-2"))
	actual := (&release.Release{Applications: listAffectedWorkflows(plan, f.readManifest().Release)}).Addresses()
	if fmt.Sprint(actual) != "[workflow.parent]" {
		t.Errorf("the plan exposes %v", actual)
	}
}
