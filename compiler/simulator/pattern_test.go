package simulator

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func replaceAll(text, source, replacement string) (string, error) {
	pattern, err := (&patternCache{}).compile(source)
	if err != nil {
		return "", err
	}
	return pattern.replaceAll(text, replacement)
}

func TestPatternsHaveJavasSemantics(t *testing.T) {
	for _, test := range []struct{ text, pattern, replacement, expected string }{
		{"é1_", `\w`, "x", "éxx"}, {"a\rb", `.`, "x", "x\rx"}, {"a\rb", `(?s).`, "x", "xxx"}, {"a\r\n", `$`, "|", "a|\r\n|"},
		{"a\r\nb\n", `(?m)^`, "|", "|a\r\n|b\n"}, {"aaa", `a*+a`, "x", "aaa"}, {"a.bb", `\Q.b\E+`, "x", "ax"},
		{"abcd", `[a-d&&[^bc]]`, "x", "xbcx"}, {"a-\n", `[^\w-]`, "x", "a-x"}, {"ab", `(?<first>a)(b)`, `$2${first}$11`, "baa1"},
		{"baac", `a*`, "-", "-b--c-"}, {"😀é", `\x{1F600}|\u00e9`, `\$`, "$$"},
	} {
		if actual, err := replaceAll(test.text, test.pattern, test.replacement); actual != test.expected || err != nil {
			t.Errorf("%+v: got %q, %v", test, actual, err)
		}
	}
}

func TestInvalidAndUnsupportedPatternsDiffer(t *testing.T) {
	for source, isUnsupported := range map[string]bool{
		`(a`: false, `a)`: false, `[a`: false, `a\`: false, `{`: false, `\y`: false, `*`: false,
		`\p{InGreek}`: true, `(?x) a`: true, `[^a[b]]`: true,
	} {
		_, err := replaceAll("a", source, "")
		if _, found := errors.AsType[*UnsupportedError](err); err == nil || found != isUnsupported {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

// TestRandomPatternsMatchLikeGo uses the syntax whose meaning Java and Go share. No pattern may panic.
func TestRandomPatternsMatchLikeGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 16))
	generateText := func(tokens ...string) string {
		var text strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteString(tokens[random.IntN(len(tokens))])
		}
		return text.String()
	}
	for range 1000 {
		source := generateText("a", "b+", "a*?b", `\d`, `\W`, "[a-b1]", `[^\sa]`, "(a|1)", "(?:ab){1,2}", ".", `\.`, "é")
		text := generateText("a", "b", "ab", "1", " ", ".", "é")
		expected := regexp.MustCompile(source).ReplaceAllString(text, "<${0}>")
		if actual, err := replaceAll(text, source, "<$0>"); actual != expected || err != nil {
			t.Fatalf("%q in %q: got %q, %v, expected %q", source, text, actual, err, expected)
		}
		_, _ = replaceAll(text, generateText(strings.Split(`[ ] ( ) \ ^ - && ? + * { } \Q \E \p i : a`, " ")...),
			generateText("$", "{", "}", "1", `\`))
	}
}
