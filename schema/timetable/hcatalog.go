package timetable

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/el"
)

const partitionScheme = "hcat://"

// partitionURIPattern is the default of oozie.hcat.uri.regex.pattern, with which Oozie splits an input's URIs. It ends
// a URI at the first character that it does not allow.
var partitionURIPattern = regexp.MustCompile(`([a-z]+://[\w.\-]+:\d+,*)+/\w+/\w+/?[\w+=;\-]*`)

// partition is a parsed hcat:// URI.
type partition struct {
	server, database, table string
	keys                    []partitionKey
}

type partitionKey struct{ name, value string }

func isPartitionURI(uri string) bool { return strings.HasPrefix(uri, partitionScheme) }

func parsePartition(uri string) (p partition, err error) {
	scheme, rest, _ := strings.Cut(uri, "://")
	// A list of metastores repeats the scheme.
	segments := strings.Split(strings.TrimRight(strings.ReplaceAll(rest, scheme+"://", ""), "/"), "/")
	if len(segments) < 3 || len(segments) > 4 || slices.Contains(segments, "") {
		return p, fmt.Errorf("%q does not have the form hcat://HOST:PORT/DATABASE/TABLE/KEY=VALUE;KEY=VALUE", uri)
	}
	p = partition{server: segments[0], database: segments[1], table: segments[2]}
	for pair := range strings.SplitSeq(strings.Join(segments[3:], ""), ";") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(strings.TrimRight(pair, "="), "=")
		if value == "" || strings.Contains(value, "=") {
			return p, fmt.Errorf("%q in %q does not have the form KEY=VALUE", pair, uri)
		}
		p.keys = append(p.keys, partitionKey{name, value})
	}
	return p, nil
}

// HasPartition reports whether ListPartitions finds any.
func HasPartition(files FileSystem, uri string) bool { return len(ListPartitions(files, uri)) > 0 }

// ListPartitions returns the partitions in files that have the table and all the keys of uri, in any order.
func ListPartitions(files FileSystem, uri string) []string {
	expected, err := parsePartition(uri)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(files.ListPaths(), func(path string) bool {
		if !isPartitionURI(path) {
			return true
		}
		p, err := parsePartition(path)
		return err != nil || p.server != expected.server || !strings.EqualFold(p.database, expected.database) ||
			!strings.EqualFold(p.table, expected.table) ||
			slices.ContainsFunc(expected.keys, func(key partitionKey) bool { return !slices.Contains(p.keys, key) })
	})
}

// findValue returns the value of the named key, or "".
func (p partition) findValue(name string) (value string) {
	for _, key := range p.keys {
		if key.name == name {
			value = key.value
		}
	}
	return value
}

// formatKeys joins the partition's keys with separator. format takes a key's name and its value.
func (p partition) formatKeys(format, separator string) string {
	formatted := make([]string, len(p.keys))
	for i, key := range p.keys {
		formatted[i] = fmt.Sprintf(format, key.name, key.value)
	}
	return strings.Join(formatted, separator)
}

// callPartitionFunction evaluates the named HCatalog function for an event that has the non-empty list uris.
func callPartitionFunction(name string, args arguments, uris []string) (el.Value, error) {
	joined := strings.Join(uris, ",")
	matches := partitionURIPattern.FindAllString(joined, -1)
	switch name {
	case "dataInPartitions":
		if format := args.getString(1); format != "hive-export" {
			return nil, fmt.Errorf(`its type is %q, and Oozie supports only "hive-export"`, format)
		} else if len(matches) > 1 {
			return nil, fmt.Errorf("it takes one partition, and the input has %d", len(matches))
		}
		matches = []string{joined}
	case "dataOutPartitions", "dataOutPartitionValue":
		matches = []string{joined}
	}
	partitions := make([]partition, len(matches))
	for i, uri := range matches {
		var err error
		partitions[i], err = parsePartition(uri)
		if err != nil {
			return nil, err
		}
	}
	if name == "dataInPartitionFilter" {
		return formatPartitionFilter(partitions, args.getString(1)), nil
	}
	if len(partitions) == 0 {
		return nil, fmt.Errorf("%q is not a list of URIs of the form hcat://HOST:PORT/DATABASE/TABLE", joined)
	}
	switch first := partitions[0]; name {
	case "databaseIn", "databaseOut":
		return el.Text(first.database), nil
	case "tableIn", "tableOut":
		return el.Text(first.table), nil
	case "dataInPartitions":
		return el.Text(first.formatKeys("%s='%s'", ",")), nil
	case "dataOutPartitions":
		return el.Text("'" + first.formatKeys("%s=%s", ",") + "'"), nil
	case "dataOutPartitionValue":
		return el.Text(first.findValue(args.getString(1))), nil
	}
	values := make([]string, len(partitions))
	for i, p := range partitions {
		values[i] = p.findValue(args.getString(1))
		if values[i] == "" {
			return nil, fmt.Errorf("%s has no partition key %q", matches[i], args.getString(1))
		}
	}
	if name == "dataInPartitionMin" {
		return el.Text(slices.Min(values)), nil
	}
	return el.Text(slices.Max(values)), nil
}

func formatPartitionFilter(partitions []partition, language string) el.Text {
	format := "%s='%s'"
	if strings.EqualFold(language, "pig") {
		format = "%s=='%s'"
	}
	terms := make([]string, len(partitions))
	for i, p := range partitions {
		terms[i] = "(" + p.formatKeys(format, " AND ") + ")"
	}
	return el.Text(strings.Join(terms, " OR "))
}
