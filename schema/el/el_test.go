package el

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema"
)

var (
	inAction      = PrintContext{schema.InWorkflow, ElementText, schema.Oozie52}
	inPath        = PrintContext{schema.InWorkflow, Attribute, schema.Oozie52}
	inKill        = PrintContext{schema.InWorkflow, PlainText, schema.Oozie52}
	inCoordinator = PrintContext{schema.InCoordinatorAction, PlainText, schema.Oozie52}
)

func TestParseAndFormatSource(t *testing.T) {
	for written, expected := range map[string]string{
		`a > 1 && !b || c == "x"`:               `a gt 1 and not b or c eq 'x'`,
		`(a + b) * c - (d - e)`:                 `(a + b) * c - (d - e)`,
		`a div 2 mod 3`:                         `a / 2 % 3`,
		`wf:actionData("x").rows`:               `wf:actionData('x')['rows']`,
		`a ? b : (trim(c))`:                     `a ? b : (trim(c))`,
		`a ? 1 : b ? 2 : 3`:                     `a ? 1 : (b ? 2 : 3)`,
		`empty a eq false`:                      `empty a eq false`,
		`coord:current( -1 )`:                   `coord:current(-1)`,
		`- -1`:                                  `-(-1)`,
		`"it's \\ \"q\""`:                       `'it\'s \\ "q"'`,
		`order lt length`:                       `order lt length`,
		`hadoop:counters('a')[RECORDS][MAP_IN]`: `hadoop:counters('a')[RECORDS][MAP_IN]`,
	} {
		tree, err := ParseExpr(written)
		if err != nil {
			t.Errorf("%s: %v", written, err)
		} else if actual := FormatSource(tree); actual != expected {
			t.Errorf("%s printed as %s, expected %s", written, actual, expected)
		}
	}
}

func TestParseAndCheckErrors(t *testing.T) {
	for written, expected := range map[string]string{
		`${coord:current(0)`:              `expected "}", but the text ends`,
		`${'a\nb'}`:                       "backslash",
		`${'open}`:                        "not closed",
		`${a b}`:                          `found 'b', at character 5`,
		`${a.length()}`:                   "method",
		`${c ? a : f(x)}`:                 `expected ":"`,
		`${concat(a, ${b})}`:              "expected a value",
		`${wf:idd()}`:                     "the nearest is wf:id",
		`${wf:id(1)}`:                     "takes 0 argument",
		`${coord:current('x')}`:           "an integer is required",
		`${wf:id()['k']}`:                 "no elements",
		`${1 and true}`:                   "bool is required",
		`${wf:actionData('a') + 1}`:       "this is a map",
		"${" + strings.Repeat("(", 1e6):   "nested more than",
		"${1" + strings.Repeat("+1", 1e6): "nested more than",
	} {
		tree, err := Parse(written)
		if err == nil {
			err = Check(tree)
		}
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40s gave %v, expected %q", written, err, expected)
		}
	}
}

func TestPrintInContext(t *testing.T) {
	text, optional := &Param{Key: "s", ValueType: schema.ELString},
		&Param{Key: "o", ValueType: schema.ELString, Optional: true}
	number := &Param{Key: "n", ValueType: schema.ELNumber}
	must := func(e Expr, err error) Expr {
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	escape := func(inner string) string {
		return `replaceAll(replaceAll(replaceAll(` + inner + `, '\\x26', '&'), '\\x3c', '<'), '\\x3e', '>')`
	}
	for _, test := range []struct {
		tree     Expr
		context  PrintContext
		expected string
	}{
		{Text("${x} #{y} $z {w}"), inAction, "${'$'}{x} ${'#'}{y} $z {w}"},
		{Concat(Text(`C:\`), text), inAction, `C:${'\\'}${s}`},
		{Concat(Text("$"), text), inAction, `${'$'}${s}`},
		{text, inKill, "${wf:conf('s')}"},
		{optional, inAction, "${empty wf:conf('o') ? '' : o}"},
		{optional, inCoordinator, "${coord:conf('o')}"},
		{&Param{Key: "class", ValueType: schema.ELNumber}, inAction, "${wf:conf('class')}"},
		{Fn("wf:errorMessage", Text("a")), inAction, "${" + escape("wf:errorMessage('a')") + "}"},
		{Fn("wf:errorMessage", Text("a")), inPath, "${replaceAll(" + escape("wf:errorMessage('a')") + `, '\\x22', '"')}`},
		{Fn("urlEncode", text), inAction, "${urlEncode(wf:conf('s'))}"},
		{must(Apply(Gt, number, Number("9"))), inAction, "${n + 0 gt 9}"},
		{must(Apply(Eq, optional, Text(""))), inAction, "${empty wf:conf('o')}"},
		{must(Apply(Eq, text, Text("a&b"))), inAction, "${" + escape("wf:conf('s')") + " eq 'a&b'}"},
		{&Cond{Var("c"), Concat(Text("a"), text), Text("b")}, inCoordinator,
			"${c ? 'a' : ''}${c ? s : ''}${c ? '' : 'b'}"},
		{Fn("firstNotNull", Fn("wf:conf", Text("k")), Text("d")), inAction,
			"${" + escape("firstNotNull(wf:conf('k'), 'd')") + "}"},
		{Fn("firstNotNull", Fn("wf:conf", Text("k")), Text("<")), inAction,
			"${firstNotNull(wf:conf('k') eq null ? (null) : (" + escape("wf:conf('k')") + "), '<')}"},
		{must(Apply(Eq, text, Concat(number, Text("<")))), inAction,
			"${" + escape("wf:conf('s')") + " eq concat(n, '<')}"},
		{Fn("urlEncode", Text("a&b")), inAction, `${urlEncode(replaceAll('a&b', '(\\x26)amp;', '$1'))}`},
		{Fn("trim", Text("a<b")), inAction, "which Oozie escapes before"},
		{Fn("trim", text), inCoordinator, "el::trim does not exist in a coordinator's params"},
		{Fn("coord:endOfWeeks", Number("1")), PrintContext{schema.InFrequency, PlainText, schema.Oozie43},
			"in Oozie 4.3"},
		{Var("GB"), inCoordinator, "constant GB does not exist"},
		{optional, PrintContext{schema.InWorkflowSLA, ElementText, schema.Oozie52}, "only params that have a plain name"},
	} {
		actual, err := Print(test.tree, test.context)
		if err != nil && !strings.Contains(err.Error(), test.expected) || err == nil && actual != test.expected {
			t.Errorf("%s printed as %q, %v; expected %s", FormatSource(test.tree), actual, err, test.expected)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fragments := []string{"$", "#", "{", "}", `\`, "'", `"`, "a", " ", "&", "日", "${", "#{"}
	for range 5000 {
		var before, after string
		for range random.IntN(6) {
			before += fragments[random.IntN(len(fragments))]
			after += fragments[random.IntN(len(fragments))]
		}
		printed, err := Print(Concat(Text(before), Fn("wf:id"), Text(after)), inAction)
		if err != nil {
			t.Fatal(err)
		}
		tree, err := Parse(printed)
		isEqual := err == nil && Equal(tree, Concat(Text(before), Fn("wf:id"), Text(after)))
		if !isEqual || strings.Contains(printed, "#{") || strings.Contains(printed, `\${`) {
			t.Fatalf("%q and %q around a call printed as %q, %v", before, after, printed, err)
		}
	}
}

func TestMask(t *testing.T) {
	masked, unmask := Mask(Concat(Text("a \U000F0000 b"), Fn("wf:id"), Text(" c")))
	words := strings.Fields(masked)
	if len(words) != 4 || !Equal(unmask(words[1]), Text("\U000F0000")) ||
		!Equal(unmask(words[2]), Concat(Text("b"), Fn("wf:id"))) {
		t.Errorf("masked as %q", masked)
	}
}

// FuzzParse checks that no input causes a panic, and that printing and reparsing gives an equal tree.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`a ? b : (f(c))`, `wf:actionData('x')["k"] + 1.5e3 ge -2 && not empty y`, `'\\\'' ne "\"" || a.b.c % 2`,
		`-(-x) div (1 - 2)`, `$a`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if tree, err := Parse(written); err == nil {
			_, _ = Print(tree, inAction)
		}
		tree, err := ParseExpr(written)
		if err != nil {
			return
		}
		_ = Check(tree)
		for _, context := range []PrintContext{inAction, inPath, inCoordinator} {
			if printed, err := Print(tree, context); err == nil {
				if _, err := Parse(printed); err != nil && !strings.Contains(err.Error(), "nested") {
					t.Fatalf("%q printed as %q, which does not parse: %v", written, printed, err)
				}
			}
		}
		again, err := ParseExpr(FormatSource(tree))
		if err != nil && !strings.Contains(err.Error(), "nested") || err == nil && !Equal(tree, again) {
			t.Fatalf("%q printed as %q, which parses differently: %v", written, FormatSource(tree), err)
		}
	})
}
