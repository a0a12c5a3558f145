package replay

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/definition"
)

// maxSimulationCount bounds the search for files that does not progress along the job's route.
const maxSimulationCount = 500

// search returns the simulation of s that is most like the job, with the fewest mocks and files.
func (r *replayer) search(s subject) (*trial, error) {
	r.mocks = map[string]*simulator.Mock{}
	best, err := r.simulate(s, map[string]string{})
	if err != nil {
		return nil, err
	}
	best = r.addFiles(best)
	for _, step := range best.steps {
		best = r.removeDerivedError(best, step)
	}
	for _, name := range slices.Sorted(maps.Keys(best.initialFiles)) {
		files := maps.Clone(best.initialFiles)
		delete(files, name)
		if smaller, err := r.simulate(s, files); err == nil && !best.isBetterThan(smaller) {
			best = smaller
		}
	}
	return best, nil
}

// addFiles adds files to those of best until no file improves it.
func (r *replayer) addFiles(best *trial) *trial {
	for best.differingNode != nil {
		r.simulationCount = 0
		better := r.findBetterTrial(best)
		if better == nil {
			break
		}
		best = better
	}
	return best
}

// removeDerivedError returns a trial without the mock of step if the simulator derives the same error code from the
// source, and otherwise best. With the mock, the step would still fail after the source is corrected.
func (r *replayer) removeDerivedError(best *trial, step replayedStep) *trial {
	// A failed sub-workflow has no code that would identify the cause.
	if !step.hasFailed || step.mock == nil || step.mock.Error == nil || step.mock.Error.Code == "" {
		return best
	}
	r.mocks[step.mockKey] = nil
	if unmocked, err := r.simulate(best.subject, best.initialFiles); err == nil {
		unmocked = r.addFiles(unmocked)
		isReproduced := slices.ContainsFunc(unmocked.steps, func(other replayedStep) bool {
			return other.mockKey == step.mockKey && other.hasSameResult
		})
		if isReproduced && !best.isBetterThan(unmocked) {
			return unmocked
		}
	}
	r.mocks[step.mockKey] = step.mock
	return best
}

// findBetterTrial adds files to those of start until its first differing node agrees with the job. A node can need
// several files, so the search is depth-first. It returns nil if it finds none.
func (r *replayer) findBetterTrial(start *trial) *trial {
	var undecided []*trial
	for _, candidate := range r.listCandidates(start) {
		if r.simulationCount >= maxSimulationCount {
			return nil
		}
		files := maps.Clone(start.initialFiles)
		files[candidate.name] = candidate.content
		next, err := r.simulate(start.subject, files)
		switch {
		case err != nil:
		case next.isBetterThan(start):
			return next
		case slices.Equal(next.differingPath, start.differingPath):
			undecided = append(undecided, next)
		}
	}
	for _, next := range undecided {
		if better := r.findBetterTrial(next); better != nil {
			return better
		}
	}
	return nil
}

// file is an entry of a run block's files.
type file struct{ name, content string }

// listCandidates returns the files that may change the result of the differing node of t.
func (r *replayer) listCandidates(t *trial) (candidates []file) {
	isDeclared := func(name string) bool {
		return slices.ContainsFunc([]string{"", "/", "/" + sampleName}, func(suffix string) bool {
			_, found := t.initialFiles[name+suffix]
			return found
		})
	}
	for _, uri := range t.finalFiles.ListQueries(t.differingPath) {
		if name := r.buildSamplePath(uri); !isDeclared(name) {
			candidates = append(candidates,
				file{name, ""}, file{name + "/", ""}, file{name, sampleName}, file{name + "/" + sampleName, sampleName})
		}
	}
	if action, isAction := t.differingNode.Node.(*definition.Action); !isAction || action.Type() != "fs" {
		return candidates
	}
	for _, uri := range listRequiredPaths(t.differingNode) {
		if name := r.buildSamplePath(uri); !isDeclared(name) && !t.finalFiles.Exists(name) {
			return append(candidates, file{name + "/", ""}, file{name, ""})
		}
	}
	return candidates
}

// listRequiredPaths returns the paths and globs that must exist for the operations of an fs action, in their order.
func listRequiredPaths(run *simulator.NodeRun) (uris []string) {
	for _, operation := range run.Body.ChildrenExcept() {
		switch operation.Local() {
		case "move":
			uris = append(uris, operation.Attr("source"), getParent(operation.Attr("target")))
		case "chmod", "chgrp":
			uris = append(uris, operation.Attr("path"))
		}
	}
	return uris
}

func getParent(uri string) string {
	parent, _ := path.Split(strings.TrimSuffix(uri, "/"))
	return parent
}

// sampleName replaces a wildcard, and is the content of a file that must not be empty.
const sampleName = "x"

var (
	alternativesPattern = regexp.MustCompile(`\{([^,{}]*)[^{}]*\}|\[([^\]^])[^\]]*\]`)
	wildcardPattern     = regexp.MustCompile(`\*+|\?`)
)

// buildSamplePath returns a path that matches the glob uri, without the target's name node and a final slash.
func (r *replayer) buildSamplePath(uri string) string {
	if absolutePath, found := strings.CutPrefix(uri, r.target.NameNode+"/"); found {
		uri = "/" + absolutePath
	}
	uri = alternativesPattern.ReplaceAllString(uri, "$1$2")
	return strings.TrimSuffix(wildcardPattern.ReplaceAllString(uri, sampleName), "/")
}
