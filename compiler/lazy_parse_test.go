package compiler

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/syntax"
)

const lazySource = `locals { word = "x" }

# workflow "commented" {
workflow "child" {
  param "day" {}
  step "shell" "one" {
    command = "echo"
    args = [local.word, param.day, trimspace(<<-E
      workflow "quoted" {
      }
      E
    )]
  }
}
workflow "many" {
  for_each = toset(["a", "b"])
  step "workflow" "call" {
    use    = workflow.child
    params = { day = each.key }
  }
}

workflow "parent" {
  step "workflow" "call" {
    for_each = workflow.many
    use      = each.value
  }
}
`

// For any edit of a file, parsing its workflows lazily changes neither the diagnostics nor the output.
func TestLazyParsingMatchesEagerParsing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	insertions := []string{"", "", "{", "}", "}\n", "\"", "\n", "(", "/*", "#", "x", "for_each = {}\n",
		"workflow \"child\" {\n bad = 1\n}\n", "target \"t\" {}\n"}
	dir, valid := t.TempDir(), 0
	for round := range 1000 {
		source := lazySource
		for range min(round, 1+random.IntN(2)) {
			at := random.IntN(len(source) - 1)
			source = source[:at] + insertions[random.IntN(len(insertions))] + source[at+random.IntN(2):]
		}
		input := Input{Dir: dir, User: "tester", Sources: map[string][]byte{"main.hcl": []byte(source)}}
		actual, expected := Compile(t.Context(), input), compile(t.Context(), input, config.ParseEagerly, 1)
		if fmt.Sprint(actual.Diagnostics.Errs()) != fmt.Sprint(expected.Diagnostics.Errs()) ||
			len(actual.Diagnostics) != len(expected.Diagnostics) {
			t.Fatalf("%s\ngave %v\nexpected %v", source, actual.Diagnostics.Errs(), expected.Diagnostics.Errs())
		}
		if expected.Release != nil {
			if valid++; !maps.Equal(readDeployedFiles(t, actual.Release), readDeployedFiles(t, expected.Release)) {
				t.Fatalf("%s\ngave other files", source)
			}
		}
		if round == 0 {
			_, lazyBlocks, _ := new(syntax.Sources).ParseFileLazily("main.hcl", []byte(source))
			if len(lazyBlocks) != 2 || valid != 1 {
				t.Fatalf("%d workflows are parsed lazily, expected 2: %v", len(lazyBlocks), actual.Diagnostics)
			}
		}
	}
}
