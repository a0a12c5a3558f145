package jobs

import (
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/targets/yarn"
)

func TestProgramOutputIsExtractedFromTheLaunchersLog(t *testing.T) {
	const (
		preamble = "PASSWORD=x\nArguments         :\n\n>>> Invoking Main class now >>>\n\n"
		java     = preamble + "Java action arguments         :\n             a\n\n"
		trace    = "java.io.IOException: two\nlines\n\tat Main.main(Main.java:1)\n"
		wrapper  = "java.lang.reflect.InvocationTargetException\n\tat sun.reflect.X(X)\n"
	)
	for name, test := range map[string]struct {
		actionType        string
		log               yarn.Log
		stdout, exception string
	}{
		"not started": {"java", yarn.Log{Text: preamble}, "", ""},
		"running":     {"java", yarn.Log{Text: java + "\none\n"}, "\none\n", ""},
		"returned": {"java", yarn.Log{Text: java + wrapper + "\n<<< Invocation of Main class completed <<<\nStopping AM\n"},
			wrapper, ""},
		"threw": {"java", yarn.Log{Text: java + "one" + wrapper + "Failing Oozie Launcher, two\nlines\n" + trace +
			"Oozie Launcher, uploading action data\n"}, "one", trace},
		"threw in Oozie 4": {"java", yarn.Log{Text: preamble + "Arguments         :\n\none\n\n" +
			"<<< Invocation of Main class completed <<<\n\nFailing Oozie Launcher, Main class [X], two\n" + trace +
			"\nOozie Launcher failed, finishing\n"}, "one\n", trace},
		"exited": {"java", yarn.Log{Text: java + "one\n" + wrapper + "Intercepting System.exit(2)\nFailing Oozie Launcher, " +
			"exit code [2]\nOozie Launcher, uploading\n"}, "one\n", ""},
		"truncated": {"pig", yarn.Log{Text: "one\n\n<<< Invocation of Pig command completed <<<\n", IsTruncated: true},
			"one\n", ""},
		"shell": {"shell", yarn.Log{Text: preamble + "Stdoutput one\nStdoutput \nExit code of the Shell command 0\n"},
			"one\n\n", ""},
	} {
		stdout, exception := extractStdout(test.actionType, test.log), extractException(test.log)
		if stdout != test.stdout || exception != test.exception {
			t.Errorf("%s: got %q and %q, expected %q and %q", name, stdout, exception, test.stdout, test.exception)
		}
	}
}

func TestExcerptHasTheLastRelevantLines(t *testing.T) {
	text := strings.Repeat("early\n", 20) + "java.io.IOException: full\n\tat A.a(A.java:1)\n\tat B.b(B.java:2)\n" +
		"Caused by: X\n\t... 2 more\n\n27/01/09 10:00:00 INFO Client: stopping\n" + strings.Repeat("é", 301)
	expected := strings.Repeat("early|", 6) + "java.io.IOException: full|\tat A.a(A.java:1)|Caused by: X|" +
		strings.Repeat("é", 300) + "…"
	if got := strings.Join(selectLastLines(text), "|"); got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}
