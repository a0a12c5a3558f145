// Package config evaluates what a project's applications are built from: the target, variables, locals and the module
// tree. Values are evaluated on demand, on one goroutine. After Load, a Project is safe for concurrent reads.
package config

import (
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Input is all that a compilation depends on besides the project's files.
type Input struct {
	// Dir is the project's directory, as an absolute path.
	Dir string
	// Target selects a target by name; empty selects the only or the default one.
	Target string
	// Environment has the values of HOWDAH_VAR_x by x.
	Environment map[string]string
	// VarFiles are relative to Dir, and Vars are NAME=VALUE. Later ones have higher precedence.
	VarFiles, Vars []string
	// Overrides are values of variables by name, which take precedence over all other inputs.
	Overrides map[string]Override
	// User and OozieURL apply if the target block sets none.
	User, OozieURL string
	// IgnoreUndeclaredVariables lets Vars and VarFiles set variables that are not declared, as for an older checkout.
	IgnoreUndeclaredVariables bool
	// Version is Howdah's own, for required_version.
	Version string
	// Sources, if not nil, replace the .hcl files of Dir, by name.
	Sources map[string][]byte
}

// Override is an evaluated value for a variable of the root module, with the range of its source.
type Override struct {
	Value cty.Value
	Range hcl.Range
}

// Mode says how much of a project Load reads.
type Mode uint8

const (
	// ParseLazily loads everything, and parses the body of a workflow only when it is analyzed.
	ParseLazily Mode = iota
	// ParseEagerly loads and parses everything.
	ParseEagerly
	// TargetOnly evaluates only the project's name and its target, so that an invalid workflow cannot block `unlock`
	// or `rollback`.
	TargetOnly
)

// Project is a loaded project.
type Project struct {
	*diag.Collector
	Files *eval.Files
	Name  string
	// Layout is the default of lib_layout.
	Layout release.Layout
	// Target is nil if the project has no configuration.
	Target  *release.Target
	Version schema.Version
	// Applications and Datasets are those of all modules. They are incomplete if ExceedsLimits is true.
	Applications  []*Application
	Datasets      []*Dataset
	ExceedsLimits bool

	input Input
	mode  Mode
	// directories has each module directory by its resolved path.
	directories map[string]*directory
	lazyBlocks  lazyBlocks
	root        *Module
	modules     []*Module
	// evaluating is shared by the symbol tables of all modules.
	evaluating EvaluationStack
	// instanceCount counts modules, datasets and applications against schema.MaxInstances.
	instanceCount int
}

// NewProject returns a project that has read nothing yet.
func NewProject(input Input, mode Mode) *Project {
	return &Project{
		Collector: &diag.Collector{}, Layout: release.Pinned, input: input, mode: mode,
		Files: &eval.Files{Tree: source.NewTree(input.Dir, input.Sources), Sources: &syntax.Sources{}},
	}
}

// Load parses the project and evaluates it. It reports errors to the project's collector.
func (p *Project) Load() {
	if !p.parseDirectories() {
		return
	}
	p.root = p.newModule(p.directories["."], nil, "", nil)
	target := p.selectTarget()
	p.root.declareSymbols(target.newNamespace(), p.readRootInputs(target))
	p.readProjectBlock()
	p.Target = target.evaluate()
	p.Version = schema.Versions[p.Target.OozieVersion]
	// Evaluating one module may add others.
	for i := 0; i < len(p.modules) && p.mode != TargetOnly; i++ {
		p.modules[i].evaluateAll()
	}
}

// GetRootScope returns the scope of the root module, which has no names if the project has no configuration.
func (p *Project) GetRootScope() *eval.Scope {
	if p.root == nil {
		return eval.NewScope(p.Collector, p.Files, ".")
	}
	return p.root.Scope
}

// ListTargetNames returns the targets that the project can be compiled for, sorted.
func (p *Project) ListTargetNames() []string {
	names := []string{localTarget}
	if p.root != nil {
		for _, block := range p.root.listBlocks("target") {
			names = append(names, block.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *Project) readProjectBlock() {
	blocks := p.root.listBlocks("project")
	if len(blocks) == 0 {
		return
	}
	for _, block := range blocks[1:] {
		decode.ReportDuplicateBlock(p.Collector, "project", block.Range, blocks[0].Range)
	}
	p.Name = blocks[0].Name()
	body := blocks[0].Evaluate()
	p.Layout = ReadLayout(p.Collector, body.Block, release.Pinned)
	required := body.Value("required_version")
	if !required.IsSet() {
		return
	}
	constraint, err := version.NewConstraint(required.String())
	if err != nil {
		p.Errorf(required.Range, diag.InvalidValue, `required_version looks like ">= 0.1, < 2".`)
	} else if own, err := version.NewVersion(p.input.Version); err == nil && !constraint.Check(own.Core()) {
		p.Errorf(required.Range, diag.WrongVersionOfHowdah,
			"This is Howdah %s. Install a version that the project allows.", p.input.Version)
	}
}

// ReadLayout returns the lib_layout of block, or fallback if it has none.
func ReadLayout(diagnostics *diag.Collector, block *model.Block, fallback release.Layout) release.Layout {
	if !block.Has("lib_layout") {
		return fallback
	}
	return release.Layout(block.OneOf(diagnostics, "lib_layout", string(release.Pinned), string(release.Classic)))
}
