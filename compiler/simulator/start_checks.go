package simulator

import (
	"regexp"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// checkStart returns the error with which the server rejects an evaluated action before it does anything, or nil.
// The guards of destructive paths rely on the checks of paths. A value with an unknown part passes.
func checkStart(body *xmltree.Element, version schema.Version) *ActionError {
	var paths []string
	switch element := body.Local(); {
	case element == "email":
		return checkRecipients(body, version)
	case element == fsElement:
		paths = []string{body.ChildText("name-node")}
	case element == subWorkflowElement:
		paths = []string{body.ChildText("app-path")}
	case isLauncher(element):
		for property := range body.Child("configuration").ChildrenNamed("property") {
			if property.ChildText("name") == schema.LauncherLibPathProperty {
				paths = strings.Split(property.ChildText("value"), ",")
			}
		}
	}
	for variable := range body.ChildrenNamed("env-var") {
		if body.Local() == "shell" && !strings.Contains(strings.TrimRight(variable.Text, "="), "=") {
			return newActionError("JA010", "Wrong ENV format [%s] in <env-var> , key=value format expected ", variable.Text)
		}
	}
	for _, path := range paths {
		if failure := checkPathSyntax(strings.TrimSpace(path)); failure != nil {
			return failure
		}
	}
	return nil
}

// opaqueURIPattern matches a scheme that no absolute path follows.
var opaqueURIPattern = regexp.MustCompile(`^[^/:]*:[^/]`)

// checkPathSyntax returns the error of Hadoop's Path constructor, or nil.
func checkPathSyntax(path string) *ActionError {
	if !opaqueURIPattern.MatchString(path) || HasUnknown(path) {
		return nil
	}
	return newActionError("IllegalArgumentException", "java.net.URISyntaxException: Relative path in absolute URI: %s", path)
}

// invalidAddressPattern matches addresses that JavaMail rejects: an empty one, and a bare one with a separator in it.
var invalidAddressPattern = regexp.MustCompile(`^(?:|[^<"(:]*[;\s][^<"(:]*)$`)

func checkRecipients(body *xmltree.Element, version schema.Version) *ActionError {
	if body.ChildText("to") == "" {
		noun := "recipients"
		if version < schema.Oozie51 {
			noun = "receipents" // Oozie 4's spelling
		}
		return &ActionError{"EM001", "No " + noun + " were specified in the to-address field."}
	}
	for _, name := range []string{"to", "cc", "bcc"} {
		for recipients := range body.ChildrenNamed(name) {
			// Java's split omits trailing empty parts, unless the text is empty.
			for address := range strings.SplitSeq(strings.TrimRight(recipients.Text, ","), ",") {
				if invalidAddressPattern.MatchString(strings.TrimSpace(address)) && !HasUnknown(address) {
					return newActionError("EM004", "Bad address format in <to> or <cc> or <bcc>.")
				}
			}
		}
	}
	return nil
}
