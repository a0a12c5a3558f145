package syntax

import (
	"bytes"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/schema"
)

// literalsPerBreak is the maximum number of adjacent lines or escapes of a template that HCL has to join.
const literalsPerBreak = 200

type frameKind uint8

const (
	inBraces frameKind = iota
	// inBrackets is any code in which a newline does not end an expression.
	inBrackets
	inQuotes
	inHeredoc
	inTemplateFile
)

type frame struct {
	kind      frameKind
	marker    []byte
	operators int
	literals  int
	// directives counts the %{if} and %{for} that are open in a template.
	directives int
}

// A scanner tracks only HCL's nesting, to reject input that would crash the parser: it recurses without a limit,
// and a stack overflow is fatal.
type scanner struct {
	text   []byte
	offset int
	stack  []frame
	// depth is the stack's height plus the open directives; operators is their sum over it.
	depth, operators int
	// itemStart is the offset of the current top-level block, and hasForEach is set once for_each has occurred in it.
	itemStart  int
	hasForEach bool

	// items are the top-level blocks and the lines between them.
	items        []item
	breaks       []int
	errorMessage string
	errorPos     hcl.Pos
}

type item struct {
	end        int
	hasForEach bool
}

func scan(text []byte, outer frameKind) *scanner {
	s := &scanner{text: text, stack: []frame{{kind: outer}}}
	for s.offset < len(text) && s.errorMessage == "" {
		if top := s.top(); top.kind >= inQuotes {
			s.scanTemplate(top)
		} else {
			s.scanCode(top)
		}
	}
	s.checkItemSize()
	return s
}

func (s *scanner) top() *frame { return &s.stack[len(s.stack)-1] }

func (s *scanner) fail(offset int, message string) {
	if s.errorMessage == "" {
		lineStart := bytes.LastIndexByte(s.text[:offset], '\n') + 1
		s.errorMessage = message
		s.errorPos = hcl.Pos{Byte: offset, Line: 1 + bytes.Count(s.text[:offset], []byte("\n")),
			Column: 1 + utf8.RuneCount(s.text[lineStart:offset])}
	}
}

func (s *scanner) checkItemSize() {
	if s.offset-s.itemStart > schema.MaxBlockBytes {
		s.fail(s.itemStart, sizeLimitMessage)
	}
}

func (s *scanner) increaseDepth() {
	s.depth++
	if s.depth > schema.MaxNesting {
		s.fail(s.offset-1, nestingLimitMessage)
	}
}

func (s *scanner) push(f frame) {
	s.stack = append(s.stack, f)
	s.increaseDepth()
}

func (s *scanner) pop() {
	if top := s.top(); len(s.stack) > 1 {
		s.depth -= 1 + top.directives
		s.operators -= top.operators
		s.stack = s.stack[:len(s.stack)-1]
	}
}

func (s *scanner) countOperator(top *frame) {
	top.operators++
	s.operators++
	if s.operators > schema.MaxOperators {
		s.fail(s.offset-1, operatorLimitMessage)
	}
}

func (s *scanner) endExpression(top *frame) {
	s.operators -= top.operators
	top.operators = 0
}

func (s *scanner) hasPrefix(prefix string) bool {
	return len(s.text)-s.offset >= len(prefix) && string(s.text[s.offset:s.offset+len(prefix)]) == prefix
}

// skipTo advances to the next occurrence of stop, or to the end of the text.
func (s *scanner) skipTo(stop string) {
	if i := bytes.Index(s.text[s.offset:], []byte(stop)); i >= 0 {
		s.offset += i
	} else {
		s.offset = len(s.text)
	}
}

func isWordByte(c byte) bool {
	return c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c >= 0x80
}

var (
	heredocOpening   = regexp.MustCompile(`^<-?([\pL_][\pL\pN_-]*)\n`)
	numberLiteral    = regexp.MustCompile(`^([\d.]+)(?:[eE][+-]?(\d+))?`)
	directivePattern = regexp.MustCompile(`^~?\s*(if|for|end)`)
)

func (s *scanner) scanCode(top *frame) {
	c := s.text[s.offset]
	s.offset++
	switch c {
	case ' ', '=':
	case '\n':
		if top.kind == inBraces {
			s.endExpression(top)
			s.endLine()
		}
	case ',':
		s.endExpression(top)
	case '{':
		s.push(frame{kind: inBraces})
	case '[':
		s.countOperator(top)
		s.push(frame{kind: inBrackets})
	case '(':
		s.push(frame{kind: inBrackets})
	case '}', ']', ')':
		s.pop()
	case '"':
		s.push(frame{kind: inQuotes})
	case '#':
		s.skipTo("\n")
	case '/':
		s.scanSlash(top)
	case '<':
		if match := heredocOpening.FindSubmatch(s.text[s.offset:min(len(s.text), s.offset+256)]); match != nil {
			s.offset += len(match[0])
			s.push(frame{kind: inHeredoc, marker: match[1]})
			s.closeHeredoc()
			return
		}
		s.countOperator(top)
	case '+', '-', '*', '%', '!', '?', '>', '&', '|', '.':
		s.countOperator(top)
	default:
		if isWordByte(c) {
			s.scanWord(top, s.offset-1)
		}
	}
}

func (s *scanner) scanSlash(top *frame) {
	switch {
	case s.hasPrefix("/"):
		s.skipTo("\n")
	case s.hasPrefix("*"):
		s.offset++
		s.skipTo("*/")
		s.offset = min(s.offset+2, len(s.text))
	default:
		s.countOperator(top)
	}
}

func (s *scanner) scanWord(top *frame, start int) {
	if c := s.text[start]; c >= '0' && c <= '9' {
		match := numberLiteral.FindSubmatch(s.text[start:min(len(s.text), start+2*schema.MaxDigits)])
		exponent, err := strconv.Atoi("0" + string(match[2]))
		if len(match[1]) > schema.MaxDigits || err != nil || exponent > schema.MaxDigits {
			s.fail(start, digitLimitMessage)
		}
		s.offset = start + len(match[0])
		return
	}
	for s.offset < len(s.text) && (isWordByte(s.text[s.offset]) || s.text[s.offset] == '-') {
		s.offset++
	}
	switch word := s.text[start:s.offset]; {
	case len(s.stack) > 1 && string(word) == "for":
		top.kind = inBrackets
	case len(s.stack) == 2 && string(word) == "for_each":
		s.hasForEach = true
	}
}

// endLine records an offset between top-level blocks at which a new chunk can start.
func (s *scanner) endLine() {
	if len(s.stack) > 1 {
		return
	}
	s.checkItemSize()
	s.items = append(s.items, item{s.offset, s.hasForEach})
	s.itemStart, s.hasForEach = s.offset, false
}

func (s *scanner) scanTemplate(top *frame) {
	c := s.text[s.offset]
	s.offset++
	switch {
	case c == '$' || c == '%':
		s.scanSigil(top, c)
	case top.kind != inQuotes:
		if c == '\n' {
			s.endTemplateLine(top)
		}
	case c == '\\':
		s.offset = min(s.offset+1, len(s.text))
	case c == '"' || c == '\n':
		s.pop()
	}
}

func (s *scanner) scanSigil(top *frame, c byte) {
	switch {
	case s.hasPrefix(string(c) + "{"):
		s.offset += 2
		s.countLiteral(top, s.offset)
	case s.hasPrefix("{"):
		s.offset++
		top.literals = 0
		if c == '%' {
			s.scanDirective(top)
		}
		s.push(frame{kind: inBrackets})
	}
}

func (s *scanner) scanDirective(top *frame) {
	match := directivePattern.FindSubmatch(s.text[s.offset:min(len(s.text), s.offset+256)])
	switch {
	case match == nil:
	case string(match[1]) != "end":
		top.directives++
		s.increaseDepth()
	case top.directives > 0:
		top.directives--
		s.depth--
	}
}

func (s *scanner) endTemplateLine(top *frame) {
	// A break after white space, or after ~}, would change what is stripped.
	if end := s.offset - 1; end > 0 && s.text[end-1] > ' ' && !bytes.ContainsAny(s.text[end-1:end], "}$%") {
		s.countLiteral(top, end)
	}
	if top.kind == inHeredoc {
		s.closeHeredoc()
	}
}

func (s *scanner) countLiteral(top *frame, end int) {
	top.literals++
	if top.literals > literalsPerBreak {
		top.literals = 0
		s.breaks = append(s.breaks, end)
	}
}

// closeHeredoc ends the heredoc if the line at the current offset consists of its marker.
func (s *scanner) closeHeredoc() {
	line, _, _ := bytes.Cut(s.text[s.offset:], []byte("\n"))
	if bytes.Equal(bytes.TrimSpace(line), s.top().marker) {
		s.offset += len(line)
		s.pop()
	}
}
