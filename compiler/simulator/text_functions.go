package simulator

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// javaURLEscaper turns the result of url.QueryEscape into that of Java's URLEncoder.
var javaURLEscaper = strings.NewReplacer("%2A", "*", "~", "%7E")

// callTextFunction follows ELConstantsFunctions. It returns nil for any other function.
func (c *Cluster) callTextFunction(name string, args []el.Value) (el.Value, error) {
	getText := func(index int) string { return args[index].ToString() }
	switch name {
	case "firstNotNull":
		if _, isNull := args[0].(el.Null); isNull {
			return args[1], nil
		}
		return args[0], nil
	case "concat":
		return el.Text(getText(0) + getText(1)), nil
	case "trim":
		return el.Text(strings.TrimFunc(getText(0), func(r rune) bool { return r <= ' ' })), nil
	case "urlEncode":
		return el.Text(javaURLEscaper.Replace(url.QueryEscape(getText(0)))), nil
	case "replaceAll":
		pattern, err := c.patterns.compile(getText(1))
		if err != nil {
			return nil, err
		}
		result, err := pattern.replaceAll(getText(0), getText(2))
		return el.Text(result), err
	case "appendAll":
		delimiter, err := c.patterns.compile(getText(2))
		if err != nil {
			return nil, err
		}
		result, err := appendAll(getText(0), getText(1), delimiter)
		return el.Text(result), err
	case "toJsonStr", "toPropertiesStr", "toConfigurationStr":
		text, err := encodeMap(name, args[0])
		return el.Text(markupEscaper.Replace(text)), err
	}
	return nil, nil
}

// appendAll splits text at the matches of delimiter, and joins the parts with that pattern's source.
func appendAll(text, suffix string, delimiter *javaPattern) (string, error) {
	parts, err := delimiter.split(text)
	if err != nil || len(parts) == 0 {
		return "", err
	}
	result := strings.Join(parts, suffix+delimiter.source) + suffix
	if strings.HasPrefix(text, delimiter.source) && parts[0] != "" {
		result = suffix + result
	}
	return result, nil
}

// encodeMap returns the result of function before it is escaped. The keys are sorted, where Oozie's order is unspecified.
func encodeMap(function string, value el.Value) (string, error) {
	entries, isMap := value.(el.Map)
	if !isMap {
		return "", fmt.Errorf("the argument of %s is not a map", function)
	}
	values := map[string]string{}
	for key, entry := range entries {
		values[key] = entry.ToString()
	}
	switch function {
	case "toPropertiesStr":
		return jobconf.EncodeProperties(values), nil
	case "toConfigurationStr":
		encoded, err := jobconf.EncodeXML(values)
		return string(encoded[strings.Index(string(encoded), "<configuration"):]), err
	}
	var members []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		members = append(members, quoteJSON(key)+":"+quoteJSON(values[key]))
	}
	return "{" + strings.Join(members, ",") + "}", nil
}

// quoteJSON escapes what the library json-simple does.
func quoteJSON(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		switch i := strings.IndexRune("\"\\/\b\f\n\r\t", r); {
		case i >= 0:
			quoted.WriteString(`\` + `"\/bfnrt`[i:i+1])
		case unicode.IsControl(r) || r >= 0x2000 && r <= 0x20ff:
			fmt.Fprintf(&quoted, `\u%04X`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}
