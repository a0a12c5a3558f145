package el

import (
	"fmt"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
)

// EscapingMode is the form in which Oozie passes text to its evaluator.
type EscapingMode uint8

// The escaping modes. Oozie evaluates an action, a decision, an SLA and a bundle as
// serialized XML, and parses the result; everything else as plain text.
const (
	PlainText EscapingMode = iota
	ElementText
	Attribute
)

// PrintContext describes where in a document an expression is printed.
type PrintContext struct {
	Context  schema.ELContext
	Escaping EscapingMode
	Version  schema.Version
}

func (p PrintContext) hasFunction(function string) bool {
	return schema.LookupELFunction(function).AvailableIn(p.Context, p.Version)
}

// Print returns the content of an element or attribute that evaluates to e's value in context.
// The error explains why Oozie cannot evaluate e there.
func Print(e Expr, context PrintContext) (string, error) {
	if text, ok := e.(Text); ok && !strings.Contains(string(text), "{") {
		return string(text), nil
	}
	l := lowering{PrintContext: context}
	return l.printParts(l.lowerParts(e, nil), escapeCharacters)
}

// escapeCharacters are the characters that change the meaning of a following ${ in one of the engines.
const escapeCharacters = `\$#`

// printParts prints parts. Characters in guarded are quoted where they directly precede an expression.
func (l *lowering) printParts(parts []Expr, guarded string) (string, error) {
	if l.err != nil {
		return "", l.err
	}
	var out strings.Builder
	for i, part := range parts {
		if text, ok := part.(Text); ok {
			if i == len(parts)-1 {
				guarded = ""
			}
			writeText(&out, string(text), guarded)
			continue
		}
		if written, ok := part.(Unchecked); ok {
			out.WriteString(string(written))
			continue
		}
		out.WriteString("${")
		writeExpr(&out, part, precedenceCond)
		out.WriteByte('}')
	}
	return out.String(), nil
}

// FormatSource returns e without braces or conversions, for messages.
func FormatSource(e Expr) string {
	var out strings.Builder
	writeExpr(&out, e, precedenceCond)
	return out.String()
}

// Display formats e as a template: static text unchanged, and the FormatSource of each other part in ${ }.
func Display(e Expr) string {
	var shown strings.Builder
	for _, part := range Parts(e) {
		if text, isStatic := StaticText(part); isStatic {
			shown.WriteString(text)
		} else {
			shown.WriteString("${" + FormatSource(part) + "}")
		}
	}
	return shown.String()
}

// writeText writes text so that neither engine finds an expression or an escape in it.
func writeText(out *strings.Builder, text, guarded string) {
	for text != "" {
		chunk, rest, opens := cutDelimiter(text)
		plain := strings.TrimRight(chunk, guarded)
		if opens {
			plain = strings.TrimRight(chunk, escapeCharacters)
		}
		out.WriteString(plain)
		if special := chunk[len(plain):]; special != "" {
			out.WriteString("${")
			writeExpr(out, Text(special), precedenceCond)
			out.WriteByte('}')
		}
		text = rest
	}
}

// cutDelimiter cuts text between the two characters of its first ${ or #{.
func cutDelimiter(text string) (before, after string, found bool) {
	for i := 1; i < len(text); i++ {
		if text[i] == '{' && (text[i-1] == '$' || text[i-1] == '#') {
			return text[:i], text[i:], true
		}
	}
	return text, "", false
}

var stringEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func getPrecedence(e Expr) int {
	switch e := e.(type) {
	case *Cond:
		return precedenceCond
	case *Binary:
		return precedence[e.Op]
	case *Unary:
		return precedenceUnary
	case Number:
		if e[0] == '-' {
			return precedenceUnary
		}
	}
	return precedencePrimary
}

// writeExpr prints e, in parentheses if its precedence is lower than minPrecedence.
func writeExpr(out *strings.Builder, e Expr, minPrecedence int) {
	if getPrecedence(e) < minPrecedence {
		out.WriteByte('(')
		defer out.WriteByte(')')
	}
	switch e := e.(type) {
	case Text, Literal:
		text, _ := StaticText(e)
		out.WriteString("'" + stringEscaper.Replace(text) + "'")
	case Number, Bool:
		text, _ := StaticText(e)
		out.WriteString(text)
	case Null:
		out.WriteString("null")
	case Var:
		out.WriteString(string(e))
	case Unchecked:
		out.WriteString(string(e))
	case *Param:
		out.WriteString(e.Key)
	case *Ref:
		out.WriteString(e.Referent.Describe())
	case Template:
		writeExpr(out, &Call{"concat", e}, minPrecedence)
	case *Call:
		out.WriteString(e.Name + "(")
		for i, arg := range e.Args {
			if i > 0 {
				out.WriteString(", ")
			}
			writeExpr(out, arg, precedenceCond)
		}
		out.WriteByte(')')
	case *Index:
		writeExpr(out, e.X, precedencePrimary)
		out.WriteByte('[')
		writeExpr(out, e.Key, precedenceCond)
		out.WriteByte(']')
	case *Unary:
		out.WriteString(string(e.Op))
		if e.Op != Negate {
			out.WriteByte(' ')
		}
		writeExpr(out, e.X, precedencePrimary)
	case *Binary:
		writeExpr(out, e.X, precedence[e.Op])
		fmt.Fprintf(out, " %s ", e.Op)
		writeExpr(out, e.Y, precedence[e.Op]+1)
	case *Cond:
		writeExpr(out, e.If, precedenceOr)
		out.WriteString(" ? ")
		writeBranch(out, e.Then)
		out.WriteString(" : ")
		writeBranch(out, e.Else)
	}
}

// writeBranch avoids `a : f(x)`, which both engines parse as a call of a:f.
func writeBranch(out *strings.Builder, e Expr) {
	switch e.(type) {
	case Text, Literal, Number, Var:
		writeExpr(out, e, precedenceCond)
	default:
		writeExpr(out, e, precedencePrimary+1)
	}
}
