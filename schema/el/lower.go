package el

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
)

// A lowering converts a tree to one that Oozie can evaluate in a PrintContext.
//
// Where Oozie evaluates serialized XML, every value has two forms. The raw form is the value itself, for functions
// and comparisons. The output form is the escaped value, which must remain in the text that Oozie parses afterwards.
// Literals and a workflow's bare variables reach the evaluator already in output form.
type lowering struct {
	PrintContext
	err error
	// integerParams are the keys of the params in arithmetic that is printed without formatting.
	integerParams []string
}

func (l *lowering) fail(format string, args ...any) Expr {
	if l.err == nil {
		l.err = fmt.Errorf(format, args...)
	}
	return Null{}
}

func (l *lowering) describeContext() string { return schema.ELContextNames[l.Context] }

// lowerParts appends the sequence of texts and expressions that prints e.
func (l *lowering) lowerParts(e Expr, parts []Expr) []Expr {
	for _, part := range Parts(e) {
		if text, isStatic := StaticText(part); isStatic {
			if last := len(parts) - 1; last >= 0 {
				if before, ok := parts[last].(Text); ok {
					parts[last] = before + Text(text)
					continue
				}
			}
			parts = append(parts, Text(text))
		} else if _, written := part.(Unchecked); written {
			parts = append(parts, part)
		} else if fragments := l.distributeConditional(part); fragments != nil {
			parts = l.lowerParts(fragments, parts)
		} else {
			parts = append(parts, l.lowerOutput(part))
		}
	}
	return parts
}

// distributeConditional rewrites a conditional between templates as a sequence of conditionals, for
// contexts without concat.
func (l *lowering) distributeConditional(e Expr) Template {
	if l.hasFunction("concat") {
		return nil
	}
	if param, ok := e.(*Param); ok && param.Default != nil {
		e = Coalesce(&Param{Key: param.Key, ValueType: param.ValueType, Optional: true}, param.Default)
	}
	conditional, ok := e.(*Cond)
	if !ok {
		return nil
	}
	thens, elses := l.distributeParts(conditional.Then), l.distributeParts(conditional.Else)
	if len(thens) == 1 && len(elses) == 1 {
		return nil
	}
	var sequence Template
	for _, part := range thens {
		sequence = append(sequence, &Cond{conditional.If, part, Text("")})
	}
	for _, part := range elses {
		sequence = append(sequence, &Cond{conditional.If, Text(""), part})
	}
	return sequence
}

func (l *lowering) distributeParts(e Expr) []Expr {
	var all []Expr
	for _, part := range Parts(e) {
		if sequence := l.distributeConditional(part); sequence != nil {
			all = append(all, sequence...)
		} else {
			all = append(all, part)
		}
	}
	return all
}

// lowerOutput lowers e to its output form.
func (l *lowering) lowerOutput(e Expr) Expr {
	switch e := e.(type) {
	case Text, Literal:
		text, _ := StaticText(e)
		return Text(text)
	case *Cond:
		return &Cond{l.lowerRaw(e.If), l.lowerOutput(e.Then), l.lowerOutput(e.Else)}
	case Template:
		return l.lowerConcat(e, l.lowerOutput)
	case *Param:
		if l.Escaping != PlainText && IsVariable(e.Key) && e.ValueType == schema.ELString {
			return l.applyDefault(e, Var(e.Key), l.lowerOutput)
		}
	case *Call:
		if e.Name == "concat" {
			return l.lowerCall(e, l.lowerOutput)
		}
		if e.Name == "firstNotNull" && l.Escaping != PlainText && !l.canEscapeWhole(e) {
			return l.lowerCall(e, l.lowerNullableOutput)
		}
	}
	if l.Escaping == PlainText || !mayContainMarkup(e) {
		return l.lowerText(e)
	}
	return l.escapeMarkup(l.lowerText(e))
}

// lowerNullableOutput is lowerOutput, but preserves null, which escaping converts to "".
func (l *lowering) lowerNullableOutput(e Expr) Expr {
	switch e := e.(type) {
	case *Cond:
		return &Cond{l.lowerRaw(e.If), l.lowerNullableOutput(e.Then), l.lowerNullableOutput(e.Else)}
	case *Call, *Index:
		if mayContainMarkup(e) && MayBeEmpty(e) && l.canEscapeWhole(e) {
			return &Cond{&Binary{Eq, l.lowerRaw(e), Null{}}, Null{}, l.lowerOutput(e)}
		}
	}
	return l.lowerOutput(e)
}

// canEscapeWhole reports whether no part of e's result reaches the evaluator already escaped.
func (l *lowering) canEscapeWhole(e Expr) bool {
	return !hasResultPart(e, func(fragment Expr) bool {
		text, _ := StaticText(fragment)
		_, isVariable := fragment.(Var)
		call, isCall := fragment.(*Call)
		return isVariable || strings.ContainsFunc(text, l.isChangedBySerializer) ||
			isCall && strings.HasPrefix(call.Name, "to")
	})
}

// hasResultPart reports whether test is true for any subexpression whose value can appear unchanged in e's result.
func hasResultPart(e Expr, test func(Expr) bool) bool {
	var fragments []Expr
	switch e := e.(type) {
	case Template:
		fragments = e
	case *Cond:
		fragments = []Expr{e.Then, e.Else}
	case *Param:
		fragments = Children(e)
	case *Call:
		if e.Name == "concat" || e.Name == "firstNotNull" {
			fragments = e.Args
		}
	}
	return test(e) || slices.ContainsFunc(fragments, func(fragment Expr) bool { return hasResultPart(fragment, test) })
}

// lowerText lowers e for use as text.
func (l *lowering) lowerText(e Expr) Expr {
	switch e := e.(type) {
	case *Cond:
		return &Cond{l.lowerRaw(e.If), l.lowerText(e.Then), l.lowerText(e.Else)}
	case *Unary, *Binary:
		if e.Type() == schema.ELNumber {
			return l.formatNumber(e)
		}
	case Number:
		if _, err := strconv.ParseInt(string(e), 10, 64); err != nil {
			return Text(e)
		}
	case *Param:
		if e.Default != nil && e.ValueType == schema.ELNumber {
			return l.applyDefault(e, l.buildConfCall(e), l.lowerText)
		}
	case *Call:
		if e.Name == "firstNotNull" {
			return l.lowerCall(e, l.lowerText)
		}
	}
	return l.lowerRaw(e)
}

// mayContainMarkup reports whether the raw form of e may need escaping.
func mayContainMarkup(e Expr) bool {
	switch e := e.(type) {
	case Var:
		return false
	case *Param:
		return e.ValueType == schema.ELString && !e.Plain
	case *Call:
		if function := schema.LookupELFunction(e.Name); function != nil && function.Result >= schema.PlainText {
			return false
		}
	}
	return e.Type() == schema.ELString || e.Type() == schema.ELAny
}

// escapeMarkup wraps a lowered value in replacements. Each pattern matches its
// character by code point, and each replacement is escaped along with the document.
func (l *lowering) escapeMarkup(e Expr) Expr {
	if !l.hasFunction("replaceAll") {
		return e
	}
	for _, c := range l.getMarkupCharacters() {
		e = Fn("replaceAll", e, Text(fmt.Sprintf(`\x%x`, c)), Text(c))
	}
	return e
}

func (l *lowering) getMarkupCharacters() string {
	if l.Escaping == Attribute {
		return `&<>"`
	}
	return "&<>"
}

// isChangedBySerializer reports whether Oozie's XML serializer escapes or normalizes r.
func (l *lowering) isChangedBySerializer(r rune) bool {
	return l.Escaping != PlainText &&
		(strings.ContainsRune(l.getMarkupCharacters(), r) || r == '\n' || r == '\r' || r > 0xffff ||
			r == '\t' && l.Escaping == Attribute)
}

// lowerRaw lowers e to its raw form.
func (l *lowering) lowerRaw(e Expr) Expr {
	switch e := e.(type) {
	case Text, Literal:
		text, _ := StaticText(e)
		canRestore := l.hasFunction("replaceAll")
		isUnrecoverable := func(r rune) bool { return l.isChangedBySerializer(r) && (r != '&' || !canRestore) }
		if i := strings.IndexFunc(text, isUnrecoverable); i >= 0 {
			return l.fail("the operand %q contains %q, which Oozie escapes before it evaluates an expression; "+
				`pass the text as a param, or write \x3c, \x3e or \n in a pattern`, text, []rune(text[i:])[0])
		}
		if l.Escaping != PlainText && strings.Contains(text, "&") {
			// The evaluator receives &amp;, whose first character is the original one.
			return Fn("replaceAll", Text(text), Text(`(\x26)amp;`), Text("$1"))
		}
		return Text(text)
	case Var:
		return l.lowerVariable(e)
	case Unchecked:
		return l.fail("unchecked text cannot be an operand or argument; use it as a whole value, or in a template")
	case *Ref:
		return l.fail("%s cannot be used in %s", e.Referent.Describe(), l.describeContext())
	case *Param:
		if IsVariable(e.Key) && !e.Optional && (l.Context != schema.InWorkflow || !mayContainMarkup(e)) {
			return Var(e.Key)
		}
		if e.Default == nil {
			return l.buildConfCall(e)
		}
		return l.applyDefault(e, l.buildConfCall(e), l.lowerRaw)
	case Template:
		return l.lowerConcat(e, l.lowerText)
	case *Call:
		return l.lowerCall(e, l.lowerRaw)
	case *Index:
		return &Index{l.lowerRaw(e.X), l.lowerRaw(e.Key)}
	case *Unary:
		if e.Op == Empty && l.Escaping != PlainText && !l.canEscapeWhole(e.X) {
			return &Unary{Empty, l.lowerOutput(e.X)}
		}
		return &Unary{e.Op, l.lowerRaw(e.X)}
	case *Binary:
		if precedence[e.Op] == precedenceEquality &&
			(l.requiresEscapedComparison(e.X) || l.requiresEscapedComparison(e.Y)) {
			return &Binary{e.Op, l.lowerComparable(e.X), l.lowerComparable(e.Y)}
		}
		return &Binary{e.Op, l.lowerRaw(e.X), l.lowerRaw(e.Y)}
	case *Cond:
		return &Cond{l.lowerRaw(e.If), l.lowerRaw(e.Then), l.lowerRaw(e.Else)}
	}
	return e
}

// requiresEscapedComparison reports whether e can yield text with markup, which can be compared only when escaped.
func (l *lowering) requiresEscapedComparison(e Expr) bool {
	return l.Escaping != PlainText && l.hasFunction("replaceAll") && hasResultPart(e, func(fragment Expr) bool {
		text, _ := StaticText(fragment)
		return strings.ContainsAny(text, l.getMarkupCharacters())
	})
}

// lowerComparable lowers e to its value with all markup escaped. In a bare variable, Oozie escapes only some markup.
func (l *lowering) lowerComparable(e Expr) Expr {
	isNormalized := func(r rune) bool {
		return l.isChangedBySerializer(r) && !strings.ContainsRune(l.getMarkupCharacters(), r)
	}
	if text, isStatic := StaticText(e); isStatic && !strings.ContainsFunc(text, isNormalized) {
		return Text(text)
	}
	switch e := e.(type) {
	case Var:
		return l.lowerOutput(e)
	case Template:
		return l.lowerConcat(e, l.lowerComparable)
	case *Cond:
		return &Cond{l.lowerRaw(e.If), l.lowerComparable(e.Then), l.lowerComparable(e.Else)}
	case *Param:
		if e.Default != nil {
			return l.applyDefault(e, l.escapeMarkup(l.buildConfCall(e)), l.lowerComparable)
		}
	}
	if !mayContainMarkup(e) {
		return l.lowerText(e)
	}
	return l.escapeMarkup(l.lowerRaw(e))
}

func (l *lowering) lowerVariable(v Var) Expr {
	if constant, found := schema.ELConstants[string(v)]; found && constant.Contexts&l.Context == 0 {
		return l.fail("the constant %s does not exist in %s", string(v), l.describeContext())
	}
	if !IsVariable(string(v)) {
		return l.fail("%s cannot be a variable's name in Oozie; read the property with a conf function", string(v))
	}
	return v
}

// buildConfCall reads a param with the context's conf function, which accepts any key and returns null if it is absent.
func (l *lowering) buildConfCall(param *Param) Expr {
	for _, name := range []string{"wf:conf", "coord:conf", "bundle:conf"} {
		if l.hasFunction(name) {
			return Fn(name, Text(param.Key))
		}
	}
	return l.fail("in %s, Oozie reads only params that have a plain name, and are required or have a fixed default "+
		"that is not empty; %q is not one", l.describeContext(), param.Key)
}

func (l *lowering) applyDefault(param *Param, value Expr, lower func(Expr) Expr) Expr {
	if !param.Optional {
		return value
	}
	fallback := Expr(Text(""))
	if param.Default != nil {
		fallback = lower(param.Default)
	}
	return &Cond{&Unary{Empty, l.buildConfCall(param)}, fallback, value}
}

func (l *lowering) lowerConcat(parts Template, lower func(Expr) Expr) Expr {
	if text, isStatic := StaticText(parts); isStatic {
		return lower(Text(text))
	}
	joined := lower(parts[0])
	if !l.hasFunction("concat") {
		if len(parts) == 1 {
			return joined
		}
		return l.fail("in %s, Oozie cannot join strings inside an expression; join them outside the call or comparison",
			l.describeContext())
	}
	if len(parts) == 1 {
		return Fn("concat", joined, Text(""))
	}
	for _, part := range parts[1:] {
		joined = Fn("concat", joined, lower(part))
	}
	return joined
}

func (l *lowering) lowerCall(call *Call, lower func(Expr) Expr) Expr {
	if err := checkCall(call); err != nil {
		return l.fail("%w", err)
	}
	function := schema.LookupELFunction(call.Name)
	switch {
	case function.Contexts&l.Context == 0:
		return l.fail("%s does not exist in %s; Oozie has it in %s",
			HCLName(call.Name), l.describeContext(), FormatContexts(function.Contexts))
	case !l.hasFunction(call.Name):
		return l.fail("%s does not exist in %s in Oozie %s", HCLName(call.Name), l.describeContext(), l.Version)
	}
	args := slices.Clone(call.Args)
	for i, arg := range args {
		args[i] = lower(arg)
	}
	return &Call{call.Name, args}
}

// FormatContexts returns the comma-separated descriptions of a set of contexts.
func FormatContexts(contexts schema.ELContext) string {
	var names []string
	for context := schema.InVariables; context <= schema.InCoordinatorSLA; context <<= 1 {
		if contexts&context != 0 {
			names = append(names, schema.ELContextNames[context])
		}
	}
	return strings.Join(names, ", ")
}
