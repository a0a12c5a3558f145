package discovery

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Properties is a file of job properties.
type Properties struct {
	Path string
	// Comment contains the comments that belong to no property, from the top and the end of the file.
	Comment string
	// InvalidLine is the first line that is not UTF-8, or 0.
	InvalidLine int
	entries     []Property
	values      map[string]string
}

// Property is one job property, trimmed as Oozie's command line trims it.
type Property struct {
	Key, Value, Comment string
	// isSecretSource is true if the value is that of a sensitive key, also through a reference as in password=${key}.
	isSecretSource bool
}

// All returns the properties in file order. p may be nil.
func (p *Properties) All() []Property {
	if p == nil {
		return nil
	}
	return p.entries
}

// Get returns the unsubstituted value of key, or "". p may be nil.
func (p *Properties) Get(key string) string {
	if p == nil {
		return ""
	}
	return p.values[key]
}

// ParseProperties parses Java's .properties format, as UTF-8 like Oozie 5.
func ParseProperties(name string, data []byte) (*Properties, error) {
	invalidLine := findInvalidLine(data)
	if bytes.IndexByte(decodeBOM(data), 0) >= 0 {
		return nil, errors.New("it is not UTF-8, and may be UTF-16; save it as UTF-8")
	}
	entries, comment, err := jobconf.DecodeProperties(strings.ToValidUTF8(string(decodeBOM(data)), "\uFFFD"))
	if err != nil {
		return nil, err
	}
	p := &Properties{Path: name, Comment: comment, InvalidLine: invalidLine, values: map[string]string{}}
	for _, entry := range entries {
		p.add(Property{Key: entry.Key, Value: strings.Trim(entry.Value, " \t\r\n\f"), Comment: entry.Comment})
	}
	p.markSecretSources()
	return p, nil
}

// findInvalidLine returns the number of the first line that is not UTF-8, or 0.
func findInvalidLine(data []byte) int {
	return 1 + slices.IndexFunc(bytes.Split(data, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) })
}

// parseXMLProperties converts Hadoop's <configuration>, which Oozie's command line also accepts.
func parseXMLProperties(name string, root *xmltree.Element) *Properties {
	p := &Properties{Path: name, values: map[string]string{}}
	for _, property := range FindAll(root, "property") {
		p.add(Property{Key: property.ChildText("name"), Value: property.ChildText("value"), Comment: property.Comment})
	}
	p.markSecretSources()
	return p
}

func (p *Properties) markSecretSources() {
	secretKeys := new(jobconf.Redactor).FindSecretKeys(p.values)
	for i, property := range p.entries {
		p.entries[i].isSecretSource = secretKeys[property.Key]
	}
}

func (p *Properties) add(property Property) {
	if _, exists := p.values[property.Key]; exists {
		p.entries[slices.IndexFunc(p.entries, func(entry Property) bool {
			return entry.Key == property.Key
		})] = property
	} else {
		p.entries = append(p.entries, property)
	}
	p.values[property.Key] = property.Value
}

var kindsByPrecedence = []release.Kind{release.KindBundle, release.KindCoordinator, release.KindWorkflow}

// submittedKind returns the kind of application whose path p sets, or "".
func (p *Properties) submittedKind() release.Kind {
	for _, kind := range kindsByPrecedence {
		if p.Get(kind.PathProperty()) != "" {
			return kind
		}
	}
	return ""
}

// IsSecret reports whether the property appears to contain a password, and not the location of one.
func (p Property) IsSecret() bool { return p.isSecretSource || jobconf.IsSecret(p.Key, p.Value) }

// RedactComment replaces the lines of comment that set a password.
func RedactComment(comment string) string {
	lines := strings.Split(comment, "\n")
	for i, line := range lines {
		if new(jobconf.Redactor).RedactFile("job.properties", "#"+line) != "#"+line {
			lines[i] = "(A line with a password is left out.)"
		}
	}
	return strings.Join(lines, "\n")
}
