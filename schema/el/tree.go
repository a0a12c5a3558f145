// Package el parses, checks, prints and evaluates Oozie's expression language.
//
// Nodes have Oozie's semantics. The builders in build.go add the conversions that give an operator HCL's semantics.
// A tree is independent of its context; Print prints it for one context, in syntax that both of Oozie's engines accept.
package el

import (
	"slices"

	"github.com/howdah-hcl/howdah/schema"
)

// Expr is a node of an expression. Trees are immutable.
type Expr interface {
	Type() schema.ELType
}

// Text is a string known at compile time.
type Text string

// Literal is Text that the user marked as intended, although it resembles an expression.
type Literal string

// Number is a decimal number, optionally signed.
type Number string

// Bool is true or false.
type Bool bool

// Null is null.
type Null struct{}

// Var is a bare identifier in parsed EL: a job property or one of Oozie's constants.
type Var string

// Param is a declared job property. Print selects the accessor that is valid in the context.
type Param struct {
	Key       string
	ValueType schema.ELType
	// Optional is true if the property may be absent. Oozie treats an empty property as absent.
	Optional bool
	// Default replaces an absent property; nil means empty.
	Default Expr
	// Plain is true if the value never contains markup.
	Plain bool
}

// Ref is a placeholder for a value that the compiler resolves later, such as the URI of a deployed file.
// It must be replaced before printing.
type Ref struct {
	ValueType schema.ELType
	Referent  Referent
	// Optional is true if it may resolve to "".
	Optional bool
}

// Referent is the target of a Ref.
type Referent interface {
	// Describe returns its name in the user's source.
	Describe() string
}

// Call calls one of Oozie's functions by Oozie's name.
type Call struct {
	Name string
	Args []Expr
}

// Index reads a map: X[Key].
type Index struct{ X, Key Expr }

// Unary applies Negate, Not or Empty.
type Unary struct {
	Op Op
	X  Expr
}

// Binary applies an operator to two operands.
type Binary struct {
	Op   Op
	X, Y Expr
}

// Cond is If ? Then : Else.
type Cond struct{ If, Then, Else Expr }

// Template is the concatenation of its parts as text.
type Template []Expr

// Op is an operator, in the spelling that is safe inside XML.
type Op string

// The operators.
const (
	Or       Op = "or"
	And      Op = "and"
	Eq       Op = "eq"
	Ne       Op = "ne"
	Lt       Op = "lt"
	Gt       Op = "gt"
	Le       Op = "le"
	Ge       Op = "ge"
	Add      Op = "+"
	Subtract Op = "-"
	Multiply Op = "*"
	Divide   Op = "/"
	Modulo   Op = "%"
	Negate   Op = "-"
	Not      Op = "not"
	Empty    Op = "empty"
)

// Precedence levels, lowest first.
const (
	precedenceCond = iota
	precedenceOr
	precedenceAnd
	precedenceEquality
	precedenceRelational
	precedenceAdditive
	precedenceMultiplicative
	precedenceUnary
	precedencePrimary
)

var precedence = map[Op]int{
	Or: precedenceOr, And: precedenceAnd, Eq: precedenceEquality, Ne: precedenceEquality,
	Lt: precedenceRelational, Gt: precedenceRelational, Le: precedenceRelational, Ge: precedenceRelational,
	Add: precedenceAdditive, Subtract: precedenceAdditive, Multiply: precedenceMultiplicative,
	Divide: precedenceMultiplicative, Modulo: precedenceMultiplicative,
}

// Children returns the operands of e. A param's default counts as one.
func Children(e Expr) []Expr {
	switch e := e.(type) {
	case *Param:
		if e.Default != nil {
			return []Expr{e.Default}
		}
	case *Call:
		return e.Args
	case *Index:
		return []Expr{e.X, e.Key}
	case *Unary:
		return []Expr{e.X}
	case *Binary:
		return []Expr{e.X, e.Y}
	case *Cond:
		return []Expr{e.If, e.Then, e.Else}
	case Template:
		return e
	}
	return nil
}

// Walk calls visit for e and its descendants, in pre-order.
func Walk(e Expr, visit func(Expr)) {
	visit(e)
	for _, child := range Children(e) {
		Walk(child, visit)
	}
}

// Replace returns a copy of e in which each node, children first, is what replace returns for it.
func Replace(e Expr, replace func(Expr) Expr) Expr {
	c := slices.Clone(Children(e))
	if len(c) == 0 {
		return replace(e)
	}
	for i, child := range c {
		c[i] = Replace(child, replace)
	}
	switch old := e.(type) {
	case *Param:
		param := *old
		param.Default = c[0]
		e = &param
	case *Call:
		e = &Call{old.Name, c}
	case *Index:
		e = &Index{c[0], c[1]}
	case *Unary:
		e = &Unary{old.Op, c[0]}
	case *Binary:
		e = &Binary{old.Op, c[0], c[1]}
	case *Cond:
		e = &Cond{c[0], c[1], c[2]}
	case Template:
		e = Concat(c...)
	}
	return replace(e)
}

// Parts returns the parts of a template, or any other expression alone.
func Parts(e Expr) []Expr {
	if template, ok := e.(Template); ok {
		return template
	}
	return []Expr{e}
}

// StaticText returns the text of e if it is known at compile time.
func StaticText(e Expr) (string, bool) {
	switch e := e.(type) {
	case Text:
		return string(e), true
	case Literal:
		return string(e), true
	case Number:
		return string(e), true
	case Bool:
		if e {
			return "true", true
		}
		return "false", true
	case Template:
		var text []byte
		for _, part := range e {
			more, ok := StaticText(part)
			if !ok {
				return "", false
			}
			text = append(text, more...)
		}
		return string(text), true
	}
	return "", false
}
