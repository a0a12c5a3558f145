package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema"
)

// Module is one instance of a directory's configuration. The project itself is the root module.
type Module struct {
	Scope    *eval.Scope
	Defaults Defaults
	// PathSegments start the deployed paths of its applications.
	PathSegments []string
	// Keys are the for_each keys of the calls that lead to it.
	Keys []string

	project   *Project
	directory *directory
	parent    *Module
	// addressPrefix starts the addresses of its blocks.
	addressPrefix string
	// tables has one table for each of listNamespaces, in that order.
	tables  []*SymbolTable
	outputs *SymbolTable
}

// namespace is a type of top-level block that is read by name, as in design.x.
type namespace struct {
	name, noun string
	// newInstance returns the value of one instance. It is nil for variables and locals, which, unlike the others,
	// cannot be read from outside the module.
	newInstance func(*Module, decode.Instance) cty.Value
}

func listNamespaces() []namespace {
	return []namespace{
		{"var", "variable", nil},
		{"local", "local value", nil},
		{"module", "module", (*Module).callModule},
		{"dataset", "dataset", (*Module).addDataset},
		{"coordinator", "coordinator", (*Module).newApplication},
		{"bundle", "bundle", (*Module).newApplication},
		{"credential", "credential", (*Module).newCredential},
		{"design", "design", (*Module).newApplication},
		{"workflow", "workflow", (*Module).newApplication},
	}
}

func (p *Project) newModule(d *directory, parent *Module, addressPrefix string, pathSegments []string) *Module {
	m := &Module{
		project: p, directory: d, parent: parent, addressPrefix: addressPrefix, PathSegments: pathSegments,
		Scope: eval.NewScope(p.Collector, p.Files, d.path), outputs: p.newTable(addressPrefix+"output", "output"),
	}
	m.outputs.directory = d
	for _, n := range listNamespaces() {
		table := p.newTable(n.name, n.noun)
		table.directory = d
		m.tables = append(m.tables, table)
		m.Scope = m.Scope.With(n.name, table.Value())
	}
	modulePath := source.ProjectPrefix
	if d.path != "." {
		modulePath += "/" + d.path
	}
	m.Scope = m.Scope.With("path", cty.ObjectVal(map[string]cty.Value{
		"module": cty.StringVal(modulePath), "root": cty.StringVal(source.ProjectPrefix),
	}))
	p.modules = append(p.modules, m)
	return m
}

func (p *Project) newTable(namespace, noun string) *SymbolTable {
	return p.evaluating.NewTable(p.Collector, namespace, noun, nil)
}

// Table returns the module's symbols in a namespace such as "local".
func (m *Module) Table(namespace string) *SymbolTable {
	return m.tables[slices.IndexFunc(m.tables, func(t *SymbolTable) bool { return t.namespace == namespace })]
}

// listBlocks returns the module's top-level blocks of one type.
func (m *Module) listBlocks(blockType string) []decode.UnevaluatedBlock {
	var blocks []decode.UnevaluatedBlock
	for _, block := range m.directory.blocks {
		if block.Type == blockType {
			if unevaluated, ok := decode.ReadTopLevel(block, m.Scope); ok {
				blocks = append(blocks, unevaluated)
			}
		}
	}
	return blocks
}

// declareSymbols completes the module's scope and declares its blocks. It evaluates nothing.
func (m *Module) declareSymbols(target cty.Value, inputs variableInputs) {
	m.Scope = m.Scope.With("target", target)
	for _, block := range m.listBlocks("variable") {
		m.Table("var").Declare(block.Name(), block.Range, func() cty.Value { return m.evaluateVariable(block, inputs) })
	}
	m.Table("local").DeclareLocals(m.listBlocks("locals"))
	for _, block := range m.listBlocks("output") {
		m.outputs.Declare(block.Name(), block.Range, func() cty.Value {
			block.Evaluate()
			if block.RequiredExpr("value") == nil {
				return cty.DynamicVal
			}
			return block.Scope.Evaluate(block.Expr("value"))
		})
	}
	for _, n := range listNamespaces() {
		if n.newInstance == nil {
			continue
		}
		for _, block := range m.listBlocks(n.name) {
			m.Table(n.name).Declare(block.Name(), block.Range, func() cty.Value { return m.instantiate(block, n) })
		}
	}
}

func (m *Module) instantiate(block decode.UnevaluatedBlock, n namespace) cty.Value {
	p := m.project
	if p.ExceedsLimits {
		return cty.DynamicVal
	}
	instances, ok := block.Instances()
	p.instanceCount += len(instances)
	if p.instanceCount > schema.MaxInstances ||
		n.name == "module" && len(p.modules)+len(instances) > schema.MaxModules {
		p.ExceedsLimits = true
		p.Errorf(block.Range, diag.LimitExceeded,
			"A project may have at most %d applications, datasets and modules in all, and of those at most %d modules.",
			schema.MaxInstances, schema.MaxModules)
	}
	if !ok || p.ExceedsLimits {
		return cty.DynamicVal
	}
	return MapInstances(instances, func(instance decode.Instance) cty.Value { return n.newInstance(m, instance) })
}

// MapInstances returns the value of a block: that of its only instance, or with for_each, a map of them by key.
func MapInstances(instances []decode.Instance, evaluate func(decode.Instance) cty.Value) cty.Value {
	byKey := make(map[string]cty.Value, len(instances))
	for _, instance := range instances {
		if !instance.HasKey {
			return evaluate(instance)
		}
		byKey[instance.Key] = evaluate(instance)
	}
	return cty.ObjectVal(byKey)
}

// evaluateAll evaluates everything in the module. Its parent has been evaluated before.
func (m *Module) evaluateAll() {
	p := m.project
	if p.ExceedsLimits || m.directory.isEvaluated && p.HasExceededLimit() {
		p.ExceedsLimits = true
		return
	}
	m.directory.isEvaluated = true
	for _, table := range m.tables {
		table.EvaluateAll()
	}
	m.outputs.EvaluateAll()
	if m.parent != nil {
		m.Defaults = m.parent.Defaults
		for _, block := range slices.Concat(m.listBlocks("project"), m.listBlocks("target")) {
			p.Errorf(block.Range, diag.MisplacedBlock,
				"A %s block belongs to the project, not to a module. Move it there.", block.Schema.Type)
		}
	}
	m.Defaults = m.Defaults.With(m.listBlocks("defaults"))
}

func (m *Module) formatAddress(instance decode.Instance) string {
	address := m.addressPrefix + instance.Schema.Type + "." + instance.Name()
	if instance.HasKey {
		address += fmt.Sprintf("[%q]", instance.Key)
	}
	return address
}

// callModule returns one instance of a module block.
func (m *Module) callModule(instance decode.Instance) cty.Value {
	p := m.project
	resolved, _ := resolveModuleSource(m.directory, instance.RequiredExpr("source"))
	d := p.directories[resolved]
	if d == nil {
		return cty.DynamicVal
	}
	for outer := m; outer != nil; outer = outer.parent {
		if outer.directory == d {
			p.Errorf(instance.Expr("source").Range(), diag.Cycle, "The module in %s would contain itself.", resolved)
			return cty.DynamicVal
		}
	}
	if len(m.PathSegments) >= schema.MaxModuleDepth {
		p.Errorf(instance.Range, diag.LimitExceeded, "Modules may be nested at most %d deep.", schema.MaxModuleDepth)
		return cty.DynamicVal
	}
	pathSegments := append(slices.Clip(m.PathSegments), FormatInstanceName(instance))
	child := p.newModule(d, m, m.formatAddress(instance)+".", pathSegments)
	child.Keys = m.Keys
	if instance.HasKey {
		child.Keys = append(slices.Clip(m.Keys), instance.Key)
	}
	target, _ := m.Scope.Lookup("target")
	child.declareSymbols(target, newModuleInputs(instance.UnevaluatedBlock))
	variables := child.Table("var")
	for name, attribute := range instance.Source.Attributes {
		if instance.Schema.Setting(name) == nil && variables.symbols[name] == nil && !d.mayDeclare(name) {
			p.Errorf(attribute.NameRange, diag.UnknownSetting,
				"The module in %s has no variable named %q.%s", resolved, name, diag.Suggest(name, variables.names))
		}
	}
	return eval.ObjectVal(child)
}

// Describe implements eval.Object.
func (m *Module) Describe() string { return strings.TrimSuffix(m.addressPrefix, ".") }

// Attr implements eval.Object. A module exposes its outputs, and its blocks by type.
func (m *Module) Attr(name string, reference hcl.Range) (cty.Value, error) {
	if value, found := m.outputs.lookup(name, reference); found {
		return value, nil
	}
	names := slices.Clone(m.outputs.names)
	for _, n := range listNamespaces() {
		if table := m.Table(n.name); n.newInstance != nil && n.name == name {
			return table.Value(), nil
		} else if n.newInstance != nil && len(table.names) > 0 {
			names = append(names, n.name)
		}
	}
	return cty.NilVal, fmt.Errorf("%s has no output named %q.%s", m.Describe(), name, diag.Suggest(name, names))
}
