package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
)

// provenance records which target a root belongs to, and which commit is deployed there. It is stored apart from
// the manifests, because an interrupted apply and an apply with no changes update it without making a release.
type provenance struct {
	cluster.Version
	// Target is empty in a root that was written before targets were recorded.
	Target string `json:"target"`
	// Commit is the hash that a later source must not precede. It is empty if no commit is known.
	Commit string `json:"commit,omitempty"`
	// CommitTime is the committer date of Commit. If that was not recorded, it is the time of the deployment.
	CommitTime time.Time `json:"commit_time,omitzero"`
	// Release is the latest release that Commit accounts for.
	Release int `json:"release"`
}

// readProvenance reads the provenance of a root whose current release is releaseNumber. For releases that were
// made by a version of Howdah that stores none, the commit comes from the history.
func readProvenance(ctx context.Context, s store.Store, releaseNumber int) (provenance, error) {
	var stored provenance
	err := readDocument(ctx, s, provenanceFile, &stored)
	if errors.Is(err, cluster.ErrCorrupt) {
		return stored, fmt.Errorf("%w; delete it, and the next apply writes it again", err)
	} else if store.IgnoreMissing(err) != nil {
		return stored, err
	}
	for number := releaseNumber; number > stored.Release; number-- {
		var record Record
		err := readDocument(ctx, s, recordFile(number), &record)
		if store.IgnoreMissing(err) != nil {
			return stored, err
		}
		if record.Commit != "" {
			stored.Commit, stored.CommitTime = commitHash(record.Commit), cmp.Or(record.CommitTime, record.Time)
		}
		if record.Commit != "" || record.Operation == operationApply {
			break
		}
	}
	return stored, nil
}

// CheckTarget returns an error if the root belongs to another target. Plan and Apply check this themselves.
func CheckTarget(ctx context.Context, root store.Store, target *release.Target) error {
	recorded, err := readProvenance(ctx, root, 0)
	if err != nil {
		return err
	}
	return checkTargetName(recorded.Target, target)
}

func checkTargetName(recorded string, target *release.Target) error {
	if recorded == "" || recorded == target.Name || recorded == target.RenamedFrom {
		return nil
	}
	return fmt.Errorf("the root %s belongs to target %q, not %q; give each target its own root, "+
		"or, if the target was renamed, add renamed_from = %[2]q to its block", target.Root, recorded, target.Name)
}

// checkTargetForApply is checkTargetName, except that any target may take over a root with no applications.
func (s *Deployer) checkTargetForApply(current *state) error {
	if len(current.manifest.Release.Applications) == 0 && !current.journal.isPending() {
		return nil
	}
	return checkTargetName(current.provenance.Target, s.Target)
}

// describeDowngrade returns why commit precedes the deployed commit, or "" if it does not or either is unknown.
func (s *Deployer) describeDowngrade(
	ctx context.Context, commit string, commitTime time.Time, deployed provenance,
) string {
	hash := commitHash(commit)
	if hash == "" || deployed.Commit == "" || hash == deployed.Commit {
		return ""
	}
	source, current := AbbreviateCommit(hash), AbbreviateCommit(deployed.Commit)
	mergeBase := s.Checkout.findMergeBase(ctx, hash, deployed.Commit)
	switch {
	case mergeBase == hash:
		return fmt.Sprintf("commit %s is an ancestor of the deployed commit %s", source, current)
	case mergeBase == "" && !commitTime.IsZero() && commitTime.Before(deployed.CommitTime):
		return fmt.Sprintf("commit %s (%s) is older than the deployed commit %s (%s), whose history this clone lacks",
			source, commitTime.Format(time.RFC3339), current, deployed.CommitTime.Format(time.RFC3339))
	}
	return ""
}

// checkDowngrade is describeDowngrade, and returns an error for a downgrade unless AllowDowngrade is set.
func (s *Deployer) checkDowngrade(
	ctx context.Context, commit string, commitTime time.Time, deployed provenance,
) (downgrade string, err error) {
	downgrade = s.describeDowngrade(ctx, commit, commitTime, deployed)
	if downgrade != "" && !s.AllowDowngrade {
		return "", fmt.Errorf("%s, so deploying it would revert newer changes; "+
			"update the checkout, or pass --allow-downgrade to deploy it anyway", downgrade)
	}
	return downgrade, nil
}

// setSource records in the plan the checkout that it was made from. downgrade is the result of checkDowngrade.
func (p *Plan) setSource(checkout Checkout, deployed provenance, downgrade string, isPartial bool) {
	p.Commit, p.CommitTime, p.BaseCommit = checkout.Commit, checkout.CommitTime, deployed.Commit
	if downgrade != "" {
		p.KeepsDeployedCommit = isPartial
		p.Notices = append(p.Notices, Notice{Code: NoticeDowngrade, Text: "This is a downgrade: " + downgrade + "."})
	}
	if checkout.Commit == "" && deployed.Commit != "" && !p.Empty() {
		p.Notices = append(p.Notices, Notice{Code: NoticeUnknownCommit, Text: fmt.Sprintf(
			"git reports no commit for this directory, so it was not compared with the deployed commit %s.",
			AbbreviateCommit(deployed.Commit))})
	}
	if deployed.Target != "" && deployed.Target != p.Target.Name {
		p.PreviousTarget = deployed.Target
		p.Notices = append(p.Notices, Notice{Code: NoticeTargetRenamed, Text: fmt.Sprintf(
			"The root's target changes from %q to %q.", deployed.Target, p.Target.Name)})
	}
}

// verifyProvenance repeats the checks of Plan against the root's current provenance, and sets nextProvenance.
func (a *applier) verifyProvenance(ctx context.Context) error {
	if err := a.checkTargetForApply(a.state); err != nil {
		return err
	}
	plan, downgrade := a.plan, ""
	if plan.RollbackTo == 0 && plan.BaseCommit != a.provenance.Commit {
		var err error
		downgrade, err = a.checkDowngrade(ctx, plan.Commit, plan.CommitTime, a.provenance)
		if err != nil {
			return err
		}
	}
	next := a.provenance
	next.Version, next.Target, next.Release = currentVersion, a.Target.Name, plan.Base+1
	if plan.Empty() {
		next.Release = plan.Base
	}
	hash := commitHash(plan.Commit)
	if hash != "" && hash != next.Commit && downgrade == "" && !plan.KeepsDeployedCommit {
		next.Commit, next.CommitTime = hash, cmp.Or(plan.CommitTime, a.now())
	}
	a.nextProvenance = next
	return nil
}

// recordUnchangedSource stores the provenance for a plan with no changes. Otherwise a commit that reverts an
// undeployed one would go unrecorded, and a delayed apply of the reverted commit would pass as an upgrade.
func (a *applier) recordUnchangedSource(ctx context.Context) error {
	next := a.nextProvenance
	isCurrent := next.Target == a.provenance.Target && next.Commit == a.provenance.Commit && !a.hasUnmigratedReleases()
	if a.plan.Base == 0 || isCurrent {
		return nil
	}
	return a.writeDocuments(ctx, storedDocument{provenanceFile, next, false})
}
