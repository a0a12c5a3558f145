package discovery

import (
	"fmt"
	"slices"

	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func listSyntaxWarnings(name string, root *xmltree.Element) (warnings []DocumentError) {
	walkEvaluatedTexts(root, func(e *xmltree.Element, text string) {
		if err := el.CheckSyntax(text); err != nil {
			cause := fmt.Sprintf("an expression in <%s> does not parse, so the job fails there: %v", e.Name, err)
			warnings = append(warnings, DocumentError{name, e.Line, cause})
		}
	})
	return warnings
}

// ListWarnings returns the problems that can make a valid document fail at run time, or on a default server.
func ListWarnings(d *Document) []DocumentError {
	warnings := listSyntaxWarnings(d.Path, d.Root)
	warn := func(e *xmltree.Element, format string, args ...any) {
		warnings = append(warnings, DocumentError{d.Path, e.Line, fmt.Sprintf(format, args...)})
	}
	if d.invalidLine > 0 {
		warnings = append(warnings, DocumentError{d.Path, d.invalidLine,
			"this line is not UTF-8; Oozie 5 ignores the declared encoding and reads other characters than the built " +
				"document has"})
	}
	if p := d.Properties; p != nil && p.InvalidLine > 0 {
		warn(d.Root, "%s:%d is not UTF-8, which Oozie 5 requires; save the file as UTF-8 and import again", p.Path,
			p.InvalidLine)
	}
	if d.Kind != release.KindWorkflow {
		return warnings
	}
	for _, action := range FindAll(d.Root, "action") {
		e := action.Children[0]
		namespace, foreign := getOwnNamespace(e)
		isDefined := func(name string) bool { return e.Child(name) != nil || FindFirst(d.Root, "global", name) != nil }
		switch {
		case foreign && grammars[namespace] == nil:
			warn(e, "<%s> is not validated; Oozie rejects the document unless the server has the schema %s", e.Name,
				namespace)
		case slices.Contains([]string{"fs", "sub-workflow", "email", "ssh"}, e.Name):
		case !isDefined("name-node") || !isDefined("job-tracker") && !isDefined("resource-manager"):
			warn(e, "<%s> lacks the name node or the resource manager; Oozie rejects the document "+
				"unless the server has a default or a parent workflow passes its <global>", e.Name)
		}
	}
	return warnings
}
