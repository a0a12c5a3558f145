package translate

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// genericNamePattern matches the directory and file names that do not identify an application.
var genericNamePattern = regexp.MustCompile(
	`^(|src|main|resources|hdfs|oozie|oozie_app|apps?|(workflow|coordinator|bundle)s?)$`)

// listLabelCandidates returns the possible labels for d, shortest first.
func (p *Project) listLabelCandidates(d *discovery.Document) (labels []string) {
	base := strings.Replace(path.Base(d.Path), ".xml", "", 1)
	words := append(strings.Split(d.Dir(), "/"), base)
	for i, word := range words {
		words[i] = strings.Trim(invalidLabelPattern.ReplaceAllString(word, "_"), "_")
	}
	// A directory name without ASCII characters contributes nothing to a label.
	if len(words) > 1 && words[len(words)-2] == "" && d.Dir() != "." {
		words = words[len(words)-1:]
	}
	words = slices.DeleteFunc(words, genericNamePattern.MatchString)
	if len(words) == 0 {
		name := jobconf.ReferencePattern.ReplaceAllString(d.Root.Attr("name"), "")
		return []string{cmp.Or(strings.Trim(invalidLabelPattern.ReplaceAllString(name, "-"), "-_"), p.name)}
	}
	label := ""
	for _, word := range slices.Backward(words) {
		label = strings.TrimSuffix(word+"-"+label, "-")
		// A word such as "hourly", or a variant of the default file name, is ambiguous without its directory.
		if len(labels) > 0 || word == words[0] || !ambiguousNamePattern.MatchString(label) {
			labels = append(labels, label)
		}
	}
	return labels
}

var (
	ambiguousNamePattern = regexp.MustCompile(`^((hour|dai|week|month)ly$|(workflow|coordinator|bundle)[^a-z])`)
	invalidLabelPattern  = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

// labelAllocator allocates labels that are unique ignoring case, because some become file names.
type labelAllocator map[string]bool

func (n labelAllocator) allocate(preferred string) string {
	const maxLabelLength = 120
	label := invalidLabelPattern.ReplaceAllString(preferred, "_")
	label = label[max(0, len(label)-maxLabelLength):]
	if label == "" || label[0] == '-' || label[0] >= '0' && label[0] <= '9' {
		label = "_" + label
	}
	unique := label
	for number := 2; n[strings.ToLower(unique)]; number++ {
		unique = label + "_" + strconv.Itoa(number)
	}
	n[strings.ToLower(unique)] = true
	return unique
}
