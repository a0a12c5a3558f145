package jobconf

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func redactStream(t *testing.T, name, text string) string {
	t.Helper()
	var redactor Redactor
	redactor.AddValues("first\nsecond")
	var output strings.Builder
	if err := redactor.RedactStream(&output, name, strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	return output.String()
}

func TestRedactStreamSelectsRulesByFileType(t *testing.T) {
	for _, test := range []struct{ name, text, expected string }{
		{"part-r-00000", "", ""},
		{"part-r-00000", "password\t3\r\ntoken\t1", "password\t3\r\ntoken\t1"},
		{"part-r-00000", "a first%0Asecond\npassword=x\n", "a (sensitive)\npassword=(sensitive)\n"},
		{"db.properties", "password x\n", "password (sensitive)\n"},
		{"part-0.gz", "\x1f\x00 pw=\xff first\nsecond", "\x1f\x00 pw=\xff (sensitive)"},
	} {
		if actual := redactStream(t, test.name, test.text); actual != test.expected {
			t.Errorf("%s with %q: got %q, expected %q", test.name, test.text, actual, test.expected)
		}
	}
}

func TestRedactStreamFindsSecretsAcrossChunks(t *testing.T) {
	const secrets, redacted = "first\nsecond\npassword=hunter2\n", "(sensitive)\npassword=(sensitive)\n"
	suffix := strings.Repeat("\n", 2*streamOverlapBytes)
	for _, boundary := range []int{streamChunkBytes - streamOverlapBytes, streamChunkBytes} {
		for _, offset := range []int{0, 3, 17, 22, 25} {
			prefix := strings.Repeat("\n", boundary-offset)
			if actual := redactStream(t, "part", prefix+secrets+suffix); actual != prefix+redacted+suffix {
				t.Errorf("%d bytes before %d: got %q", offset, boundary, strings.TrimSpace(actual))
			}
		}
	}
}

func TestRedactStreamMasksASecretLongerThanAChunk(t *testing.T) {
	actual := redactStream(t, "part", "password="+strings.Repeat("x", streamChunkBytes+1)+"\nend")
	if actual != "password=(sensitive)\nend" {
		t.Errorf("got %.80q", actual)
	}
}

func TestRedactStreamWritesNoPartialSecretAfterAReadError(t *testing.T) {
	var output strings.Builder
	src := io.MultiReader(strings.NewReader("https://user:hunt"), iotest.ErrReader(io.ErrUnexpectedEOF))
	err := new(Redactor).RedactStream(&output, "part", src)
	if !errors.Is(err, io.ErrUnexpectedEOF) || output.Len() > 0 {
		t.Errorf("got %q and %v", output.String(), err)
	}
}
