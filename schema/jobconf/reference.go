package jobconf

import (
	"regexp"
	"strings"
)

// MaxSubstitutions is the number of references that Hadoop and Oozie replace in one value.
const MaxSubstitutions = 20

// ReferencePattern matches a ${key} reference in the value of a property. Its only group is the key.
var ReferencePattern = regexp.MustCompile(`\$\{([^}$ ]+)\}`)

// ListReferences returns the keys that text references, in order, with duplicates.
func ListReferences(text string) []string {
	var keys []string
	for _, match := range ReferencePattern.FindAllStringSubmatch(text, -1) {
		keys = append(keys, match[1])
	}
	return keys
}

// Substitute replaces the references in text from left to right, including those in replacements. Like Hadoop's
// Configuration, it stops at the first key that lookup does not find.
func Substitute(text string, lookup func(key string) (string, bool)) string {
	for range MaxSubstitutions {
		match := ReferencePattern.FindStringSubmatchIndex(text)
		if match == nil {
			break
		}
		replacement, found := lookup(text[match[2]:match[3]])
		if !found {
			break
		}
		text = text[:match[0]] + replacement + text[match[1]:]
	}
	return text
}

// SubstituteAll returns properties as Oozie stores them on submission: substituted, trimmed, and without empty values.
func SubstituteAll[M ~map[string]string](properties M) M {
	lookup := func(key string) (string, bool) {
		value := strings.TrimSpace(properties[key])
		return value, value != ""
	}
	substituted := make(M, len(properties))
	for key, value := range properties {
		if value := strings.TrimSpace(Substitute(value, lookup)); value != "" {
			substituted[key] = value
		}
	}
	return substituted
}
