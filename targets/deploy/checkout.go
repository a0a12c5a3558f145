package deploy

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

const dirtySuffix = "-dirty"

// Checkout is the git working tree that a command runs in. Commit is empty outside a repository, and without git.
type Checkout struct {
	Directory string
	// Commit is the hash of HEAD, followed by "-dirty" if tracked files differ from it.
	Commit string
	// CommitTime is the committer date of HEAD.
	CommitTime time.Time
}

// ReadCheckout describes the working tree that contains directory.
func ReadCheckout(ctx context.Context, directory string) Checkout {
	checkout := Checkout{Directory: directory}
	checkout.Commit = checkout.runGit(ctx, "describe", "--always", "--dirty", "--abbrev=64", "--exclude=*")
	if checkout.Commit != "" {
		date := checkout.runGit(ctx, "log", "-1", "--no-show-signature", "--format=%cI",
			commitHash(checkout.Commit), "--")
		committed, _ := time.Parse(time.RFC3339, date) // The zero time means that the date is unknown.
		checkout.CommitTime = committed.UTC()
	}
	return checkout
}

// runGit returns the output of a git command, or "" if it fails.
func (c Checkout) runGit(ctx context.Context, arguments ...string) string {
	git := exec.CommandContext(ctx, "git", arguments...)
	git.Dir, git.Env = c.Directory, append(os.Environ(), "GIT_NO_LAZY_FETCH=1")
	output, err := git.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}

var commitHashSyntax = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// findMergeBase returns the best common ancestor of two commits. It returns "" if the clone lacks either
// commit or the history that connects them, and for a stored value that is not a hash.
func (c Checkout) findMergeBase(ctx context.Context, first, second string) string {
	if !commitHashSyntax.MatchString(first) || !commitHashSyntax.MatchString(second) {
		return ""
	}
	return c.runGit(ctx, "merge-base", first, second)
}

func commitHash(commit string) string { return strings.TrimSuffix(commit, dirtySuffix) }

// AbbreviateCommit formats the commit of a plan or a record for display.
func AbbreviateCommit(commit string) string {
	const digits = 12
	hash, dirty := strings.CutSuffix(commit, dirtySuffix)
	hash = hash[:min(len(hash), digits)]
	if dirty {
		return hash + " with uncommitted changes"
	}
	return hash
}
