package release

import (
	"regexp"
	"strings"
)

var jobIDPattern = regexp.MustCompile(`^\d+-[^@/]*-([WCB])(@.+)?$`)

// ParseJobID splits the id of an Oozie job or action into the job's kind, the job's own id, and the node name or
// run number after the @. The kind is KindWorkflow, KindCoordinator or KindBundle, or empty if id is malformed.
func ParseJobID(id string) (kind Kind, jobID, action string) {
	groups := jobIDPattern.FindStringSubmatch(id)
	if groups == nil {
		return "", "", ""
	}
	jobID, action, _ = strings.Cut(id, "@")
	return map[string]Kind{"W": KindWorkflow, "C": KindCoordinator, "B": KindBundle}[groups[1]], jobID, action
}
