package discovery

import (
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func TestReadsOwnPath(t *testing.T) {
	for text, expected := range map[string]bool{
		"${wf:appPath()}/lib":                     true,
		"${concat(wf:appPath( ), '/lib')}":        true,
		"${wf:conf('oozie.wf.application.path')}": true,
		"${oozie.wf.application.path}/lib":        true,
		"--key=oozie.wf.application.path":         true,
		"${wf:appPath() +}":                       true,
		"${appPath}/${wf:id()}":                   false,
		"see wf:appPath()":                        false,
	} {
		document := &Document{Kind: release.KindWorkflow, Root: &xmltree.Element{Text: text}}
		if actual := document.ReadsOwnPath(); actual != expected {
			t.Errorf("%s: got %v, expected %v", text, actual, expected)
		}
	}
}
