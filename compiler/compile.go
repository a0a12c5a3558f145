// Package compiler turns a project's source into a release. It uses no network, clock or environment, so the same input
// gives the same bytes.
//
// Package config first evaluates the target, variables, locals and modules on one goroutine, which finds every
// application. Each application then passes through analysis, lint and lower, concurrently with the others.
package compiler

import (
	"context"
	"runtime"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// Input is all that a compilation depends on besides the project's files.
type Input = config.Input

// Result is the outcome of a compilation. Release and Target are nil if there are errors.
type Result struct {
	Release *release.Release
	Target  *release.Target
	// Diagnostics are sorted by file and position.
	Diagnostics hcl.Diagnostics
	Sources     *syntax.Sources

	compilation *compilation
}

// Compile compiles a whole project. If ctx is canceled, it stops with an error.
func Compile(ctx context.Context, input Input) *Result {
	concurrency := runtime.GOMAXPROCS(0)
	result := compile(ctx, input, config.ParseLazily, concurrency)
	mode := config.ParseLazily
	if result.compilation.HasUnreportedSyntaxError() {
		mode = config.ParseEagerly
		result = compile(ctx, input, mode, concurrency)
	}
	if result.compilation.hasCallCycle.Load() {
		// Which call closes a cycle depends on the order of building, so the report comes from a fixed order.
		result = compile(ctx, input, mode, 1)
	}
	return result
}

func compile(ctx context.Context, input Input, mode config.Mode, concurrency int) *Result {
	c := &compilation{Project: config.NewProject(input, mode)}
	compiled := c.run(ctx, concurrency)
	if ctx.Err() != nil {
		c.Errorf(diag.NoRange, diag.Interrupted, "The compilation was stopped: %v.", context.Cause(ctx))
	} else {
		c.ParseRemainingBlocks()
	}
	return c.newResult(compiled)
}

// LoadTarget evaluates only the project's name and its target, for commands that need no applications.
func LoadTarget(_ context.Context, input Input) *Result {
	c := &compilation{Project: config.NewProject(input, config.TargetOnly)}
	c.Load()
	return c.newResult(&release.Release{Project: c.Name})
}

func (c *compilation) newResult(compiled *release.Release) *Result {
	result := &Result{Diagnostics: c.ListDiagnostics(), Sources: c.Files.Sources, compilation: c}
	if !c.HasErrors() {
		result.Release, result.Target = compiled, c.Target
	}
	return result
}

// ListAddresses lists the applications that can be found in a project, without building them and despite errors.
func ListAddresses(input Input) []release.Address {
	project := config.NewProject(input, config.ParseLazily)
	project.Load()
	var addresses []release.Address
	for _, app := range project.Applications {
		addresses = append(addresses, app.Address)
	}
	slices.Sort(addresses)
	return addresses
}

// ListTargetNames lists the targets that a project can be compiled for.
func ListTargetNames(input Input) []string {
	project := config.NewProject(input, config.TargetOnly)
	project.Load()
	return project.ListTargetNames()
}

// Timetable returns the timetable of one of the release's coordinator jobs. Sensitive values are masked.
func (r *Result) Timetable(job *release.Coordinator) (*timetable.Coordinator, error) {
	return r.compilation.environment.LoadTimetable(job)
}
