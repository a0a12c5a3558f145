package definition

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// DetectStepType returns the label of the step type that an action's body stands for: the name of a schema.Action, or
// "workflow" for a sub-workflow.
func DetectStepType(body *xmltree.Element) string {
	namespace := body.Attr("xmlns")
	switch {
	case namespace == "" && body.Name == "sub-workflow":
		return "workflow"
	case namespace == "" && body.Name == "map-reduce" && body.Child("streaming") != nil:
		return "streaming"
	case namespace == "" && body.Name == "ssh":
		return "ssh"
	}
	for _, known := range append(slices.Clip(schema.Actions), schema.Spark3Action) {
		if known.Element == body.Name &&
			(known.Schema == "" && namespace == "" || strings.HasPrefix(namespace, "uri:oozie:"+known.Schema+":")) {
			return known.Name
		}
	}
	return "custom"
}
