package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
)

func readManualPages(t *testing.T) map[string]string {
	t.Helper()
	names, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, name := range append(names, "../../README.md") {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(data)
	}
	return pages
}

func findCodeBlocks(page, language string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

var missingFilePattern = regexp.MustCompile(`(?:no file|No file matches) (\S+?)\.(?: |$)`)

var testFileNamePattern = regexp.MustCompile(`^# (tests/\w+\.hcl)\n`)

// Each test file on the page about testing passes against the preceding project: at first, the first one in Workflows.
func TestTestFilesInTheManualPass(t *testing.T) {
	pages := readManualPages(t)
	project, testFileCount := findCodeBlocks(pages["../../docs/workflows.md"], "hcl")[0], 0
	for _, source := range findCodeBlocks(pages["../../docs/testing.md"], "hcl") {
		name := testFileNamePattern.FindStringSubmatch(source)
		if name == nil {
			project = source
			continue
		}
		testFileCount++
		out := runTranscript(t, fmt.Sprintf("mkdir tests\ncat >main.hcl <<'EOF'\n%sEOF\ncat >%s <<'EOF'\n%sEOF\nhowdah test",
			project, name[1], source))
		if expected := fmt.Sprintf("\n%d passed, 0 failed.", strings.Count(source, "\nrun ")); !strings.Contains(out, expected) {
			t.Errorf("%s printed %s; expected %s", name[1], out, expected)
		}
	}
	if testFileCount < 2 {
		t.Errorf("found only %d test files", testFileCount)
	}
}

// Every other HCL example is a complete project, once the files that it deploys exist.
func TestExamplesInTheManualCompile(t *testing.T) {
	exampleCount := 0
	for name, page := range readManualPages(t) {
		for _, source := range findCodeBlocks(page, "hcl") {
			if testFileNamePattern.MatchString(source) {
				continue
			}
			exampleCount++
			dir := t.TempDir()
			writeFile := func(name, content string) {
				name = filepath.Join(dir, name)
				err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600))
				if err != nil {
					t.Fatal(name, err)
				}
			}
			writeFile("main.hcl", source)
			input := compiler.Input{Dir: dir, User: "tester", Version: version}
			for _, d := range compiler.Compile(t.Context(), input).Diagnostics {
				if match := missingFilePattern.FindStringSubmatch(d.Detail); match != nil {
					writeFile(strings.ReplaceAll(match[1], "*", "x"), "content")
				}
			}
			if diagnostics := compiler.Compile(t.Context(), input).Diagnostics; len(diagnostics) > 0 {
				t.Errorf("%s: %v in\n%s", name, diagnostics, source)
			}
		}
	}
	if exampleCount < 10 {
		t.Errorf("found only %d examples", exampleCount)
	}
}

func TestLinksInTheManualResolve(t *testing.T) {
	for name, page := range readManualPages(t) {
		for _, match := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(name), match[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

// runTranscript runs a page's commands in an empty directory. The binary under test replaces the one that they build.
func runTranscript(t *testing.T, script string) string {
	t.Helper()
	command := exec.Command("bash", "-euo", "pipefail", "-c", "make() { :; }\n"+strings.ReplaceAll(script, "/tmp/", "./"))
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), "OOZIE_URL=")
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestReadmeReachesFirstApply(t *testing.T) {
	out := runTranscript(t, findCodeBlocks(readManualPages(t)["../../README.md"], "sh")[0])
	if !strings.Contains(out, "Apply complete. Release 1: 1 added") {
		t.Error(out)
	}
}

// The tutorial's commands run in order, until they require a cluster, and print the documented output.
func TestTutorialRuns(t *testing.T) {
	page, _, _ := strings.Cut(readManualPages(t)["../../docs/tutorial.md"], "## Run it on a cluster")
	out := runTranscript(t, strings.Join(findCodeBlocks(page, "sh"), ""))
	for _, expectedOutput := range findCodeBlocks(page, "text") {
		for line := range strings.Lines(expectedOutput) {
			if line != "...\n" && !strings.Contains(out, line) {
				t.Errorf("the commands do not print %q:\n%s", line, out)
			}
		}
	}
}
