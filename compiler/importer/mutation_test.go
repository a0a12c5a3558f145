//go:build cluster

package importer

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
	"github.com/howdah-hcl/howdah/schema/xsdtest"
)

// listSeedDocuments returns valid documents that together use every action and setting.
func listSeedDocuments(t *testing.T) []string {
	documents := []string{shellWorkflow, hourlyCoordinator, forkWorkflow}
	for _, name := range listCases(t) {
		files, _ := readCase(t, name)
		for _, content := range files {
			if strings.Contains(content, `-app xmlns="uri:oozie:`) && !strings.Contains(content, "uri:example") {
				documents = append(documents, content)
			}
		}
	}
	files, _ := readCase(t, "../testdata/every-setting.txtar")
	directory := t.TempDir()
	if err := os.CopyFS(directory, newTree(files)); err != nil {
		t.Fatal(err)
	}
	for _, application := range compiler.Compile(t.Context(), compiler.Input{Dir: directory}).Release.Applications {
		index := slices.IndexFunc(application.Files, func(file release.File) bool {
			return file.Role == release.RoleDefinition
		})
		documents = append(documents, string(application.Files[index].Content.(release.Bytes)))
	}
	slices.Sort(documents)
	return documents
}

var schemaVersionPattern = regexp.MustCompile(`[\d.]+$`)

// mutate makes one random change to a document. donors are elements that it may insert.
func mutate(random *rand.Rand, root *xmltree.Element, donors []*xmltree.Element) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var elements []*xmltree.Element
	discovery.Walk(root, func(e *xmltree.Element) { elements = append(elements, e) })
	e, donor := elements[random.IntN(len(elements))], donors[random.IntN(len(donors))]
	childIndex, attributeIndex := random.IntN(max(1, len(e.Children))), random.IntN(max(1, len(e.Attrs)))
	hasChildren := len(e.Children) > 0
	hasAttribute := len(e.Attrs) > 0 && e.Attrs[attributeIndex].Name != "xmlns"
	switch kind := random.IntN(9); {
	case kind == 0 && hasChildren:
		e.Children = slices.Delete(e.Children, childIndex, childIndex+1)
	case kind == 1 && hasChildren:
		e.Children = slices.Insert(e.Children, childIndex, e.Children[childIndex])
	case kind == 2 && childIndex > 0:
		e.Children[childIndex-1], e.Children[childIndex] = e.Children[childIndex], e.Children[childIndex-1]
	case kind == 3 && e.Text == "":
		e.Children = slices.Insert(e.Children, childIndex, donor)
	case kind == 4 && hasAttribute:
		e.Attrs = slices.Delete(e.Attrs, attributeIndex, attributeIndex+1)
	case kind == 5 && hasAttribute:
		e.Attrs[attributeIndex].Value = pick("_a", "a.b", "1", "${x}", "70000")
	case kind == 6 && len(donor.Attrs) > 0 && donor.Attrs[0].Name != "xmlns":
		e.Attrs = append(e.Attrs, donor.Attrs[len(donor.Attrs)-1])
	case kind == 7 && !hasChildren:
		e.Text = pick("text", "-1", "7")
	default:
		elements = slices.DeleteFunc(elements, func(e *xmltree.Element) bool { return e.Attr("xmlns") == "" })
		namespace := &elements[random.IntN(len(elements))].Attrs[0]
		namespace.Value = schemaVersionPattern.ReplaceAllString(namespace.Value,
			pick("0.1", "0.2", "0.2.5", "0.3", "0.4", "0.4.5", "0.5", "0.6", "1.0"))
	}
}

func TestValidationAgreesWithOozieSchemas(t *testing.T) {
	t.Parallel()
	const mutantCount = 4000
	seeds := listSeedDocuments(t)
	parse := func(document string) *xmltree.Element {
		root, err := discovery.Parse([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		return root
	}
	var donors []*xmltree.Element
	for _, seed := range seeds {
		discovery.Walk(parse(seed), func(e *xmltree.Element) { donors = append(donors, e) })
	}
	random, mutants := rand.New(rand.NewPCG(12, 12)), map[string][]byte{}
	for i := range mutantCount {
		root := parse(seeds[i%len(seeds)])
		mutate(random, root, donors)
		mutants[fmt.Sprint(i)] = xmltree.Encode(root)
	}
	violations := xsdtest.Validate(t, schema.Oozie52, mutants)
	for name, mutant := range mutants {
		cause := "it is not well-formed (E0701)"
		if root, err := discovery.Parse(mutant); err == nil {
			cause = fmt.Sprint(discovery.Validate(&discovery.Document{Root: root}))
		}
		if strings.Contains(cause, "(E0701)") != (violations[name] != "") {
			t.Errorf("the schemas report %q, and import reports %q\n%s", violations[name], cause, mutant)
		}
	}
	t.Logf("%d of %d mutants are invalid", len(violations), mutantCount)
}
