package deploy

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
)

// MaxEvaluatedWorkflows is the number of changed instances whose workflows a plan evaluates. Each costs about as much as
// its compilation, so the limit keeps the plan of a large project fast.
const MaxEvaluatedWorkflows = 50

// RunSources contains what a report needs to evaluate the next run of each changed coordinator, before and after the
// plan, without the project or the cluster. It is redacted, and Apply does not read it.
type RunSources struct {
	Instances []InstanceChange `json:"instances"`
	// Before and After contain the instances' coordinators and the workflows that they start, sorted by address. They
	// list only the files that Oozie evaluates, whose content is in Plan.Texts.
	Before []release.Application `json:"before"`
	After  []release.Application `json:"after"`
}

// InstanceChange is a coordinator instance whose runs change.
type InstanceChange struct {
	Before release.Coordinator `json:"before"`
	After  release.Coordinator `json:"after"`
	// HasWorkflow is true for the first MaxEvaluatedWorkflows instances, whose workflows are in RunSources.
	HasWorkflow bool `json:"has_workflow,omitempty"`
}

// newRunSources returns the sources of the instances of the plan's release that differ from those of base, or nil.
func (p *Plan) newRunSources(base *release.Release) *RunSources {
	deployed, movedFrom := map[release.Identity]*release.Coordinator{}, map[release.Address]release.Address{}
	for _, instance := range base.Coordinators() {
		deployed[instance.Identity] = instance
	}
	for _, change := range p.Changes {
		movedFrom[change.Address] = change.MovedFrom
	}
	sources := &RunSources{}
	var oldAddresses, newAddresses []release.Address
	for _, instance := range p.Release.Coordinators() {
		identity := instance.Identity
		identity.Address = cmp.Or(movedFrom[identity.Address], identity.Address)
		identity.Bundle = cmp.Or(movedFrom[identity.Bundle], identity.Bundle)
		old := deployed[identity]
		if old == nil || old.Revision == instance.Revision || old.Definition == "" || instance.Definition == "" {
			continue
		}
		sources.Instances = append(sources.Instances,
			InstanceChange{trimInstance(old), trimInstance(instance), len(sources.Instances) < MaxEvaluatedWorkflows})
		oldAddresses, newAddresses = append(oldAddresses, old.Address), append(newAddresses, instance.Address)
	}
	if len(sources.Instances) == 0 {
		return nil
	}
	sources.Before, sources.After = trimApplications(base, oldAddresses), trimApplications(p.Release, newAddresses)
	return sources
}

func trimInstance(instance *release.Coordinator) release.Coordinator {
	return release.Coordinator{
		Identity: instance.Identity, Name: instance.Name, Definition: instance.Definition,
		Properties: instance.Properties, Secrets: instance.Secrets,
	}
}

// trimApplications returns the coordinators at addresses, and the workflows that the first MaxEvaluatedWorkflows of them
// start, with only what a run evaluates.
func trimApplications(from *release.Release, addresses []release.Address) []release.Application {
	var trimmed []release.Application
	isVisited, pathKey := map[release.Address]bool{}, release.KindCoordinator.PathProperty()
	var addApplication func(address release.Address, withWorkflows bool)
	addApplication = func(address release.Address, withWorkflows bool) {
		application := from.Application(address)
		if application == nil || isVisited[address] {
			return
		}
		isVisited[address] = true
		kept := release.Application{
			Address: address, Kind: application.Kind, Definition: application.Definition, Nodes: application.Nodes,
		}
		if application.Kind.IsScheduled() {
			kept.Properties = map[string]string{pathKey: application.Properties[pathKey]}
		}
		// A pinned workflow runs from the copy that its caller lists.
		if application.Kind.IsScheduled() || application.Layout == release.Classic {
			kept.Files = slices.DeleteFunc(slices.Clone(application.Files), func(file release.File) bool {
				return path.Ext(file.Path) != ".xml" || file.IsPinnedCopy() && !withWorkflows
			})
		}
		trimmed = append(trimmed, kept)
		if withWorkflows {
			for _, callee := range application.Uses {
				addApplication(callee, true)
			}
		}
	}
	for i, address := range addresses {
		addApplication(address, i < MaxEvaluatedWorkflows)
	}
	slices.SortFunc(trimmed, func(a, b release.Application) int {
		return strings.Compare(string(a.Address), string(b.Address))
	})
	return trimmed
}

// listVersions returns the files of both sides, with duplicates. s may be nil.
func (s *RunSources) listVersions() (versions []*FileVersion) {
	if s == nil {
		return nil
	}
	for _, application := range slices.Concat(s.Before, s.After) {
		for _, file := range application.Files {
			versions = append(versions, newFileVersion(file))
		}
	}
	return versions
}

// redactProperties replaces the properties of each instance with a redacted copy. s may be nil.
func (s *RunSources) redactProperties(redactor *jobconf.Redactor) {
	if s == nil {
		return
	}
	for _, change := range s.Instances {
		redactor.AddProperties(change.Before.Properties)
		redactor.AddProperties(change.After.Properties)
	}
	for i := range s.Instances {
		change := &s.Instances[i]
		change.Before.Properties = redactor.RedactProperties(change.Before.Properties)
		change.After.Properties = redactor.RedactProperties(change.After.Properties)
	}
}

// loadRunTexts adds the files of RunSources that do not change to Texts. One that is missing or edited is omitted.
func (p *Plan) loadRunTexts(ctx context.Context, readOld readFileFunc) error {
	old := map[release.Digest]*FileVersion{}
	for _, version := range p.RunSources.listVersions() {
		if _, isLoaded := p.Texts[version.Digest]; isLoaded || old[version.Digest] != nil || !version.mayBeText() {
			continue
		}
		if text, isText := p.readUploadText(version); isText {
			p.Texts[version.Digest] = text
		} else {
			old[version.Digest] = version
		}
	}
	return p.loadOldTexts(ctx, old, readOld)
}

// BuildRunReleases returns the sides of RunSources as releases whose files have their redacted content, or none if it is
// unavailable, and the target for which they were compiled. target is nil if the plan has no runs to compare.
func (p *Plan) BuildRunReleases() (before, after *release.Release, target *release.Target) {
	if p.RunSources == nil {
		return nil, nil, nil
	}
	contents := map[release.Digest]release.Content{}
	buildRelease := func(applications []release.Application) *release.Release {
		built := &release.Release{}
		for _, application := range applications {
			application.Files = slices.Clone(application.Files)
			for i, file := range application.Files {
				if text, isLoaded := p.Texts[file.Digest]; isLoaded && contents[file.Digest] == nil {
					contents[file.Digest] = release.Bytes(text)
				}
				application.Files[i].Content = contents[file.Digest]
			}
			built.Applications = append(built.Applications, &application)
		}
		return built
	}
	return buildRelease(p.RunSources.Before), buildRelease(p.RunSources.After), cmp.Or(p.Target, p.comparedTarget)
}
