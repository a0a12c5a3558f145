package discovery

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// callSite is an element that starts another application.
type callSite struct {
	element    *xmltree.Element
	kind       release.Kind
	propagates bool
}

func (d *Document) listCallSites() (all []callSite) {
	for _, e := range FindAll(d.Root, "action", "sub-workflow") {
		all = append(all, callSite{e, release.KindWorkflow, e.Child("propagate-configuration") != nil})
	}
	for _, e := range FindAll(d.Root, "action", "workflow") {
		all = append(all, callSite{e, release.KindWorkflow, true})
	}
	for _, e := range FindAll(d.Root, "coordinator") {
		all = append(all, callSite{e, release.KindCoordinator, true})
	}
	return all
}

// unknownRoot is the placeholder for an unknown root, so that paths from wf:appPath() can still be resolved.
const unknownRoot = "hdfs://unknown/root"

// URI returns the path with which Howdah submits d to Oozie.
func (t *Tree) URI(d *Document) string {
	root := cmp.Or(t.Root, unknownRoot)
	if path.Base(d.Path) == string(d.Kind)+".xml" {
		return strings.TrimSuffix(root+"/"+d.Dir(), "/.")
	}
	return root + "/" + d.Path
}

// buildCallGraph simulates every known submission of each document, to find the call paths that are the same in all.
func (t *Tree) buildCallGraph() {
	for _, d := range t.Documents {
		for _, p := range slices.Concat([]*Properties{d.Properties}, d.Alternatives) {
			if p != nil {
				j := p.newJob(d)
				j.appPath = cmp.Or(t.qualifyURI(p.SubmittedPath()), t.URI(d))
				t.simulateJob(d, j)
			}
		}
	}
	for _, kind := range kindsByPrecedence {
		for _, d := range t.Documents {
			if d.Kind == kind && len(d.jobs) == 0 {
				t.simulateJob(d, &job{defaults: d.defaults, appPath: t.URI(d)})
			}
		}
	}
	done := map[*Document]bool{}
	for _, d := range t.Documents {
		t.resolveCalls(d, done)
	}
}

// simulateJob records j as a job of d, and recurses into the applications that it starts.
func (t *Tree) simulateJob(d *Document, j *job) {
	const maxJobs = 32
	if len(d.jobs) == maxJobs {
		d.markUntrackedJobs()
		return
	}
	d.jobs = append(d.jobs, j)
	for _, call := range d.listCallSites() {
		uri := t.qualifyURI(j.evaluate(call.element.ChildText("app-path")).text)
		child := &job{arguments: map[string]partialValue{}, appPath: uri}
		for _, property := range slices.Concat(FindAll(d.Root, "global", "configuration", "property"),
			FindAll(call.element, "configuration", "property")) {
			key, text := property.ChildText("name"), property.ChildText("value")
			if v := j.evaluate(text); text != "" {
				v.setByCaller = v.setByCaller || text != "${"+key+"}"
				child.arguments[key] = v
			}
		}
		callee := t.findByURI(resolveDefinitionURI(uri, call.kind))
		if callee == nil || callee.Kind != call.kind {
			for key, v := range child.arguments {
				t.callerKeys[key] = t.callerKeys[key] || v.setByCaller
			}
			continue
		}
		child.defaults = callee.defaults
		if call.propagates {
			child.parent = j
		}
		if !slices.Contains(d.callees, callee) {
			d.callees = append(d.callees, callee)
		}
		t.simulateJob(callee, child)
	}
}

func (d *Document) markUntrackedJobs() {
	if !d.hasUntrackedJobs {
		d.hasUntrackedJobs = true
		for _, callee := range d.callees {
			callee.markUntrackedJobs()
		}
	}
}

// maxCallDepth keeps a chain of references under the 50 levels of sub-workflows that the compiler allows.
const maxCallDepth = 48

// resolveCalls sets d.Calls, callees first. It omits a call that would close a cycle or exceed maxCallDepth.
func (t *Tree) resolveCalls(d *Document, done map[*Document]bool) {
	if _, visited := done[d]; visited || t.Root == "" {
		return
	}
	done[d] = false
	for _, call := range d.listCallSites() {
		element := call.element.Child("app-path")
		uri := t.resolveConstantURI(d, FindText(element))
		rest, isUnderRoot := strings.CutPrefix(resolveDefinitionURI(uri, call.kind), t.Root+"/")
		callee := t.byPath[rest]
		if !isUnderRoot || callee == nil || callee.Kind != call.kind || uri != t.URI(callee) && callee.ReadsOwnPath() {
			continue
		}
		t.resolveCalls(callee, done)
		if done[callee] && callee.callDepth < maxCallDepth {
			d.Calls[element], d.callDepth = callee, max(d.callDepth, callee.callDepth+1)
		}
	}
	done[d] = true
}

// resolveConstantURI returns the URI that text evaluates to in all jobs of d, or "" if it can vary.
func (t *Tree) resolveConstantURI(d *Document, text string) string {
	uris := map[string]bool{}
	for _, j := range d.jobs {
		v := j.evaluate(text)
		if !v.known || v.setByCaller || d.hasUntrackedJobs && len(v.keys) > 0 ||
			slices.ContainsFunc(v.keys, func(key string) bool { return t.callerKeys[key] }) {
			return ""
		}
		uris[t.qualifyURI(v.text)] = true
	}
	if len(uris) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(uris))[0]
}

// IsRelocated reports whether d.Properties submits d from a location other than its path under the root.
func (t *Tree) IsRelocated(d *Document) bool {
	if d.Properties.submittedKind() == "" {
		return false
	}
	uri := t.qualifyURI(d.Properties.definitionURI())
	if t.Root == "" {
		return !strings.HasSuffix(uri, "/"+d.Path)
	}
	return uri != t.Root+"/"+d.Path
}
