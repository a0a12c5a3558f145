package deploy

import (
	"strings"
	"testing"
	"time"
)

// newCheckout returns a checkout of a clone that contains no other commit.
func newCheckout(t *testing.T, hashDigit string, day int) Checkout {
	return Checkout{t.TempDir(), strings.Repeat(hashDigit, 40), time.Date(2030, 1, day, 0, 0, 0, 0, time.UTC)}
}

func TestStoredProvenanceOpens(t *testing.T) {
	f, r := newFixture(t), compileWorkflows(newPinnedWorkflow("a", "1"))
	f.deploy(r)
	f.writeFile(provenanceFile, `{"format":1,"target":"prod","commit":"`+strings.Repeat("b", 40)+
		`","commit_time":"2030-01-05T00:00:00Z","release":1}`)
	f.Checkout = newCheckout(t, "a", 4)
	_, err := f.Plan(t.Context(), r, Scope{})
	f.requireErrorContains(err, `belongs to target "prod"`)
	f.Target.Name = "prod"
	_, err = f.Plan(t.Context(), r, Scope{})
	f.requireErrorContains(err, "older than the deployed commit bbbbbbbbbbbb (2030-01-05T00:00:00Z)")
}

func TestReleaseWithoutCommitTimeIsComparedByDeploymentTime(t *testing.T) {
	f := newFixture(t)
	f.Checkout = Checkout{Directory: t.TempDir(), Commit: strings.Repeat("b", 40) + dirtySuffix}
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "1"), newPinnedWorkflow("b", "1")))
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "1")))
	_, err := f.EmptyTrash(t.Context(), f.readManifest().Trash) // This release has no commit.
	f.requireNoError(err)
	f.requireNoError(f.Store.Remove(t.Context(), provenanceFile))

	f.Checkout = newCheckout(t, "a", 2)
	_, err = f.Plan(t.Context(), compileWorkflows(newPinnedWorkflow("a", "2")), Scope{})
	f.requireErrorContains(err, "older than the deployed commit bbbbbbbbbbbb (2030-01-02T03:04:05Z)")
	f.Checkout = newCheckout(t, "c", 3)
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "2")))
}

func TestInterruptedApplyRecordsItsTargetAndCommit(t *testing.T) {
	f, r := newFixture(t), compileWorkflows(newPinnedWorkflow("a", "1"))
	interrupted := f.withFailingCommit()
	interrupted.Checkout = newCheckout(t, "b", 2)
	f.requireErrorContains(planAndApply(r)(t.Context(), interrupted), "injected")

	f.Checkout = newCheckout(t, "a", 1)
	_, err := f.Plan(t.Context(), r, Scope{})
	f.requireErrorContains(err, "older than the deployed commit")
	f.Checkout, f.Target.Name = interrupted.Checkout, "sandbox"
	_, err = f.Plan(t.Context(), r, Scope{})
	f.requireErrorContains(err, `belongs to target "test"`)
}
