package printable

import "testing"

func TestSanitizersReplaceUnsafeCharacters(t *testing.T) {
	const input = "a\x1b[2J\u009b\u202e\uffff\xff \té\r\nb\u2028"
	for name, test := range map[string]struct{ actual, expected string }{
		"Sanitize":       {Sanitize(input), "a\ufffd[2J\ufffd\ufffd\ufffd\ufffd \té\ufffd\nb\ufffd"},
		"OneLine":        {OneLine(input), "a\ufffd[2J\ufffd\ufffd\ufffd\ufffd é b"},
		"MarkLineBreaks": {MarkLineBreaks(input), "a\ufffd[2J\ufffd\ufffd\ufffd\ufffd  é\ufffd↵b\ufffd"},
	} {
		if test.actual != test.expected {
			t.Errorf("%s returned %q, expected %q", name, test.actual, test.expected)
		}
	}
}
