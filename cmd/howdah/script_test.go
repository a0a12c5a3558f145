package main

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output of transcripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"howdah": main})
}

// TestScripts runs the transcripts in testdata/script.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/script", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HADOOP_USER_NAME", "tester")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"replace": replaceInFile},
	})
}

// replaceInFile is the transcript command `replace FILE OLD NEW`, in which \n and \r are escape sequences.
func replaceInFile(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: replace FILE OLD NEW")
	}
	escapes := strings.NewReplacer(`\n`, "\n", `\r`, "\r")
	text, old := ts.ReadFile(args[0]), escapes.Replace(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not contain %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, escapes.Replace(args[2]))), 0o666))
}
