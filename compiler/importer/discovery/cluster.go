package discovery

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// frequencyTable counts the occurrences of each candidate value of a setting.
type frequencyTable map[string]int

func (v frequencyTable) findMostFrequent() (best string) {
	for _, value := range slices.Sorted(maps.Keys(v)) {
		if v[value] > v[best] {
			best = value
		}
	}
	return best
}

var (
	fileSystemPattern = regexp.MustCompile(`^[a-z][a-z0-9]*://[\w.:-]+$`)
	hostPortPattern   = regexp.MustCompile(`^[\w.:-]+$`)
	clusterURIPattern = regexp.MustCompile(`^(hdfs://[\w.:-]+)(/[\w+=@-][\w.+=@-]*)+$`)
	zoneSuffixPattern = regexp.MustCompile(`T\d+:\d+(Z|[+-]\d{4})$`)
)

// detectCluster sets the addresses, root and time zone that most applications use.
func (t *Tree) detectCluster() {
	nameNodes, managers, zones := frequencyTable{}, frequencyTable{}, frequencyTable{}
	roots, calledRoots := frequencyTable{}, frequencyTable{}
	for _, d := range t.Documents {
		j := d.Properties.newJob(d)
		count := func(v frequencyTable, pattern *regexp.Regexp, text string) {
			if value := j.evaluate(text); value.known && pattern.MatchString(value.text) {
				v[value.text]++
			}
		}
		for _, key := range []string{"nameNode", "name_node"} {
			count(nameNodes, fileSystemPattern, "${"+key+"}")
		}
		for _, key := range []string{"resourceManager", "jobTracker", "job_tracker"} {
			count(managers, hostPortPattern, "${"+key+"}")
		}
		Walk(d.Root, func(e *xmltree.Element) {
			switch e.Name {
			case "name-node":
				count(nameNodes, fileSystemPattern, e.Text)
			case "job-tracker", "resource-manager":
				count(managers, hostPortPattern, e.Text)
			}
		})
		if zone := zoneSuffixPattern.FindStringSubmatch(j.evaluate(d.Root.Attr("start")).text); zone != nil {
			zones[zone[1]]++
		}
		if d.Properties.submittedKind() != "" {
			if root, isUnderRoot := strings.CutSuffix(d.Properties.definitionURI(), "/"+d.Path); isUnderRoot {
				roots[root]++
			}
		}
		for _, call := range d.listCallSites() {
			uri := resolveDefinitionURI(j.evaluate(call.element.ChildText("app-path")).text, call.kind)
			if callee := t.findByURI(uri); callee != nil && strings.Contains(callee.Path, "/") {
				calledRoots[strings.TrimSuffix(uri, "/"+callee.Path)]++
			}
		}
	}
	t.NameNode, t.ResourceManager = nameNodes.findMostFrequent(), managers.findMostFrequent()
	t.Root = cmp.Or(t.Root, t.qualifyURI(cmp.Or(roots.findMostFrequent(), calledRoots.findMostFrequent())))
	if match := clusterURIPattern.FindStringSubmatch(t.Root); match != nil {
		t.NameNode = cmp.Or(t.NameNode, match[1])
	} else {
		// The root is invalid for a target.
		t.Root = ""
	}
	if zone := zones.findMostFrequent(); len(zone) > 1 {
		t.ServerZone = "GMT" + zone
	}
}

func (t *Tree) qualifyURI(uri string) string {
	if strings.HasPrefix(uri, "/") {
		return t.NameNode + uri
	}
	return uri
}

// ClearCluster discards the detected cluster settings and calls. It is for settings that are invalid for a target.
func (t *Tree) ClearCluster() {
	t.Root, t.NameNode, t.ResourceManager, t.ServerZone = "", "", "", ""
	for _, d := range t.Documents {
		clear(d.Calls)
	}
}

// RootSuggestion is a subdirectory of the tree whose documents have the same paths under a root on the cluster.
type RootSuggestion struct {
	Directory string `json:"directory"`
	Root      string `json:"root"`
}

// SuggestRoot returns the subdirectory and root that most properties files imply, or nil if the tree has a root.
func (t *Tree) SuggestRoot() *RootSuggestion {
	candidates := frequencyTable{}
	for _, d := range t.Documents {
		if t.Root != "" || d.Properties.submittedKind() == "" {
			continue
		}
		uri := t.qualifyURI(d.Properties.definitionURI())
		for _, suffix := range listPathSuffixes(d.Path)[1:] {
			if root, found := strings.CutSuffix(uri, "/"+suffix); found {
				candidates[path.Clean(strings.TrimSuffix(d.Path, suffix))+"\x00"+root]++
				break
			}
		}
	}
	directory, root, found := strings.Cut(candidates.findMostFrequent(), "\x00")
	if !found {
		return nil
	}
	return &RootSuggestion{directory, strings.ReplaceAll(root, PlaceholderUser, "${user.name}")}
}
