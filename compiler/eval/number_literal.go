package eval

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
)

// lossyLiteral is a number literal whose value prints differently from its spelling, such as 3.10 or 0100.
// It is valid as an operand, and an error once it is converted to a string.
type lossyLiteral struct {
	spelling, printed string
	source            hcl.Range
	// variable names the variable of type number that was given the spelling as a string, or is empty.
	variable string
}

// lossyLiterals maps the numbers of one compilation to the lossy literals that they came from. cty compares numbers
// as map keys by address, so the result of arithmetic is never found, even if it is equal.
type lossyLiterals struct {
	byValue sync.Map
	found   atomic.Bool
}

func (l *lossyLiterals) record(number cty.Value, literal lossyLiteral) {
	literal.printed = number.AsBigFloat().Text('f', -1)
	if literal.printed != literal.spelling {
		l.byValue.Store(number, &literal)
		l.found.Store(true)
	}
}

// lookup returns the literal that a number came from, or one that a run-time conditional may select, or nil.
func (l *lossyLiterals) lookup(value cty.Value) *lossyLiteral {
	if r, ok := unwrapCapsule[runTime](value); ok {
		return r.literal
	}
	if !l.found.Load() || value.Type() != cty.Number {
		return nil
	}
	record, _ := l.byValue.Load(value)
	literal, _ := record.(*lossyLiteral)
	return literal
}

func mayBeLossy(spelling []byte) bool {
	spelling = bytes.TrimLeft(spelling, "+-")
	return len(spelling) > 1 && (spelling[0] == '0' && spelling[1] != '.' ||
		bytes.ContainsAny(spelling, "eE") || bytes.Contains(spelling, []byte(".")) && spelling[len(spelling)-1] == '0')
}

func (ev *evaluator) readSource(source hcl.Range) []byte {
	sources := ev.scope.Sources
	if sources == nil {
		sources = ev.scope.Files.Sources
	}
	return source.SliceBytes(sources.Text(source.Filename))
}

func (ev *evaluator) evaluateLiteral(e *hclsyntax.LiteralValueExpr) cty.Value {
	if e.Val.Type() == cty.Number {
		if spelling := ev.readSource(e.SrcRange); mayBeLossy(spelling) {
			ev.scope.Files.lossyLiterals.record(e.Val, lossyLiteral{spelling: string(spelling), source: e.SrcRange})
		}
	}
	return e.Val
}

// documentToken matches a quoted string, or a bare word of JSON or YAML.
var documentToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^'\n]*'|[\w.+-]+`)

// RecordNumbers records the lossy number literals of a JSON or YAML document. decoded is the document's value,
// decode parses one literal, and source is where an error is reported.
func (s *Scope) RecordNumbers(document string, decoded cty.Value, decode func(string) cty.Value, source hcl.Range) {
	spellings := map[string]string{}
	for _, token := range documentToken.FindAllString(document, -1) {
		if len(token) > schema.MaxDigits || token[0] > '9' || token[0] < '+' || !mayBeLossy([]byte(token)) {
			continue
		}
		if number := decode(token); number.Type() == cty.Number && CheckLimits(number) == nil {
			spellings[number.AsBigFloat().Text('g', 15)] = token
		}
	}
	if len(spellings) == 0 || CheckLimits(decoded) != nil {
		return
	}
	visitLeaves(decoded, func(leaf cty.Value) {
		if leaf.Type() != cty.Number {
			return
		}
		if spelling, found := spellings[leaf.AsBigFloat().Text('g', 15)]; found {
			s.Files.lossyLiterals.record(leaf, lossyLiteral{spelling: spelling, source: source})
		}
	})
}

// RecordParsedNumber records a lossy spelling if the type of a variable has converted input, a string, to a number.
func (s *Scope) RecordParsedNumber(variable string, input, converted cty.Value, source hcl.Range) {
	if isString(input) && converted.Type() == cty.Number && mayBeLossy([]byte(input.AsString())) {
		s.Files.lossyLiterals.record(converted,
			lossyLiteral{spelling: input.AsString(), source: source, variable: variable})
	}
}

// withNumberRecords returns f, which decodes a document, with the document's lossy number literals recorded.
func withNumberRecords(f builtin, decode func(string) cty.Value) builtin {
	run := f.run
	f.run = func(c *invocation) (cty.Value, error) {
		decoded, err := run(c)
		if err == nil {
			c.scope.RecordNumbers(c.stringArg(0), decoded, decode, c.at)
		}
		return decoded, err
	}
	return f
}

// ParseNumber returns the number that text spells, or an unknown value.
func ParseNumber(text string) cty.Value {
	number, err := cty.ParseNumberVal(text)
	if err != nil {
		return cty.DynamicVal
	}
	return number
}

// checkPrinted reports an error if value, which is about to be printed, came from a lossy literal.
func (ev *evaluator) checkPrinted(value cty.Value) {
	if literal := ev.scope.Files.lossyLiterals.lookup(value); literal != nil {
		ev.reportLossyLiteral(literal)
	}
}

func (ev *evaluator) reportLossyLiteral(literal *lossyLiteral) {
	// The text of an input that may contain a sensitive value is not kept.
	if ev.scope.Files.Sources.Text(literal.source.Filename) == nil {
		ev.reportStaticError(literal.source, diag.WrongType,
			"This number is used as text, and would lose its leading or trailing zeros or its exponent; put it in "+
				"quotes.")
		return
	}
	if literal.variable != "" {
		ev.reportStaticError(literal.source, diag.WrongType,
			"var.%s is used as text, and as a number, %s would reach the job as %s; declare it with type = string, "+
				"or write %[3]s.",
			literal.variable, literal.spelling, literal.printed)
		return
	}
	ev.reportStaticError(literal.source, diag.WrongType,
		"This is used as text, and as a number, %s would reach the job as %s; put it in quotes, or write %[2]s.",
		literal.spelling, literal.printed)
}

// checkConversion reports the lossy literals in before that have become strings in after.
func (ev *evaluator) checkConversion(before, after cty.Value) {
	literals := &ev.scope.Files.lossyLiterals
	if !literals.found.Load() {
		return
	}
	missing := map[*lossyLiteral]bool{}
	visitLeaves(before, func(leaf cty.Value) {
		if literal := literals.lookup(leaf); literal != nil {
			missing[literal] = true
		}
	})
	if len(missing) == 0 {
		return
	}
	texts, hasRunTimeText := map[string]bool{}, false
	visitLeaves(after, func(leaf cty.Value) {
		if r, ok := unwrapCapsule[runTime](leaf); ok && r.expr.Type() == schema.ELString {
			hasRunTimeText = true
		} else if isString(leaf) {
			texts[leaf.AsString()] = true
		} else {
			delete(missing, literals.lookup(leaf))
		}
	})
	for literal := range missing {
		if hasRunTimeText || texts[literal.printed] {
			ev.reportLossyLiteral(literal)
		}
	}
}

// convert is Convert, with an error for each lossy literal that becomes a string.
func (ev *evaluator) convert(value cty.Value, targetType cty.Type) (cty.Value, error) {
	converted, err := Convert(value, targetType)
	if err == nil && targetType != cty.DynamicPseudoType && targetType != cty.Number {
		ev.checkConversion(value, converted)
	}
	return converted, err
}

// toNumber implements tonumber. The copy has no literal, since the author has asked for the number.
func toNumber(c *invocation) (cty.Value, error) {
	if number := c.args[0]; number.Type() == cty.Number && !number.IsNull() {
		return cty.NumberVal(number.AsBigFloat()), nil
	}
	return c.args[0], nil
}

// propagateLiteral passes the lossy literal among the operands of a run-time expression on to its result, or
// reports it if the result is a string.
func (ev *evaluator) propagateLiteral(result cty.Value, operands []cty.Value) cty.Value {
	literals := &ev.scope.Files.lossyLiterals
	r, isRunTime := unwrapCapsule[runTime](result)
	i := slices.IndexFunc(operands, func(operand cty.Value) bool { return literals.lookup(operand) != nil })
	if i < 0 || !isRunTime {
		return result
	}
	if !r.expr.Type().Numeric() {
		ev.checkPrinted(operands[i])
		return result
	}
	recorded := *r
	recorded.literal = literals.lookup(operands[i])
	return cty.CapsuleVal(runTimeType, &recorded)
}

// unquotedDate matches a date, or a year and a month. fmt puts spaces around operators, so a date with spaces matches
// too if its fields have two digits: 2048 / 2 / 4 and 2000 - 10 remain arithmetic.
var unquotedDate = func() *regexp.Regexp {
	const year, month, day = `(?:19|20)\d\d`, `(?:0[1-9]|1[0-2])`, `(?:0[1-9]|[12]\d|3[01])`
	const separator = ` *[-/] *`
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		year + separator + month + separator + day,
		day + separator + day + separator + year,
		year + `-\d\d?-\d\d?`,
		`\d\d?[-/]\d\d?[-/]` + year,
		year + separator + `0[1-9]`,
		year + `-` + month,
	}, "|") + `)$`)
}()

// checkNotDate reports an error if a subtraction or division of number literals spells a date.
func (ev *evaluator) checkNotDate(e *hclsyntax.BinaryOpExpr) bool {
	const longestDate = len("2027 - 01 - 31")
	_, endsInLiteral := e.RHS.(*hclsyntax.LiteralValueExpr)
	if e.Op != hclsyntax.OpSubtract && e.Op != hclsyntax.OpDivide || !endsInLiteral {
		return true
	}
	spelling := ev.readSource(e.SrcRange)
	if len(spelling) > longestDate || !unquotedDate.Match(spelling) {
		return true
	}
	ev.reportStaticError(e.SrcRange, diag.WrongType, "This date is parsed as arithmetic on numbers; put it in quotes.")
	return false
}
