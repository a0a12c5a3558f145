//go:build cluster

package importer

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xsdtest"
)

// checkSchemas checks that each document that is valid against Oozie's schemas is still valid after the round trip.
func checkSchemas(t *testing.T, sources map[string]fs.FS) {
	documents := map[string][]byte{}
	for name, source := range sources {
		project := importTree(t, source)
		built := project.listBuiltFiles()
		for _, d := range project.Documents {
			if d.Address != "" {
				documents["rebuilt "+name+" "+d.Path] = built[d.Path]
				documents[name+" "+d.Path], _ = fs.ReadFile(source, d.Path)
			}
		}
	}
	const siteSchema = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" ` +
		`targetNamespace="uri:example:notify:0.1"><xs:element name="notify"/></xs:schema>`
	violations, valid := xsdtest.Validate(t, schema.Oozie52, documents, siteSchema), 0
	for name := range documents {
		if _, original := documents["rebuilt "+name]; original && violations[name] != "" {
			t.Logf("%s is invalid itself: %s", name, violations[name])
		} else if violation := violations["rebuilt "+name]; original && violation != "" {
			t.Errorf("%s: %s\n%s", name, violation, documents["rebuilt "+name])
		} else if original {
			valid++
		}
	}
	t.Logf("%d documents are valid", valid)
	if valid < len(documents)/2-1 {
		t.Error("more than one original is invalid")
	}
}

func TestCasesMatchOozieSchemas(t *testing.T) {
	t.Parallel()
	sources := map[string]fs.FS{}
	for _, name := range listCases(t) {
		files, _ := readCase(t, name)
		sources[filepath.Base(name)] = newTree(files)
	}
	checkSchemas(t, sources)
}

func TestCorpusMatchesOozieSchemas(t *testing.T) {
	t.Parallel()
	checkSchemas(t, map[string]fs.FS{"corpus": openCorpus(t)})
}
