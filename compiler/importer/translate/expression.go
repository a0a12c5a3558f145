package translate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// hclExpression is HCL source, with the EL tree that the compiler builds from it.
type hclExpression struct {
	source     string
	precedence int
	tree       el.Expr
}

// HCL's precedence levels, lowest first.
const (
	precedenceConditional = iota
	precedenceOr
	precedenceAnd
	precedenceEquality
	precedenceRelational
	precedenceAdditive
	precedenceMultiplicative
	precedenceUnary
	precedencePrimary
)

var operators = map[el.Op]struct {
	symbol     string
	precedence int
}{
	el.Or:  {"||", precedenceOr},
	el.And: {"&&", precedenceAnd},
	el.Eq:  {"==", precedenceEquality}, el.Ne: {"!=", precedenceEquality},
	el.Lt: {"<", precedenceRelational}, el.Gt: {">", precedenceRelational},
	el.Le: {"<=", precedenceRelational}, el.Ge: {">=", precedenceRelational},
	el.Add: {"+", precedenceAdditive}, el.Subtract: {"-", precedenceAdditive},
	el.Multiply: {"*", precedenceMultiplicative}, el.Divide: {"/", precedenceMultiplicative},
	el.Modulo: {"%", precedenceMultiplicative},
}

// formatOperand returns the source, in parentheses if its precedence is below minPrecedence.
func (x hclExpression) formatOperand(minPrecedence int) string {
	if x.precedence < minPrecedence {
		return "(" + x.source + ")"
	}
	return x.source
}

func (x hclExpression) isStatic() bool {
	_, known := el.StaticText(x.tree)
	return known || x.tree == el.Expr(el.Null{})
}

// wrapRawEL returns e as an el(...) call, the fallback for an expression whose semantics would differ in HCL.
func wrapRawEL(e el.Expr) hclExpression {
	return hclExpression{"el(" + quoteString(el.FormatSource(e)) + ")", precedencePrimary, e}
}

// translateExpression returns the typed form of e if that compiles to a tree equal to e, or else wrapRawEL(e).
func (t *translator) translateExpression(e el.Expr) hclExpression {
	typed, built, err := t.translateTyped(e)
	if err != nil || typed.source == "" || built != nil && !el.Equal(built, typed.tree) {
		return wrapRawEL(e)
	}
	return typed
}

// translateTyped returns the typed form of e, if there is one, and the tree that the compiler builds from its operands.
func (t *translator) translateTyped(e el.Expr) (typed hclExpression, built el.Expr, err error) {
	switch e := e.(type) {
	case el.Text:
		if strings.Contains(string(e), "${") {
			return hclExpression{"literal(" + quoteString(string(e)) + ")", precedencePrimary, e}, nil, nil
		}
		return hclExpression{quoteString(string(e)), precedencePrimary, e}, nil, nil
	case el.Number:
		if isInteger(string(e)) {
			return hclExpression{string(e), precedenceUnary, e}, nil, nil
		}
	case el.Bool, el.Null:
		return hclExpression{el.FormatSource(e), precedencePrimary, e}, nil, nil
	case el.Var:
		return t.translateVariable(e), nil, nil
	case *el.Call:
		return t.translateCall(e)
	case *el.Index:
		x, key := t.translateExpression(e.X), t.translateExpression(e.Key)
		if x.tree.Type() == schema.ELMap || x.tree.Type() == schema.ELCounters {
			text, err := el.AsText(key.tree)
			return hclExpression{x.source + "[" + key.source + "]", precedencePrimary,
				&el.Index{X: x.tree, Key: key.tree}}, &el.Index{X: x.tree, Key: text}, err
		}
	case *el.Unary:
		return t.translateUnary(e)
	case *el.Binary:
		x, y, operator := t.translateExpression(e.X), t.translateExpression(e.Y), operators[e.Op]
		if !x.isStatic() && !y.isStatic() || x.isStatic() != y.isStatic() && operator.precedence > precedenceAnd {
			built, err = el.Apply(e.Op, x.tree, y.tree)
			source := x.formatOperand(operator.precedence) + " " + operator.symbol + " " +
				y.formatOperand(operator.precedence+1)
			return hclExpression{source, operator.precedence, &el.Binary{Op: e.Op, X: x.tree, Y: y.tree}}, built, err
		}
	case *el.Cond:
		test, a, b := t.translateExpression(e.If), t.translateExpression(e.Then), t.translateExpression(e.Else)
		if !test.isStatic() && isCondition(test) {
			built, err = el.Conditional(test.tree, a.tree, b.tree)
			source := test.formatOperand(precedenceOr) + " ? " + a.formatOperand(precedenceOr) + " : " +
				b.formatOperand(precedenceOr)
			return hclExpression{source, precedenceConditional,
				&el.Cond{If: test.tree, Then: a.tree, Else: b.tree}}, built, err
		}
	}
	return hclExpression{}, nil, nil
}

func isInteger(text string) bool {
	n, err := strconv.Atoi(text)
	return err == nil && strconv.Itoa(n) == text
}

func isCondition(x hclExpression) bool {
	return x.tree.Type() == schema.ELBool || x.tree.Type() == schema.ELAny
}

func (t *translator) translateUnary(e *el.Unary) (hclExpression, el.Expr, error) {
	operand, op := e.X, el.Eq
	if inner, ok := e.X.(*el.Unary); ok && e.Op == el.Not && inner.Op == el.Empty {
		operand, op = inner.X, el.Ne
	}
	x := t.translateExpression(operand)
	switch {
	case x.isStatic():
	case e.Op == el.Empty || op == el.Ne:
		tree := el.Expr(&el.Unary{Op: el.Empty, X: x.tree})
		if op == el.Ne {
			tree = el.LogicalNot(tree)
		}
		built, err := el.Apply(op, x.tree, el.Text(""))
		return hclExpression{x.formatOperand(precedenceEquality) + " " + operators[op].symbol + ` ""`,
			precedenceEquality, tree}, built, err
	case e.Op == el.Not && isCondition(x):
		return hclExpression{"!" + x.formatOperand(precedencePrimary), precedenceUnary,
			&el.Unary{Op: el.Not, X: x.tree}}, el.LogicalNot(x.tree), nil
	}
	return hclExpression{}, nil, nil
}

func (t *translator) isConstant(name string) bool {
	constant, found := schema.ELConstants[name]
	return found && (t.Kind.IsScheduled() || constant.Contexts != schema.InURITemplate)
}

func (t *translator) translateVariable(v el.Var) hclExpression {
	name := string(v)
	switch {
	case t.isConstant(name) && schema.ELConstants[name].Contexts == schema.InURITemplate:
		return hclExpression{"instance." + strings.ToLower(name), precedencePrimary, v}
	case t.isConstant(name):
		return hclExpression{"el." + name, precedencePrimary, v}
	case !el.IsVariable(name):
		return wrapRawEL(v)
	}
	return t.translateParamReference(name)
}

func (t *translator) translateParamReference(key string) hclExpression {
	return hclExpression{"param." + t.getOrAddParam(key).label, precedencePrimary,
		&el.Param{Key: key, ValueType: schema.ELString}}
}

var confFunctions = map[release.Kind]string{release.KindWorkflow: "wf:conf", release.KindCoordinator: "coord:conf",
	release.KindBundle: "bundle:conf"}

func (t *translator) translateCall(e *el.Call) (hclExpression, el.Expr, error) {
	if short := t.translateShorthand(e); short.source != "" {
		return short, nil, nil
	}
	var sources []string
	var trees []el.Expr
	for _, arg := range e.Args {
		x := t.translateExpression(arg)
		if parts := flattenConcat(arg); parts != nil {
			x = hclExpression{t.formatTemplate(parts, false), precedencePrimary, arg}
		}
		sources, trees = append(sources, x.source), append(trees, x.tree)
	}
	built, err := el.NewCall(e.Name, trees)
	return hclExpression{el.HCLName(e.Name) + "(" + strings.Join(sources, ", ") + ")", precedencePrimary,
		el.Fn(e.Name, trees...)}, built, err
}

// translateShorthand returns the HCL shorthand for the value that e reads, or the zero value if there is none.
func (t *translator) translateShorthand(e *el.Call) hclExpression {
	if len(e.Args) == 2 && e.Name == "coord:formatTime" && el.Equal(e.Args[0], el.Fn("coord:nominalTime")) &&
		t.Root.Attr("timezone") == "UTC" && t.tree.ServerZone == "" {
		return hclExpression{"nominal_time(" + t.translateExpression(e.Args[1]).source + ")", precedencePrimary, e}
	}
	if len(e.Args) != 1 {
		return hclExpression{}
	}
	name, known := e.Args[0].(el.Text)
	switch {
	case !known:
	case e.Name == confFunctions[t.Kind] && !el.IsVariable(string(name)) && isParamKey(string(name)):
		return t.translateParamReference(string(name))
	case e.Name == "wf:actionData" && t.capturesOutput(string(name)):
		return hclExpression{"step." + string(name) + ".captured", precedencePrimary, e}
	case e.Name == "coord:dataIn" && t.events["input."+string(name)]:
		return hclExpression{"input." + string(name), precedencePrimary, e}
	case e.Name == "coord:dataOut" && t.events["output."+string(name)]:
		return hclExpression{"output." + string(name), precedencePrimary, e}
	}
	return hclExpression{}
}

func (t *translator) capturesOutput(name string) bool {
	action, isAction := t.graph[name].(*definition.Action)
	return isAction && action.Body.Child("capture-output") != nil
}

// flattenConcat returns the operands of nested concat calls if a template of them compiles to the same calls, or nil.
func flattenConcat(e el.Expr) []el.Expr {
	var parts []el.Expr
	for {
		call, ok := e.(*el.Call)
		if !ok || call.Name != "concat" || len(call.Args) != 2 {
			break
		}
		parts, e = append(parts, call.Args[1]), call.Args[0]
	}
	parts = append(parts, e)
	slices.Reverse(parts)
	isAlteredByTemplate := func(part el.Expr) bool {
		text, known := el.StaticText(part)
		return known && (text == "" || strings.Contains(text, "${")) ||
			part.Type() != schema.ELString && part.Type() != schema.ELAny
	}
	if len(parts) < 2 || slices.ContainsFunc(parts, isAlteredByTemplate) ||
		len(el.Parts(el.Concat(parts...))) != len(parts) {
		return nil
	}
	return parts
}
