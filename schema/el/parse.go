package el

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxDepth bounds the height of a parsed tree, and so every recursion over it.
const maxDepth = 2000

var (
	decimalPattern      = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
	numberPrefixPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)
)

// operatorTokens maps each token of a binary operator to the operator. Longer symbols come first.
var operatorTokens = []struct {
	text string
	op   Op
}{
	{"||", Or}, {"or", Or}, {"&&", And}, {"and", And}, {"==", Eq}, {"eq", Eq}, {"!=", Ne}, {"ne", Ne},
	{"<=", Le}, {"le", Le}, {">=", Ge}, {"ge", Ge}, {"<", Lt}, {"lt", Lt}, {">", Gt}, {"gt", Gt},
	{"+", Add}, {"-", Subtract}, {"*", Multiply}, {"/", Divide}, {"div", Divide}, {"%", Modulo}, {"mod", Modulo},
}

// SyntaxError is an error in an expression's text.
type SyntaxError struct {
	// Offset counts bytes from the start of the text.
	Offset  int
	Message string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s, at character %d", e.Message, e.Offset+1)
}

// Parse parses a document's text, which may contain ${...} expressions.
func Parse(text string) (Expr, error) {
	p := &parser{source: text}
	var parts []Expr
	for p.err == nil {
		before, _, found := strings.Cut(text[p.offset:], "${")
		if before != "" {
			parts = append(parts, Text(before))
		}
		if !found {
			break
		}
		p.offset += len(before) + 2
		parts = append(parts, p.parseExpression())
		p.expect("}")
	}
	if p.err != nil {
		return nil, p.err
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return Concat(parts...), nil
}

// ParseExpr parses one expression without its braces.
func ParseExpr(text string) (Expr, error) {
	p := &parser{source: text}
	e := p.parseExpression()
	p.skipSpace()
	if p.offset < len(text) {
		p.failUnexpected("the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return e, nil
}

// A parser stops at its first error: it skips to the end, where every rule fails immediately.
type parser struct {
	source string
	offset int
	depth  int
	err    error
}

func (p *parser) fail(format string, args ...any) Expr {
	if p.err == nil {
		p.err = &SyntaxError{p.offset, fmt.Sprintf(format, args...)}
	}
	p.offset = len(p.source)
	return Null{}
}

func (p *parser) failUnexpected(expected string) Expr {
	if p.offset >= len(p.source) {
		return p.fail("expected %s, but the text ends", expected)
	}
	r, _ := utf8.DecodeRuneInString(p.source[p.offset:])
	return p.fail("expected %s, but found %q", expected, r)
}

func (p *parser) skipSpace() {
	for p.offset < len(p.source) && strings.IndexByte(" \t\r\n", p.source[p.offset]) >= 0 {
		p.offset++
	}
}

// peekWord returns the next identifier, or "", without consuming it.
func (p *parser) peekWord() string {
	p.skipSpace()
	rest := p.source[p.offset:]
	for i, r := range rest {
		if r != '_' && r != '$' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return rest[:i]
		}
	}
	return rest
}

func (p *parser) readWord() string {
	word := p.peekWord()
	p.offset += len(word)
	return word
}

func (p *parser) accept(token string) bool {
	p.skipSpace()
	if !strings.HasPrefix(p.source[p.offset:], token) {
		return false
	}
	if word := p.peekWord(); word != token && word != "" {
		return false
	}
	p.offset += len(token)
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.failUnexpected(fmt.Sprintf("%q", token))
	}
}

func (p *parser) incrementDepth() {
	p.depth++
	if p.depth > maxDepth {
		p.fail("the expression is nested more than %d deep", maxDepth)
	}
}

func (p *parser) restoreDepth(depth int) { p.depth = depth }

func (p *parser) parseExpression() Expr {
	defer p.restoreDepth(p.depth)
	p.incrementDepth()
	test := p.parseBinary(precedenceOr)
	if !p.accept("?") {
		return test
	}
	then := p.parseExpression()
	p.expect(":")
	return &Cond{test, then, p.parseExpression()}
}

func (p *parser) parseBinary(level int) Expr {
	if level == precedenceUnary {
		return p.parseUnary()
	}
	defer p.restoreDepth(p.depth)
	x := p.parseBinary(level + 1)
	for op, found := p.acceptOperator(level); found; op, found = p.acceptOperator(level) {
		p.incrementDepth()
		x = &Binary{op, x, p.parseBinary(level + 1)}
	}
	return x
}

func (p *parser) acceptOperator(level int) (Op, bool) {
	p.skipSpace()
	if p.offset == len(p.source) {
		return "", false
	}
	for _, token := range operatorTokens {
		if token.text[0] == p.source[p.offset] && precedence[token.op] == level && p.accept(token.text) {
			return token.op, true
		}
	}
	return "", false
}

func (p *parser) parseUnary() Expr {
	defer p.restoreDepth(p.depth)
	p.incrementDepth()
	switch {
	case p.accept("-"):
		x := p.parseUnary()
		if n, ok := x.(Number); ok && n[0] != '-' {
			return "-" + n
		}
		return &Unary{Negate, x}
	case p.accept("!") || p.accept("not"):
		return &Unary{Not, p.parseUnary()}
	case p.accept("empty"):
		return &Unary{Empty, p.parseUnary()}
	}
	for x := p.parsePrimary(); ; p.incrementDepth() {
		switch {
		case p.accept("["):
			x = &Index{x, p.parseExpression()}
			p.expect("]")
		case p.accept("."):
			name := p.readWord()
			if name == "" {
				return p.failUnexpected("a name")
			}
			if p.accept("(") {
				return p.fail("only some versions of Oozie can call a method such as %s()", name)
			}
			x = &Index{x, Text(name)}
		default:
			return x
		}
	}
}

func (p *parser) parsePrimary() Expr {
	if p.accept("(") {
		x := p.parseExpression()
		p.expect(")")
		return x
	}
	rest := p.source[p.offset:]
	if strings.HasPrefix(rest, "'") || strings.HasPrefix(rest, `"`) {
		return p.parseString(rest[0])
	}
	if digits := numberPrefixPattern.FindString(rest); digits != "" {
		p.offset += len(digits)
		return Number(digits)
	}
	name := p.readWord()
	switch {
	case name == "" || name == "$" && p.accept("{"):
		p.offset -= len(name)
		return p.failUnexpected("a value")
	case name == "true" || name == "false":
		return Bool(name == "true")
	case name == "null":
		return Null{}
	case operatorWords[name]:
		return p.fail("expected a value, but found the operator %s", name)
	}
	afterName := p.offset
	if p.accept(":") {
		if local := p.readWord(); local != "" && p.accept("(") {
			return p.parseArguments(name + ":" + local)
		}
		p.offset = afterName
	}
	if p.accept("(") {
		return p.parseArguments(name)
	}
	return Var(name)
}

func (p *parser) parseArguments(name string) Expr {
	call := &Call{Name: name}
	if p.accept(")") {
		return call
	}
	for more := true; more; more = p.accept(",") {
		call.Args = append(call.Args, p.parseExpression())
	}
	p.expect(")")
	return call
}

func (p *parser) parseString(quote byte) Expr {
	var text []byte
	for p.offset++; p.offset < len(p.source); p.offset++ {
		c := p.source[p.offset]
		if c == quote {
			p.offset++
			return Text(text)
		}
		if c == '\\' {
			p.offset++
			if p.offset == len(p.source) || strings.IndexByte(`\'"`, p.source[p.offset]) < 0 {
				return p.fail(`a backslash in a string must be written \\`)
			}
			c = p.source[p.offset]
		}
		text = append(text, c)
	}
	return p.fail("a string is not closed")
}
