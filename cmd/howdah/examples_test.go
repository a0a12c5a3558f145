package main

import (
	"io/fs"
	"regexp"
	"testing"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/templates"
)

func TestEveryExampleHasPassingTests(t *testing.T) {
	examples, err := fs.ReadDir(templates.Examples, ".")
	if err != nil || len(examples) == 0 {
		t.Fatalf("found %d examples: %v", len(examples), err)
	}
	for _, example := range examples {
		out := runTranscript(t, "howdah init --example "+example.Name()+"\nhowdah fmt --check\nhowdah test\n"+
			"howdah test --target cluster")
		if summaries := regexp.MustCompile(`\n[1-9]\d* passed, 0 failed\.`).FindAllString(out, -1); len(summaries) != 2 {
			t.Errorf("%s: %s", example.Name(), out)
		}
	}
}
