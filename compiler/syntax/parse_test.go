package syntax

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/howdah-hcl/howdah/compiler/source"
)

func TestClean(t *testing.T) {
	for saved, expected := range map[string]string{
		"\ufeffa = 1\r\nb = 2":  "a = 1\nb = 2",
		"\xff\xfea\x00 \x00":    "UTF-16",
		"\xfe\xff\x00a\x00 ":    "UTF-16",
		"a = 1\nb = \"\xe9\"\n": "line 2 is not UTF-8",
		"a = 1\rb = 2\r":        "lone CR",
	} {
		got, err := source.NormalizeText([]byte(saved))
		if err != nil && !strings.Contains(err.Error(), expected) || err == nil && string(got) != expected {
			t.Errorf("%q gave %q, %v; expected %q", saved, got, err, expected)
		}
	}
}

func TestLimits(t *testing.T) {
	const many = 200_000
	for name, test := range map[string]struct{ source, expected string }{
		"parentheses":  {strings.Repeat("(", many) + "1" + strings.Repeat(")", many), nestingLimitMessage},
		"unclosed":     {strings.Repeat("[", many), nestingLimitMessage},
		"templates":    {strings.Repeat(`"${`, many), nestingLimitMessage},
		"directives":   {`"` + strings.Repeat("%{if true}", many) + `"`, nestingLimitMessage},
		"in a heredoc": {"<<E\n${" + strings.Repeat("(", many) + "}\nE", nestingLimitMessage},
		"sum":          {"1" + strings.Repeat("+1", many), operatorLimitMessage},
		"negations":    {strings.Repeat("!", many) + "true", operatorLimitMessage},
		"over lines":   {"{ for x in [] : x =>" + strings.Repeat("!\n", many) + "true }", operatorLimitMessage},
		"conditionals": {strings.Repeat("true ? 1 : ", many) + "1", operatorLimitMessage},
		"exponent":     {`"x${1e9999999}"`, digitLimitMessage},
		"small":        {"1e-99999", digitLimitMessage},
		"digits":       {strings.Repeat("9", many), digitLimitMessage},
		"long":         {`"` + strings.Repeat("a", 5<<20) + `"`, sizeLimitMessage},
	} {
		_, diagnostics := (&Sources{}).ParseFile("big.hcl", []byte("\na = "+test.source))
		if len(diagnostics) != 1 || diagnostics[0].Detail != test.expected || diagnostics[0].Subject.Start.Line < 2 {
			t.Errorf("%s: got %v", name, diagnostics)
		}
	}
}

// Parsing in chunks, and with breaks in long templates, returns the same values and lines as HCL's own parser.
func TestAgreesWithOneParse(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	lines := []string{"plain (((", "  indented }", "", "   ", `a "quote`, "$${escape} %%{too}", "${1 + 1}", "${~ 2 ~}",
		"# no comment", "/* nor this", "cost $", `back\`, "EOTX"}
	var source strings.Builder
	for i := range 600 {
		switch random.IntN(5) {
		case 0:
			fmt.Fprintf(&source, "# ( [ \" <<EOT\n/* {\n */ a%d = \"\\\" ( ${\"}\"} $${ \" // {\n", i)
		case 1:
			fmt.Fprintf(&source, "a%d = {\n  b = [1e5,\n2 < 3]\n  c-1e999 = 4 / 2\n}\n", i)
		case 2:
			fmt.Fprintf(&source, "a%d = \"%s\"\n", i, strings.Repeat("$${x}", random.IntN(30)*random.IntN(20)))
		default:
			fmt.Fprintf(&source, "a%d = <<%sEOT\n", i, []string{"", "-"}[random.IntN(2)])
			usable := lines[:[]int{6, len(lines)}[random.IntN(2)]]
			for range random.IntN(8) * random.IntN(8) * random.IntN(12) {
				source.WriteString("  " + usable[random.IntN(len(usable))] + "\n")
			}
			source.WriteString("  EOT\n")
		}
	}
	text := []byte(source.String())
	if found := scan(text, inBraces); len(splitChunks("", []byte(source.String()), found.items, false)) < 5 ||
		len(found.breaks) < 5 {
		t.Fatalf("the sample has %d chunks and %d breaks",
			len(splitChunks("", []byte(source.String()), found.items, false)), len(found.breaks))
	}
	file, diagnostics := hclsyntax.ParseConfig(text, "f.hcl", hcl.InitialPos)
	sources := &Sources{}
	body, more := sources.ParseFile("f.hcl", text)
	diagnostics = append(diagnostics, more...)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	for name, expected := range file.Body.(*hclsyntax.Body).Attributes {
		got := body.Attributes[name]
		expectedValue, _ := expected.Expr.Value(nil)
		gotValue, _ := got.Expr.Value(nil)
		if !gotValue.RawEquals(expectedValue) || got.NameRange.Start.Line != expected.NameRange.Start.Line ||
			string(got.NameRange.SliceBytes(sources.Text("f.hcl"))) != name {
			t.Fatalf("%s at %v is %#v, expected %#v at %v", name, got.NameRange, gotValue, expectedValue,
				expected.NameRange)
		}
	}
}
