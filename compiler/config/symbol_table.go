package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
)

// EvaluationStack has the addresses of the symbols that are being evaluated, outermost first, to report a cycle.
// Tables whose symbols can refer to one another share one.
type EvaluationStack []string

// SymbolTable has the declarations of one namespace, such as a module's locals. Each is evaluated when it is first
// read. After EvaluateAll, a table is safe for concurrent reads.
type SymbolTable struct {
	diagnostics *diag.Collector
	// namespace is the name by which the source reads the table, and noun describes its symbols.
	namespace, noun string
	stack           *EvaluationStack
	// outer, if not nil, has the symbols that this table lacks.
	outer *SymbolTable
	// directory, if not nil, has the files that declare the symbols.
	directory *directory

	names   []string
	symbols map[string]*symbol
}

type symbol struct {
	declaration  hcl.Range
	evaluate     func() cty.Value
	value        cty.Value
	isEvaluating bool
}

// NewTable returns an empty table that falls back to outer, which may be nil.
func (s *EvaluationStack) NewTable(
	diagnostics *diag.Collector, namespace, noun string, outer *SymbolTable,
) *SymbolTable {
	return &SymbolTable{diagnostics: diagnostics, namespace: namespace, noun: noun, stack: s, outer: outer}
}

// Declare adds a symbol. It reports an error, and returns false, if the name is already declared.
func (t *SymbolTable) Declare(name string, declaration hcl.Range, evaluate func() cty.Value) bool {
	if first := t.symbols[name]; first != nil {
		t.diagnostics.Errorf(declaration, diag.DuplicateName, "There is a %s named %q already, at %s. Rename one.",
			t.noun, name, diag.FormatLocation(first.declaration))
		return false
	}
	if t.symbols == nil {
		t.symbols = map[string]*symbol{}
	}
	t.names = append(t.names, name)
	t.symbols[name] = &symbol{declaration: declaration, evaluate: evaluate}
	return true
}

// DeclareLocals adds the attributes of locals blocks.
func (t *SymbolTable) DeclareLocals(blocks []decode.UnevaluatedBlock) {
	for _, block := range blocks {
		attributes := slices.SortedFunc(maps.Values(block.Source.Attributes), func(a, b *hclsyntax.Attribute) int {
			return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte)
		})
		for _, attribute := range attributes {
			t.Declare(attribute.Name, attribute.NameRange, func() cty.Value {
				return block.Scope.Evaluate(attribute.Expr)
			})
		}
	}
}

// lookup returns the value of a symbol, for a reference at the given range.
func (t *SymbolTable) lookup(name string, reference hcl.Range) (cty.Value, bool) {
	s := t.symbols[name]
	switch {
	case s == nil && t.outer != nil:
		return t.outer.lookup(name, reference)
	case s == nil:
		return cty.DynamicVal, t.directory != nil && t.directory.mayDeclare(name)
	case s.evaluate == nil:
		return s.value, true
	}
	address := t.namespace + "." + name
	if s.isEvaluating {
		cycle := (*t.stack)[max(0, slices.Index(*t.stack, address)):]
		t.diagnostics.Errorf(reference, diag.Cycle, "Reference cycle: %s -> %s.", strings.Join(cycle, " -> "), address)
		return cty.DynamicVal, true
	}
	s.isEvaluating = true
	*t.stack = append(*t.stack, address)
	s.value = s.evaluate()
	*t.stack = (*t.stack)[:len(*t.stack)-1]
	s.evaluate = nil
	return s.value, true
}

// EvaluateAll evaluates the symbols that nothing has read, so that their errors are found too.
func (t *SymbolTable) EvaluateAll() {
	for _, name := range t.names {
		t.lookup(name, t.symbols[name].declaration)
	}
}

func (t *SymbolTable) listNames() []string {
	if t == nil {
		return nil
	}
	return slices.Concat(t.names, t.outer.listNames())
}

// Value returns the table as the value of its namespace.
func (t *SymbolTable) Value() cty.Value {
	return eval.ObjectVal(&eval.Namespace{Name: t.namespace, Noun: t.noun, Get: t.lookup, Names: t.listNames})
}
