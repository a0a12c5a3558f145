// Package equivalence compares the semantics of two Oozie documents. It reads only XML and job properties, and is
// independent of the translator, the compiler and schema/definition, so that their bugs cannot affect both sides.
//
// Each side is normalized to a list of facts. Every element and attribute produces a fact unless a rule in facts.go
// states that Oozie ignores it, so unknown content must be identical on both sides.
package equivalence

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Difference is a fact whose value differs between two documents.
type Difference struct {
	// Subject names the fact, and Original and Rebuilt are its values, of which one may be Absent.
	Subject, Original, Rebuilt string
	// Element and Attr are the fact's location in the original, if it has one. Node is the workflow node's name, or "".
	Element *xmltree.Element
	Attr    string
	Node    string
	// Cause, if set, is reported instead of Original and Rebuilt.
	Cause string
}

// Absent is the value of a fact that one side lacks.
const Absent = "(absent)"

func (d Difference) String() string {
	if d.Cause != "" {
		return d.Subject + " is not carried over: " + d.Cause
	}
	if norm.NFC.String(d.Original) == d.Rebuilt {
		return fmt.Sprintf("%s was %+.200q, and is %+.200q, since HCL normalizes text to NFC", d.Subject, d.Original,
			d.Rebuilt)
	}
	return fmt.Sprintf("%s was %s, and is %s", d.Subject, formatValue(d.Original), formatValue(d.Rebuilt))
}

func formatValue(value string) string {
	if value == Absent {
		return "absent"
	}
	return fmt.Sprintf("%.200q", value)
}

// CompareDocuments compares two results of discovery.Parse.
func CompareDocuments(original, rebuilt *xmltree.Element) []Difference {
	before, after := collectFacts(original), collectFacts(rebuilt)
	var differences []Difference
	for _, subject := range before.subjects {
		originalValue, rebuiltValue := before.bySubject[subject], after.getValue(subject)
		if originalValue.value != rebuiltValue {
			differences = append(differences, Difference{subject, originalValue.value, rebuiltValue,
				originalValue.element, originalValue.attr, originalValue.node, ""})
		}
	}
	for _, subject := range after.subjects {
		if rebuiltValue := after.bySubject[subject]; before.getValue(subject) == Absent {
			differences = append(differences,
				Difference{Subject: subject, Original: Absent, Rebuilt: rebuiltValue.value, Node: rebuiltValue.node})
		}
	}
	return differences
}

// CompareProperties compares two job properties files, except for the keys for which isExempt is true.
func CompareProperties(original, rebuilt *discovery.Properties, isExempt func(key string) bool) []Difference {
	var differences []Difference
	// Oozie treats an empty property as unset.
	getValue := func(p *discovery.Properties, key string) string { return cmp.Or(p.Get(key), Absent) }
	for _, p := range original.All() {
		originalValue, rebuiltValue := getValue(original, p.Key), getValue(rebuilt, p.Key)
		switch {
		case isExempt(p.Key):
		case p.IsSecret() && originalValue != rebuiltValue:
			differences = append(differences,
				Difference{Subject: "job property " + p.Key, Original: jobconf.Masked, Rebuilt: rebuiltValue})
		case strings.ContainsRune(p.Key+originalValue, '\uFFFD'):
			differences = append(differences,
				Difference{Subject: "job property " + p.Key, Cause: original.Path + " is not UTF-8; save it as UTF-8"})
		case originalValue != rebuiltValue:
			differences = append(differences,
				Difference{Subject: "job property " + p.Key, Original: originalValue, Rebuilt: rebuiltValue})
		}
	}
	for _, p := range rebuilt.All() {
		if !isExempt(p.Key) && p.Value != "" && getValue(original, p.Key) == Absent {
			differences = append(differences,
				Difference{Subject: "job property " + p.Key, Original: Absent, Rebuilt: p.Value})
		}
	}
	return differences
}
