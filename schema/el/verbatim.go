package el

import (
	"regexp"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
)

// Unchecked is a fragment of a document, including any ${...}, that is printed unchanged.
type Unchecked string

// Type implements Expr.
func (Unchecked) Type() schema.ELType { return schema.ELAny }

// Placeholder matches what a build tool substitutes, ${a.b} or ${a-b}, and captures its name.
var Placeholder = regexp.MustCompile(`\$\{(\w+(?:[.-]\w+)+)\}`)

// uncheckedPattern matches a placeholder, or a constant that Parse would fold into text. Only '$' survives a round trip.
var uncheckedPattern = regexp.MustCompile(Placeholder.String() +
	`|\$\{\s*(-?[\d.][\d.eE]*|true|false|'([^'$]|[^']{2,})'|"([^"$]|[^"]{2,})")\s*\}`)

// ParseLenient parses any text of a document. Text that is invalid, differs in meaning between Oozie's two engines,
// or would not be printed back identically remains Unchecked.
func ParseLenient(text string) Expr {
	if !strings.Contains(text, "{") {
		return Text(text)
	}
	if strings.Contains(text, "#{") || strings.Contains(text, `\${`) {
		return Unchecked(text)
	}
	var parts []Expr
	offset := 0
	for _, match := range append(uncheckedPattern.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		part, err := Parse(text[offset:match[0]])
		if err != nil {
			return Unchecked(text)
		}
		parts, offset = append(parts, part), match[1]
		if match[0] < match[1] {
			parts = append(parts, Unchecked(text[match[0]:match[1]]))
		}
	}
	all := Parts(Concat(parts...))
	first, isStatic := StaticText(all[0])
	last, _ := StaticText(all[len(all)-1])
	const whitespace = " \t\r\n"
	if isStatic && first == "" || strings.TrimLeft(first, whitespace) != first ||
		strings.TrimRight(last, whitespace) != last {
		return Unchecked(text)
	}
	if len(all) == 1 {
		return all[0]
	}
	return Template(all)
}

// engineSpecificPattern matches syntax that Parse rejects and one engine accepts: an escaped ${ or a method call.
var engineSpecificPattern = regexp.MustCompile(`\\\$\{|\$\{[^}]*\.\s*\w+\s*\(`)

// CheckSyntax returns the syntax error in the expressions of a document's text. Placeholders count as valid.
func CheckSyntax(text string) error {
	if !strings.Contains(text, "${") || engineSpecificPattern.MatchString(text) {
		return nil
	}
	_, err := Parse(Placeholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		return strings.Repeat("x", len(placeholder))
	}))
	return err
}

// PrintVerbatim is Print without the escaping and the conversions that it adds.
func PrintVerbatim(e Expr, context PrintContext) (string, error) {
	l := lowering{PrintContext: context}
	return l.printParts(Parts(Concat(l.lowerVerbatimParts(e)...)), `\`)
}

func (l *lowering) lowerVerbatimParts(e Expr) (parts []Expr) {
	for _, part := range Parts(e) {
		if text, isStatic := StaticText(part); isStatic {
			parts = append(parts, Text(text))
		} else if _, written := part.(Unchecked); written {
			parts = append(parts, part)
		} else {
			parts = append(parts, l.lowerVerbatim(part))
		}
	}
	return parts
}

func (l *lowering) lowerVerbatim(e Expr) Expr {
	switch e := e.(type) {
	case *Ref, Unchecked:
		return l.lowerRaw(e)
	case *Param:
		if IsVariable(e.Key) && !e.Optional {
			return Var(e.Key)
		}
		return l.applyDefault(e, l.buildConfCall(e), l.lowerVerbatim)
	case Template:
		return l.lowerConcat(e, l.lowerVerbatim)
	case *Call:
		return l.lowerCall(e, l.lowerVerbatim)
	case *Index:
		return &Index{l.lowerVerbatim(e.X), l.lowerVerbatim(e.Key)}
	case *Unary:
		return &Unary{e.Op, l.lowerVerbatim(e.X)}
	case *Binary:
		return &Binary{e.Op, l.lowerVerbatim(e.X), l.lowerVerbatim(e.Y)}
	case *Cond:
		return &Cond{l.lowerVerbatim(e.If), l.lowerVerbatim(e.Then), l.lowerVerbatim(e.Else)}
	}
	return e
}
