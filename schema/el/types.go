package el

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Type implements Expr.
func (Text) Type() schema.ELType { return schema.ELString }

// Type implements Expr.
func (Literal) Type() schema.ELType { return schema.ELString }

// Type implements Expr.
func (Template) Type() schema.ELType { return schema.ELString }

// Type implements Expr.
func (Bool) Type() schema.ELType { return schema.ELBool }

// Type implements Expr.
func (Null) Type() schema.ELType { return schema.ELNull }

// Type implements Expr.
func (p *Param) Type() schema.ELType { return p.ValueType }

// Type implements Expr.
func (r *Ref) Type() schema.ELType { return r.ValueType }

// Type implements Expr. A name that is no constant has any type.
func (v Var) Type() schema.ELType { return schema.ELConstants[string(v)].Type }

// Type implements Expr.
func (n Number) Type() schema.ELType {
	if strings.ContainsAny(string(n), ".eE") {
		return schema.ELNumber
	}
	return schema.ELInteger
}

// Type implements Expr.
func (c *Call) Type() schema.ELType {
	if function := schema.LookupELFunction(c.Name); function != nil {
		return function.Type
	}
	return schema.ELAny
}

// Type implements Expr.
func (i *Index) Type() schema.ELType {
	switch i.X.Type() {
	case schema.ELCounters:
		return schema.ELMap
	case schema.ELMap:
		if _, isCounter := i.X.(*Index); isCounter {
			return schema.ELInteger
		}
		return schema.ELString
	}
	return schema.ELAny
}

// Type implements Expr.
func (u *Unary) Type() schema.ELType {
	switch {
	case u.Op != Negate:
		return schema.ELBool
	case u.X.Type() == schema.ELInteger:
		return schema.ELInteger
	}
	return schema.ELNumber
}

// Type implements Expr.
func (b *Binary) Type() schema.ELType {
	switch {
	case precedence[b.Op] < precedenceAdditive:
		return schema.ELBool
	case b.Op != Divide && b.Y.Type() == schema.ELInteger && b.X.Type() == schema.ELInteger:
		return schema.ELInteger
	}
	return schema.ELNumber
}

// Type implements Expr.
func (c *Cond) Type() schema.ELType {
	a, b := c.Then.Type(), c.Else.Type()
	switch {
	case a == b || b == schema.ELNull:
		return a
	case a == schema.ELNull:
		return b
	case a.Numeric() && b.Numeric():
		return schema.ELNumber
	}
	return schema.ELAny
}

// MayBeEmpty reports whether e can be null or "" at run time.
func MayBeEmpty(e Expr) bool {
	switch e := e.(type) {
	case Text, Literal:
		text, _ := StaticText(e)
		return text == ""
	case Null, *Index:
		return true
	case *Ref:
		return e.Optional
	case *Param:
		return e.Optional && (e.Default == nil || MayBeEmpty(e.Default))
	case *Cond:
		// The pattern that Coalesce builds: `empty x ? y : x`.
		if test, ok := e.If.(*Unary); ok && test.Op == Empty && Equal(test.X, e.Else) {
			return MayBeEmpty(e.Then)
		}
		return MayBeEmpty(e.Then) || MayBeEmpty(e.Else)
	case Template:
		return allMayBeEmpty(e)
	case *Call:
		switch e.Name {
		case "concat", "firstNotNull":
			return allMayBeEmpty(e.Args)
		case "trim", "urlEncode", "replaceAll", "appendAll":
			return len(e.Args) == 0 || MayBeEmpty(e.Args[0])
		}
		function := schema.LookupELFunction(e.Name)
		return function == nil || function.Result == schema.AnyText || function.Result == schema.PlainOrEmpty
	}
	return false
}

func allMayBeEmpty(exprs []Expr) bool {
	return !slices.ContainsFunc(exprs, func(e Expr) bool { return !MayBeEmpty(e) })
}

// Equal reports whether two trees are equal node for node.
func Equal(a, b Expr) bool {
	return getLabel(a) == getLabel(b) && slices.EqualFunc(Children(a), Children(b), Equal)
}

// nodeLabel distinguishes a node from others with the same children.
type nodeLabel struct {
	leaf Expr
	kind string
	name string
}

func getLabel(e Expr) nodeLabel {
	switch e := e.(type) {
	case *Param:
		return nodeLabel{kind: "param", name: e.Key}
	case *Ref:
		return nodeLabel{kind: "ref", name: e.Referent.Describe()}
	case *Call:
		return nodeLabel{kind: "call", name: e.Name}
	case *Index:
		return nodeLabel{kind: "index"}
	case *Unary:
		return nodeLabel{kind: "unary", name: string(e.Op)}
	case *Binary:
		return nodeLabel{kind: "binary", name: string(e.Op)}
	case *Cond:
		return nodeLabel{kind: "cond"}
	case Template:
		return nodeLabel{kind: "template"}
	}
	return nodeLabel{leaf: e}
}

// HCLName is the spelling of one of Oozie's functions in HCL: wf::id, el::trim.
func HCLName(name string) string {
	if prefix, rest, found := strings.Cut(name, ":"); found {
		return prefix + "::" + rest
	}
	return "el::" + name
}

// Check reports unknown functions, wrong argument counts, and operands that
// Oozie cannot convert, in a parsed tree.
func Check(e Expr) error {
	for _, child := range Children(e) {
		if err := Check(child); err != nil {
			return err
		}
	}
	switch e := e.(type) {
	case *Call:
		return checkCall(e)
	case *Index:
		if t := e.X.Type(); t != schema.ELAny && t != schema.ELMap && t != schema.ELCounters {
			return fmt.Errorf("%s has no elements to index", addArticle(t))
		}
	case *Cond:
		return checkConvertible(e.If, schema.ELBool)
	case *Unary:
		return checkConvertible(e.X, getOperandType(e.Op))
	case *Binary:
		if err := checkConvertible(e.X, getOperandType(e.Op)); err != nil {
			return err
		}
		return checkConvertible(e.Y, getOperandType(e.Op))
	}
	return nil
}

func getOperandType(op Op) schema.ELType {
	switch {
	case op == Not || op == And || op == Or:
		return schema.ELBool
	case precedence[op] >= precedenceAdditive:
		return schema.ELNumber
	}
	return schema.ELAny
}

// resolveFunction returns the function that call names, and checks the number of arguments.
func resolveFunction(call *Call) (*schema.ELFunction, error) {
	function := schema.LookupELFunction(call.Name)
	if function == nil {
		var names []string
		for _, candidate := range schema.ELFunctions {
			names = append(names, candidate.Name)
		}
		if nearest := release.FindNearestName(call.Name, names); nearest != "" {
			return nil, fmt.Errorf("there is no function %s in Oozie; the nearest is %s", call.Name, nearest)
		}
		return nil, fmt.Errorf("there is no function %s in Oozie", call.Name)
	}
	if len(call.Args) != len(function.Params) {
		return nil, fmt.Errorf("%s takes %d argument(s), but has %d",
			HCLName(call.Name), len(function.Params), len(call.Args))
	}
	return function, nil
}

func checkCall(call *Call) error {
	function, err := resolveFunction(call)
	if err != nil {
		return err
	}
	for i, arg := range call.Args {
		if err := checkConvertible(arg, function.Params[i]); err != nil {
			return fmt.Errorf("argument %d of %s: %w", i+1, HCLName(call.Name), err)
		}
	}
	return nil
}

// checkConvertible applies Oozie's own coercions, which are more permissive than HCL's.
func checkConvertible(e Expr, expected schema.ELType) error {
	actual := e.Type()
	isMap := actual == schema.ELMap || actual == schema.ELCounters
	isConvertible := true
	switch {
	case expected == schema.ELAny || actual == schema.ELAny || actual == schema.ELNull:
	case expected == schema.ELMap || isMap:
		isConvertible = isMap && (expected == schema.ELMap || expected == schema.ELString)
	case expected == schema.ELBool:
		isConvertible = !actual.Numeric()
	case expected.Numeric():
		if text, isStatic := StaticText(e); isStatic && text != "" {
			if !decimalPattern.MatchString(text) ||
				expected == schema.ELInteger && Number(text).Type() != schema.ELInteger {
				return fmt.Errorf("%s is required, and %q is not one", addArticle(expected), text)
			}
		}
		isConvertible = actual != schema.ELBool
	}
	if !isConvertible {
		return fmt.Errorf("%s is required, and this is %s", addArticle(expected), addArticle(actual))
	}
	return nil
}

func addArticle(t schema.ELType) string {
	if t == schema.ELInteger {
		return "an integer"
	}
	return "a " + t.String()
}

// ConstantNames lists Oozie's constants in order.
func ConstantNames() []string { return slices.Sorted(maps.Keys(schema.ELConstants)) }
