// Package testsuite loads a project's test files, checks them against the compiled project, and executes their runs on
// the simulator.
package testsuite

import (
	"context"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema"
)

// Suite is the runs of a project's test files, type-checked and ready to execute.
type Suite struct {
	// Diagnostics are the errors and warnings of the test files, and the errors of each compilation that a run uses.
	// A suite with errors must not be executed.
	Diagnostics hcl.Diagnostics
	// Sources has the text that Diagnostics refer to. Secrets in test files are masked.
	Sources *syntax.Sources

	runs     []*run
	projects []*project
}

// loader is the state of Load and Check.
type loader struct {
	*diag.Collector
	input compiler.Input
	// base is the project as compiled with input alone.
	base *project
	// variants are the compilations for the runs' variables, by their canonical text.
	variants map[string]*project
	projects []*project
	masker   sourceMasker
}

func newLoader(input compiler.Input, compiled *compiler.Result) *loader {
	base := newProject(compiled)
	return &loader{
		Collector: &diag.Collector{}, input: input, base: base, variants: map[string]*project{},
		projects: []*project{base},
	}
}

// Load reads the test files of a project, and checks the runs whose name matches filter, or whose file is named by
// it. filter may be nil. compiled is the result of compiling input; its errors matter only to runs without variables.
func Load(ctx context.Context, input compiler.Input, compiled *compiler.Result, filter *regexp.Regexp) *Suite {
	l := newLoader(input, compiled)
	blocks := l.readRunBlocks(false)
	blockCount := len(blocks)
	if filter != nil {
		blocks = slices.DeleteFunc(blocks, func(block decode.UnevaluatedBlock) bool {
			return !filter.MatchString(block.Name()) && filter.String() != block.Range.Filename
		})
	}
	switch {
	case len(blocks) > 0 || l.HasErrors():
	case compiled.Release == nil:
		l.Add(compiled.Diagnostics...)
	case filter == nil:
		l.Warnf(diag.NoRange, diag.NoTests, `There is no run block in %s/*.hcl. A test looks like: `+
			`run "succeeds" { use = workflow.NAME }`, schema.TestDirectory)
	default:
		l.Errorf(diag.NoRange, diag.NoTests, "--filter %q matches the name of none of the %d runs.", filter, blockCount)
	}
	return l.buildSuite(ctx, blocks)
}

// Check returns the diagnostics that Load would, for a project that compiles. It ignores the files that do not
// contain a run block with `use`, since they may belong to another tool.
func Check(ctx context.Context, input compiler.Input, compiled *compiler.Result) hcl.Diagnostics {
	l := newLoader(input, compiled)
	return l.buildSuite(ctx, l.readRunBlocks(true)).Diagnostics
}

func (l *loader) buildSuite(ctx context.Context, blocks []decode.UnevaluatedBlock) *Suite {
	suite := &Suite{Sources: l.base.Sources}
	for _, block := range blocks {
		if ctx.Err() != nil {
			break
		}
		if decoded := l.decodeRun(ctx, block); decoded != nil {
			suite.runs = append(suite.runs, decoded)
		}
	}
	suite.Diagnostics, suite.projects = l.Sorted(), l.projects
	for _, d := range suite.Diagnostics {
		d.Detail = l.masker.redactor.RedactAddedValues(d.Detail)
	}
	l.masker.maskSources(suite.Sources)
	return suite
}
