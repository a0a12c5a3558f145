package command

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

var errInterrupted = errors.New("interrupted")

// compile compiles the project and prints its diagnostics. If there are errors, it returns errReported.
func (s *session) compile(ctx context.Context) (*compiler.Result, error) {
	return s.reportDiagnostics(runCompiler(ctx, compiler.Compile, s.input))
}

// loadTarget is compile for a command that requires only the target and the project's name.
func (s *session) loadTarget(ctx context.Context) (*compiler.Result, error) {
	return s.reportDiagnostics(runCompiler(ctx, compiler.LoadTarget, s.input))
}

// compileOrLoadTarget is for commands that must work while applications have errors. In that case it loads only the
// target, and warns with limitation.
func (s *session) compileOrLoadTarget(ctx context.Context, limitation string) (*compiler.Result, error) {
	if result := compiler.Compile(ctx, s.input); result.Release != nil {
		return result, nil
	}
	result, err := s.loadTarget(ctx)
	if err == nil {
		view.PrintWarning(s.out, fmt.Errorf("the project has errors, so %s; see `howdah validate`", limitation))
	}
	return result, err
}

func (s *session) reportDiagnostics(result *compiler.Result, err error) (*compiler.Result, error) {
	if err != nil {
		return nil, err
	}
	view.PrintDiagnostics(s.out, result.Diagnostics, result.Sources)
	if result.Diagnostics.HasErrors() {
		return nil, errReported
	}
	return result, nil
}

// runCompiler calls entryPoint and redacts its diagnostics. It returns an error only if ctx is cancelled.
func runCompiler(
	ctx context.Context, entryPoint func(context.Context, compiler.Input) *compiler.Result, input compiler.Input,
) (*compiler.Result, error) {
	result := entryPoint(ctx, input)
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	redactDiagnostics(result.Diagnostics, result.Sources)
	return result, nil
}

// redactDiagnostics removes from each detail the secrets of the source files that have diagnostics.
func redactDiagnostics(diagnostics hcl.Diagnostics, sources *syntax.Sources) {
	var redactor jobconf.Redactor
	added := map[string]bool{}
	for _, d := range diagnostics {
		if subject := d.Subject; subject != nil && !added[subject.Filename] {
			added[subject.Filename] = true
			redactor.AddFile(subject.Filename, string(sources.Text(subject.Filename)))
		}
	}
	for _, d := range diagnostics {
		d.Detail = redactor.RedactAddedValues(d.Detail)
	}
}
