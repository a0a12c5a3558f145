package lower

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/action"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// param is a param with the constraints that its uses put on its value.
type param struct {
	*model.Param
	owner *Application
	// validate runs its validation blocks, and is nil if it has none.
	validate func(value string) error
	rules    []action.Rule
	// pathRules come from the destructive paths that the value reaches, here or in a callee.
	pathRules []pathguard.Rule
	// In a coordinator or bundle, these are a run-time default that an external reader needs: as EL that apply
	// evaluates, and if possible as a job property with ${key} references.
	submissionDefault, exportedDefault string
}

// findParam returns the param whose job property is key, or nil.
func (a *Application) findParam(key string) *param {
	if i := slices.IndexFunc(a.params, func(p *param) bool { return p.Key == key }); i >= 0 {
		return a.params[i]
	}
	return nil
}

// getParam returns the lowered form of one of the application's params or secrets.
func (a *Application) getParam(declared *model.Param) *param {
	if i := slices.Index(a.Signature.Params, declared); i >= 0 {
		return a.params[i]
	}
	return a.secrets[slices.Index(a.Signature.Secrets, declared)]
}

func (a *Application) hasProperty(key string) bool {
	_, found := a.properties[key]
	return found || a.findParam(key) != nil
}

// describe returns the param for a release.
func (p *param) describe() release.Param {
	described := p.Param.Param
	if p.SubmittedValue != nil {
		described.Default = *p.SubmittedValue
	}
	described.Check = func(value string) error {
		if err := p.checkValue(value); err != nil {
			return err
		}
		return p.checkPathRules(value)
	}
	return described
}

var decimalPattern = regexp.MustCompile(`^-?\d{1,18}(\.\d{1,18})?$`)

// checkValue applies all constraints except pathRules, which callers apply to each part of a value.
func (p *param) checkValue(value string) error {
	switch {
	case value == "" && p.Required:
		return errors.New("it is required, and Oozie treats an empty value as missing")
	case value == "" && p.HasDefault():
		return errors.New("it cannot be empty, since Oozie would treat that as missing and use the default")
	case p.Type == release.ParamNumber && !decimalPattern.MatchString(value):
		return errors.New("a number such as 42 or -1.5 is required")
	case p.Type == release.ParamBool && value != "true" && value != "false":
		return errors.New("true or false is required")
	}
	if err := p.owner.checkPropertyValue(value); err != nil {
		return err
	}
	for _, rule := range p.rules {
		if err := rule(value); err != nil {
			return err
		}
	}
	if p.validate == nil {
		return nil
	}
	return p.validate(value)
}

// checkPropertyValue rejects a job property's value that would not reach the job unchanged.
func (a *Application) checkPropertyValue(value string) error {
	if err := xmltree.CheckText(value); err != nil {
		return err
	}
	isSubstituted := func(key string) bool { return strings.Contains(key, ".") || a.hasProperty(key) }
	switch {
	case strings.Trim(value, model.Whitespace) != value:
		return errors.New("it starts or ends with white space, which Oozie removes")
	case !model.IsWithinBMP(value):
		return model.ErrPropertyBeyondBMP
	case strings.Contains(value, "\r"):
		return errors.New("it contains a carriage return, which Oozie turns into a line feed")
	case strings.ContainsAny(value, "&<") && isWellFormedXML(value):
		return errors.New("it is well-formed XML, which Oozie reads as markup instead of escaping it; put it in a file")
	case slices.ContainsFunc(jobconf.ListReferences(value), isSubstituted):
		return errors.New("it contains a reference, ${...}, which Oozie replaces with that property's value, and " +
			"there is no escape")
	}
	return nil
}

func isWellFormedXML(content string) bool {
	decoder := xml.NewDecoder(strings.NewReader("<v>" + content + "</v>"))
	for {
		if _, err := decoder.Token(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

func checkIntegerOperand(value string) error {
	if strings.ContainsAny(value, ".eE") {
		return errors.New("it must be an integer, because a coordinator or bundle computes with it and would print a " +
			"result such as 2.0 or 3.0E7; pass it to the workflow and compute there")
	}
	return nil
}

func checkAttributeValue(value string) error {
	if strings.ContainsAny(value, "\n\t") || strings.Contains(value, `"`) && isWellFormedXML(value) {
		return errors.New("it contains a double quote, tab or line break, and is used in a path, where Oozie does " +
			"not escape those")
	}
	return nil
}

// Restrict implements action.BuildContext.
func (b *builder) Restrict(value model.Value, rule action.Rule) {
	visitOutputs(value.Expr, func(node el.Expr) {
		if text, known := el.StaticText(node); known {
			if err := rule(text); err != nil {
				b.ReportError(value.Range, diag.UnsupportedText, err)
			}
		}
	})
	b.restrictParams(value.Expr, rule)
}

func (b *builder) restrictParams(expr el.Expr, rule action.Rule) {
	visitOutputs(expr, func(node el.Expr) {
		if declared := b.model.ParamOf(node); declared != nil {
			p := b.result.getParam(declared)
			p.rules = append(p.rules, rule)
		}
	})
}

// visitOutputs calls visit for each node whose text can be part of the result of expr.
func visitOutputs(expr el.Expr, visit func(el.Expr)) {
	switch expr := expr.(type) {
	case el.Template:
		for _, part := range expr {
			visitOutputs(part, visit)
		}
	case *el.Cond:
		visitOutputs(expr.Then, visit)
		visitOutputs(expr.Else, visit)
	case *el.Call:
		switch expr.Name {
		case "concat", "firstNotNull":
			visitOutputs(el.Template(expr.Args), visit)
		case "trim", "replaceAll", "appendAll":
			visitOutputs(el.Template(expr.Args[:min(1, len(expr.Args))]), visit)
		}
	case *el.Param:
		visit(expr)
		if expr.Default != nil {
			visitOutputs(expr.Default, visit)
		}
	default:
		visit(expr)
	}
}

// listParameters returns the params as the document's <parameters>.
func (b *builder) listParameters() []definition.Parameter {
	var parameters []definition.Parameter
	for _, p := range b.model.Params {
		if !p.IsUndeclared {
			parameters = append(parameters,
				definition.Parameter{Name: p.Key, Default: p.DeclaredDefault, Description: p.Description})
		}
	}
	return parameters
}
