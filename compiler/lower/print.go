package lower

import (
	"errors"
	"path"
	regexpsyntax "regexp/syntax"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/action"
	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// Print implements action.BuildContext. All of a user's text passes through it on the way to a document.
func (b *builder) Print(value model.Value, context schema.ELContext, escaping el.EscapingMode) string {
	if !value.IsSet() {
		return ""
	}
	printContext := el.PrintContext{Context: context, Escaping: escaping, Version: b.Version()}
	value = b.prepareValue(b.resolveReferences(b.expandPropertyReads(value)), printContext)
	value.CheckCharacters(b.Collector)
	el.Walk(value.Expr, func(node el.Expr) { b.checkNode(node, value.Range) })
	if escaping == el.Attribute {
		b.restrictParams(value.Expr, checkAttributeValue)
	}
	printed, err := b.printExpr(value.Expr, printContext)
	if err != nil {
		b.ReportError(value.Range, diag.InvalidRunTimeExpression, err)
	}
	if slices.ContainsFunc(el.Parts(value.Expr), isUnchecked) {
		action.CheckUncheckedSyntax(b.Collector, value.Range, printed)
	}
	return printed
}

func isUnchecked(expr el.Expr) bool {
	_, ok := expr.(el.Unchecked)
	return ok
}

func (b *builder) printPlain(value model.Value, context schema.ELContext) string {
	return b.Print(value, context, el.PlainText)
}

func (b *builder) printProperties(
	entries []model.Entry, context schema.ELContext, escaping el.EscapingMode,
) []definition.Property {
	return action.PrintProperties(entries, func(value model.Value) string { return b.Print(value, context, escaping) })
}

func isAppPathCall(node el.Expr) bool {
	call, isCall := node.(*el.Call)
	return isCall && call.Name == "wf:appPath"
}

// resolveReferences replaces the references in value with expressions that Oozie evaluates.
func (b *builder) resolveReferences(value model.Value) model.Value {
	if !model.AnyNode(value.Expr, func(node el.Expr) bool {
		_, isRef := node.(*el.Ref)
		return isRef || isAppPathCall(node)
	}) {
		return value
	}
	return value.With(el.Replace(value.Expr, func(node el.Expr) el.Expr {
		if ref, isRef := node.(*el.Ref); isRef {
			return b.resolveReference(ref, value)
		}
		if isAppPathCall(node) && !b.model.Kind.IsScheduled() {
			b.usesOwnDirectory = true
			if b.baseDirectory != b.result.Dir() {
				// A relocated copy must still find the application's directory.
				return b.buildSubmittedURI(b.result)
			}
		}
		return node
	}))
}

// resolveReference returns the expression for ref, which is a node of value.
func (b *builder) resolveReference(ref *el.Ref, value model.Value) el.Expr {
	switch referent := ref.Referent.(type) {
	case *model.AppFile:
		return el.Concat(b.buildRootURI(b.result.Dir()), el.Text("/"), referent.Path)
	case *model.ShippedFile:
		if files := b.ResolveFiles(value.With(ref), artifact.PlainFile); len(files) == 1 {
			return b.buildRootURI(path.Join(b.baseDirectory, files[0].Path.String()))
		}
		return el.Text(referent.Path)
	case model.FailureAttribute:
		return b.resolveFailureAttribute(referent)
	case model.StepResult:
		return b.resolveStepResult(referent, value.Range)
	case model.LocalNominalTime:
		if b.model.Coordinator.UsesServerZone {
			return el.Fn("coord:nominalTime")
		}
		return el.Fn("coord:dateTzOffset", el.Fn("coord:nominalTime"), b.model.Coordinator.Timezone.Expr)
	}
	return ref
}

// checkNode finds text that was probably meant as an expression, and variables that nothing sets.
func (b *builder) checkNode(node el.Expr, source hcl.Range) {
	switch node := node.(type) {
	case *el.Call:
		if node.Name == "replaceAll" {
			b.checkRegexp(node.Args[1], source)
		}
	case el.Text:
		if strings.Contains(string(node), "${") {
			b.checkPlainText(string(node), source)
		}
	case el.Var:
		key := string(node)
		if _, isConstant := schema.ELConstants[key]; isConstant || b.result.hasProperty(key) {
			return
		}
		var keys []string
		for _, p := range b.model.Params {
			keys = append(keys, p.Key)
		}
		b.Errorf(source, diag.UnknownName,
			"Nothing sets the job property %q, so the job would fail here. Declare it as a param.%s", key,
			diag.Suggest(key, keys))
	}
}

func (b *builder) checkPlainText(text string, source hcl.Range) {
	const hint = `; to keep the text, wrap it in literal("...").`
	if function := model.FindOozieCall(text); function != "" {
		b.Errorf(source, diag.ExpressionWrittenAsText,
			"The job would get this as plain text, and Oozie would not call %s. To call it, write ${%s(...)}"+hint,
			function, el.HCLName(function))
	}
	for _, key := range jobconf.ListReferences(text) {
		if p := b.model.FindParam(key); p != nil {
			b.Errorf(source, diag.ExpressionWrittenAsText,
				"The job would get ${%s} as plain text, and not the param's value. For the value, write "+
					"${param.%s}"+hint, key, p.Name)
		} else if key == schema.NameNodeProperty {
			b.Errorf(source, diag.ExpressionWrittenAsText,
				"The job would get ${%s} as plain text. For the address, write ${target.name_node}"+hint, key)
		}
	}
}

// portableRegexpErrors are the errors on which Java's dialect of regular expressions and Go's agree.
var portableRegexpErrors = []regexpsyntax.ErrorCode{
	regexpsyntax.ErrMissingParen, regexpsyntax.ErrUnexpectedParen, regexpsyntax.ErrMissingBracket,
	regexpsyntax.ErrMissingRepeatArgument, regexpsyntax.ErrTrailingBackslash,
}

func (b *builder) checkRegexp(pattern el.Expr, source hcl.Range) {
	text, _ := el.StaticText(pattern)
	_, err := regexpsyntax.Parse(text, regexpsyntax.Perl)
	if syntaxErr, ok := errors.AsType[*regexpsyntax.Error](err); ok &&
		slices.Contains(portableRegexpErrors, syntaxErr.Code) {
		b.Errorf(source, diag.InvalidRunTimeExpression,
			`el::replaceAll takes a regular expression, and %q is not one: %s. For the character itself, put it in `+
				`brackets, as in "[(]".`, text, syntaxErr.Code)
	}
}
