package command

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/export"
)

// planAgainst plans desired as if the checkout or build in baseDirectory were deployed and running.
func planAgainst(
	ctx context.Context, s *session, baseDirectory string, desired *compiler.Result, scope deploy.Scope,
) (*deploy.Plan, error) {
	base, err := loadBaseRelease(ctx, s, baseDirectory, desired.Target.Name)
	if err != nil {
		return nil, err
	}
	plan, err := deploy.Compare(ctx, base, desired.Release, scope)
	if err != nil {
		return nil, err
	}
	return plan, plan.CompareJobs(base, desired.Target, time.Now())
}

func loadBaseRelease(ctx context.Context, s *session, name, target string) (*release.Release, error) {
	dir := s.resolvePath(name)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot compare with %s: %w; for a new project, specify an empty directory", name,
			source.StripPath(err))
	}
	if len(entries) == 0 {
		return &release.Release{}, nil
	}
	if built, err := export.Read(dir); built != nil || err != nil {
		return built, err
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return config.IsSourceFile(e.Name()) }) {
		return nil, fmt.Errorf("cannot compare with %s: it contains neither .hcl files nor a build; "+
			"specify the project's directory in the other checkout", name)
	}
	input := s.input
	input.VarFiles = slices.Clone(input.VarFiles)
	input.Dir, input.Target, input.IgnoreUndeclaredVariables = dir, target, true
	// A var file is read from the base checkout if it exists there, and otherwise from this one.
	for i, file := range input.VarFiles {
		if _, err := os.Stat(joinIfRelative(dir, file)); err != nil {
			input.VarFiles[i] = s.resolvePath(file)
		}
	}
	result, err := runCompiler(ctx, compiler.Compile, input)
	if err != nil {
		return nil, err
	}
	if result.Diagnostics.HasErrors() {
		view.PrintDiagnostics(s.out, result.Diagnostics, result.Sources)
		return nil, fmt.Errorf("these errors are in %s, which must compile to be compared with", name)
	}
	return result.Release, nil
}
