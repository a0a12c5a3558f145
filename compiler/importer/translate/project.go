package translate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// ProjectFile is the name of the file with the blocks that belong to no application.
const ProjectFile = "project.hcl"

// Project is the translation state of a tree.
type Project struct {
	// Drafts are in the order of the tree's documents.
	Drafts []*Draft

	name             string
	tree             *discovery.Tree
	drafts           map[*discovery.Document]*Draft
	maxWorkflowBytes int

	locals       labelAllocator
	placeholders map[string]string
}

// NewProject assigns a label to each document of tree.
func NewProject(name string, tree *discovery.Tree) *Project {
	p := &Project{name: labelAllocator{}.allocate(name), tree: tree, drafts: map[*discovery.Document]*Draft{},
		locals: labelAllocator{}, placeholders: map[string]string{}}
	candidateCounts := map[string]int{}
	for _, d := range tree.Documents {
		for _, label := range p.listLabelCandidates(d) {
			candidateCounts[string(d.Kind)+" "+strings.ToLower(label)]++
		}
	}
	allocators := map[release.Kind]labelAllocator{release.KindWorkflow: {"project": true}, release.KindCoordinator: {},
		release.KindBundle: {}}
	for _, d := range tree.Documents {
		labels := p.listLabelCandidates(d)
		unique := slices.IndexFunc(labels, func(label string) bool {
			return candidateCounts[string(d.Kind)+" "+strings.ToLower(label)] == 1
		})
		if unique < 0 {
			unique = len(labels) - 1
		}
		draft := &Draft{Document: d, Label: allocators[d.Kind].allocate(labels[unique]), project: p,
			uncheckedReasons: map[XMLLocation]string{}, rawXMLReasons: map[string]string{}}
		p.Drafts, p.drafts[d] = append(p.Drafts, draft), draft
		if d.Kind == release.KindWorkflow {
			p.maxWorkflowBytes = max(p.maxWorkflowBytes, d.Size)
		}
		// Labels are assigned here, so that they do not depend on the order in which drafts are translated.
		discovery.WalkTexts(d.Root, func(_ *xmltree.Element, text string) {
			for _, match := range el.Placeholder.FindAllStringSubmatch(text, -1) {
				if p.placeholders[match[1]] == "" {
					p.placeholders[match[1]] = p.locals.allocate(match[1])
				}
			}
		})
	}
	return p
}

func (p *Project) hasTargetSetting(name string) bool {
	return name == "name_node" && p.tree.NameNode != "" || name == "resource_manager" && p.tree.ResourceManager != ""
}

// RenderSource returns the content of ProjectFile, with a local for each placeholder that drafts use.
func (p *Project) RenderSource(drafts ...*Draft) []byte {
	project := newBlock("project", p.name).add(newSetting("lib_layout", quoteString(string(release.Classic))))
	locals := newBlock("locals")
	locals.comment = "A build tool filled these in before the files were deployed. Give each its value, or make it a " +
		"variable."
	var used []string
	for _, d := range drafts {
		used = append(used, d.Placeholders...)
	}
	slices.Sort(used)
	for _, name := range slices.Compact(used) {
		locals.add(newSetting(p.placeholders[name], formatUnchecked("${"+name+"}")))
	}
	file := (&item{}).add(project).addSection(p.buildTargetBlock()).addSection(locals.nilIfEmpty())
	source, _ := renderHCL(file.body...)
	return source
}

func (p *Project) buildTargetBlock() *item {
	tree := p.tree
	target := newBlock("target", "cluster")
	if tree.Root == "" {
		target.comment = "The location of these files on the cluster is unknown. Set root to the hdfs:// URI of the " +
			"imported directory."
		if suggestion := tree.SuggestRoot(); suggestion != nil {
			target.comment += "\nThe properties files locate its subdirectory " + suggestion.Directory +
				" at " + suggestion.Root + "."
		}
		target.add(newSetting("root", quoteString(release.StateDir+"/local")))
	} else {
		target.add(newSetting("root", quoteURI(tree.Root)))
	}
	if tree.NameNode != "" && !strings.HasPrefix(tree.Root, tree.NameNode+"/") {
		target.add(newSetting("name_node", quoteString(tree.NameNode)))
	}
	if tree.ResourceManager != "" {
		target.add(newSetting("resource_manager", quoteString(tree.ResourceManager)))
	}
	if tree.HasSpark3 {
		platform := newSetting("platform", quoteString(schema.Cloudera71))
		platform.comment = "The spark3 action is Cloudera's. `howdah doctor` suggests the server's platform."
		target.addSection(platform)
	}
	if tree.Version < schema.Oozie51 {
		version := newSetting("oozie_version", quoteString(tree.Version.String()))
		version.comment = "No document needs Oozie 5, and these schemas run on every version from 4.3. Put the " +
			"server's version here."
		target.addSection(version)
	}
	server := newBlock("server")
	if tree.ServerZone != "" {
		server.add(newSetting("timezone", quoteString(tree.ServerZone)))
	}
	if p.maxWorkflowBytes > schema.DefaultServer().MaxWorkflowBytes {
		server.add(newSetting("max_workflow_bytes", strconv.Itoa(2*p.maxWorkflowBytes)))
		server.comment = "A workflow is larger than Oozie allows by default. Put the site's real limit here."
	}
	return target.addSection(server.nilIfEmpty())
}

func quoteURI(uri string) string {
	return strings.ReplaceAll(quoteString(uri), discovery.PlaceholderUser, "${target.user}")
}
