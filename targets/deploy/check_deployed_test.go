package deploy

import (
	"errors"
	"testing"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

func TestCheckDeployedRejectsAnUnfinishedOrLaterApply(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileWorkflows(newClassicWorkflow("a", "old")))
	f.requireNoError(f.CheckDeployed(t.Context(), 1))

	next := compileWorkflows(newClassicWorkflow("a", "new"))
	failing := newFixtureOn(t, storetest.Intercept(f.Store, func(call storetest.Call, proceed func() error) error {
		if call.Method == "Rename" && call.Name == manifestFile(2) {
			return errors.New("injected fault")
		}
		return proceed()
	}))
	_, err := failing.Apply(t.Context(), failing.plan(next), cluster.RejectRunning)
	f.requireErrorContains(err, "the apply is incomplete")
	f.requireErrorContains(f.CheckDeployed(t.Context(), 1), "has not finished")

	f.deploy(next)
	f.requireErrorContains(f.CheckDeployed(t.Context(), 1), "release 2 has replaced release 1")
}
