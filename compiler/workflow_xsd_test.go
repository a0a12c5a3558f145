//go:build cluster

package compiler

import (
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xsdtest"
)

func TestEveryStepIsValidAgainstXSD(t *testing.T) {
	t.Parallel()
	dir := writeTree(t, readArchive(t, "testdata/every-step.txtar"))
	for name, version := range schema.Versions {
		documents := map[string][]byte{}
		for path, content := range compileFiles(t, Input{Dir: dir, Vars: []string{"oozie=" + name}}) {
			if strings.HasSuffix(path, ".xml") {
				documents[path] = []byte(content)
			}
		}
		for path, violation := range xsdtest.Validate(t, version, documents) {
			t.Errorf("%s for Oozie %s: %s", path, name, violation)
		}
	}
}
