package simulator

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Oozie prints a node's XML, evaluates that text, and parses the result. So EL sees escaped text, and its results are
// read as markup. A template does the same for each text of a tree, and parses again only if a result requires it.

// expression is parsed EL, or the error of parsing it, which Oozie reports only when it evaluates the text.
type expression struct {
	tree el.Expr
	err  error
}

// parseExpression returns nil for a text without EL.
func parseExpression(text string, version schema.Version) *expression {
	// Jasper, the engine of Oozie 5.2, gives a meaning to #{ and \${.
	if version >= schema.Oozie52 && (strings.Contains(text, "#{") || strings.Contains(text, `\${`)) {
		return &expression{err: newUnsupportedError(`a text with #{ or \${, which Oozie 5.2 interprets`)}
	}
	if !strings.Contains(text, "${") {
		return nil
	}
	tree, err := el.Parse(text)
	return &expression{tree, err}
}

// template is an element with its EL parsed. A nil expression stands for a text without EL.
type template struct {
	source     *xmltree.Element
	text       *expression
	attributes []*expression
	children   []*template
	// isStatic is true if neither the element nor a descendant has EL.
	isStatic bool
}

func parseTemplate(source *xmltree.Element, version schema.Version) *template {
	text := source.Text
	if !source.CDATA {
		text = xmltree.TextEscaper.Replace(text)
	}
	t := &template{source: source, text: parseExpression(text, version)}
	t.isStatic = t.text == nil
	for _, attribute := range source.Attrs {
		parsed := parseExpression(xmltree.AttrEscaper.Replace(attribute.Value), version)
		t.attributes, t.isStatic = append(t.attributes, parsed), t.isStatic && parsed == nil
	}
	for _, child := range source.Children {
		parsed := parseTemplate(child, version)
		t.children, t.isStatic = append(t.children, parsed), t.isStatic && parsed.isStatic
	}
	return t
}

// malformedXMLError means that a result of EL has made the node's XML invalid.
type malformedXMLError struct{ cause error }

func (e *malformedXMLError) Error() string {
	return "the evaluated XML is malformed: " + e.cause.Error()
}

// evaluate returns the element with each expression replaced by what evaluateText returns for it.
func (t *template) evaluate(evaluateText func(*expression) (string, error)) (*xmltree.Element, error) {
	var evaluation templateEvaluation
	evaluation.evaluateText = evaluateText
	raw := evaluation.substitute(t)
	if evaluation.err != nil || !evaluation.hasMarkup {
		return raw, evaluation.err
	}
	var text strings.Builder
	t.printEvaluated(&text, raw)
	parsed, err := xmltree.Parse([]byte(text.String()))
	if err != nil {
		return nil, &malformedXMLError{err}
	}
	return parsed, nil
}

type templateEvaluation struct {
	evaluateText func(*expression) (string, error)
	// hasMarkup is true if a parser would change or reject one of the results.
	hasMarkup bool
	err       error
}

// substitute returns the tree of t with the results of its expressions, not yet unescaped.
func (e *templateEvaluation) substitute(t *template) *xmltree.Element {
	if t.isStatic {
		return t.source
	}
	result := &xmltree.Element{Name: t.source.Name, Attrs: slices.Clone(t.source.Attrs), Text: t.source.Text}
	for i, attribute := range t.attributes {
		if attribute != nil {
			result.Attrs[i].Value = e.evaluateResult(attribute, "&<\"\r\n\t")
		}
	}
	if t.text != nil {
		result.Text = strings.Trim(e.evaluateResult(t.text, "&<>\r"), " \t\n")
	}
	result.Children = make([]*xmltree.Element, len(t.children))
	for i, child := range t.children {
		result.Children[i] = e.substitute(child)
	}
	return result
}

func (e *templateEvaluation) evaluateResult(source *expression, markupCharacters string) (result string) {
	if e.err == nil {
		result, e.err = e.evaluateText(source)
	}
	e.hasMarkup = e.hasMarkup || strings.ContainsAny(result, markupCharacters) || xmltree.CheckText(result) != nil
	return result
}

// printEvaluated prints raw, a result of substitute, without escaping the results of expressions.
func (t *template) printEvaluated(out *strings.Builder, raw *xmltree.Element) {
	out.WriteString("<" + raw.Name)
	for i, attribute := range raw.Attrs {
		if t.attributes[i] == nil {
			attribute.Value = xmltree.AttrEscaper.Replace(attribute.Value)
		}
		out.WriteString(" " + attribute.Name + `="` + attribute.Value + `"`)
	}
	out.WriteString(">")
	switch {
	case t.text == nil:
		out.WriteString(xmltree.TextEscaper.Replace(raw.Text))
	case t.source.CDATA:
		out.WriteString("<![CDATA[" + raw.Text + "]]>")
	default:
		out.WriteString(raw.Text)
	}
	for i, child := range t.children {
		child.printEvaluated(out, raw.Children[i])
	}
	out.WriteString("</" + raw.Name + ">")
}
