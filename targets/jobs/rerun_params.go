package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store"
)

// providedProperty lists, as JSON, the keys of the params that were set for a job. Oozie stores the defaults that a job
// picks up in the same way as the values that were submitted.
const providedProperty = "howdah.provided"

// formatProvidedProperty returns the providedProperty of workflow. That of a job with a parent has the job's id,
// because the job may have inherited its parent's.
func formatProvidedProperty(workflow *oozie.Workflow) string {
	if workflow.ParentID == "" {
		return providedProperty
	}
	return providedProperty + "." + workflow.ID
}

func encodeKeys(keys []string) string {
	keys = append([]string{}, keys...)
	slices.Sort(keys)
	encoded, _ := json.Marshal(slices.Compact(keys)) // Strings have an encoding.
	return string(encoded)
}

// decodeProvidedKeys returns the keys in the providedProperty of workflow, and whether it has that property.
func decodeProvidedKeys(workflow *oozie.Workflow) (keys []string, isRecorded bool) {
	err := json.Unmarshal([]byte(workflow.Conf[formatProvidedProperty(workflow)]), &keys)
	return keys, err == nil
}

// listProvidedKeys returns the keys of the properties that a user or a parent set for a job of application.
func (s *Service) listProvidedKeys(
	ctx context.Context, workflow *oozie.Workflow, application *release.Application,
) ([]string, error) {
	if keys, isRecorded := decodeProvidedKeys(workflow); isRecorded {
		return keys, nil
	}
	ownDefaults, err := s.readOwnDefaults(ctx, workflow.ID)
	if err != nil {
		return nil, err
	}
	passed, err := s.readPassedKeys(ctx, workflow)
	if err != nil {
		return nil, err
	}
	versions, err := s.listKeptVersions(ctx, application)
	if err != nil {
		return nil, err
	}
	var keys []string
	for key, value := range workflow.Conf {
		matches := func(template string) bool {
			return value == jobconf.Substitute(template, func(key string) (string, bool) {
				return workflow.Conf[key], workflow.Conf[key] != ""
			})
		}
		isFromRelease := slices.ContainsFunc(versions,
			func(version *release.Application) bool { return matches(version.Properties[key]) })
		isParam := slices.ContainsFunc(application.Params, func(param release.Param) bool { return param.Key == key })
		_, isProperty := application.Properties[key]
		switch {
		case value == "" || key == release.KindWorkflow.PathProperty():
		case isParam && passed[key], isParam && !isFromRelease && !matches(ownDefaults[key]),
			isProperty && passed[key] && !isFromRelease:
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// readOwnDefaults returns the defaults in the definition that the job id last ran.
func (s *Service) readOwnDefaults(ctx context.Context, id string) (map[string]string, error) {
	document, err := s.Oozie.GetDefinition(ctx, id)
	if err != nil {
		return nil, err
	}
	defaults, err := parseDefaults([]byte(document))
	if err != nil {
		return nil, fmt.Errorf("cannot parse the definition of %s: %w", id, err)
	}
	return defaults, nil
}

// listKeptVersions returns application, and its versions in the earlier releases that the root keeps.
func (s *Service) listKeptVersions(
	ctx context.Context, application *release.Application,
) ([]*release.Application, error) {
	releases, err := s.Root.ReadReleases(ctx)
	versions := []*release.Application{application}
	for _, earlier := range releases {
		if version := earlier.Application(application.Address); version != nil {
			versions = append(versions, version)
		}
	}
	return versions, err
}

// checkDroppedProperties rejects the rerun if the last run has one of Oozie's own properties from an earlier release,
// and the deployed release no longer sets it. A rerun cannot remove a property.
func (r *Rerun) checkDroppedProperties(ctx context.Context) error {
	unsetKeys := slices.DeleteFunc(slices.Sorted(maps.Keys(r.workflow.Conf)), func(key string) bool {
		isInterpreted := strings.HasPrefix(key, "oozie.") && key != jobconf.SensitiveKeysProperty &&
			key != release.KindCoordinator.PathProperty() && key != release.KindBundle.PathProperty()
		return !isInterpreted || r.workflow.Conf[key] == "" || r.properties[key] != "" ||
			slices.Contains(r.retainedKeys, key)
	})
	if len(unsetKeys) == 0 {
		return nil
	}
	releases, err := r.service.Root.ReadReleases(ctx)
	if err != nil {
		return err
	}
	previousProperties := map[string]string{}
	for _, kept := range releases {
		// Addresses may have changed since, so every application counts.
		for _, application := range kept.Applications {
			maps.Copy(previousProperties, application.Properties)
		}
		for _, instance := range kept.Coordinators() {
			maps.Copy(previousProperties, instance.Properties)
		}
	}
	for _, key := range unsetKeys {
		if _, wasSet := previousProperties[key]; wasSet {
			return fmt.Errorf("the deployed release no longer sets the property %q, and a rerun would keep the last "+
				"run's value; %s", key, r.alternative)
		}
	}
	return nil
}

// readPassedKeys returns the keys of the properties that the parent of workflow passed to it.
func (s *Service) readPassedKeys(ctx context.Context, workflow *oozie.Workflow) (map[string]bool, error) {
	kind, parentID, _, err := oozie.ParseID(workflow.ParentID)
	if err != nil {
		return nil, nil
	}
	parent, err := s.GetJob(ctx, kind, parentID)
	if err != nil {
		return nil, fmt.Errorf("cannot read job %s, which started %s: %w", parentID, workflow.ID, err)
	}
	var call *xmltree.Element
	if kind == oozie.CoordinatorJob {
		document, err := s.Oozie.GetDefinition(ctx, parentID)
		if err != nil {
			return nil, err
		}
		root, err := xmltree.Parse([]byte(document))
		if err != nil {
			return nil, fmt.Errorf("cannot parse the definition of %s: %w", parentID, err)
		}
		call = root.Child("action").Child("workflow")
	} else {
		// A rerun of the parent replaces the action that started this job.
		i := slices.IndexFunc(parent.Actions, func(action oozie.Action) bool { return action.ExternalID == workflow.ID })
		if i < 0 {
			return nil, nil
		}
		call, err = xmltree.Parse([]byte(parent.Actions[i].Conf))
		if err != nil {
			return nil, fmt.Errorf("cannot parse the action %s: %w", parent.Actions[i].ID, err)
		}
	}
	passed := map[string]bool{}
	for property := range call.Child("configuration").ChildrenNamed("property") {
		if property.ChildText("value") != "" {
			passed[property.ChildText("name")] = true
		}
	}
	if kind == oozie.CoordinatorJob || call.Child("propagate-configuration") != nil {
		for key := range parent.Conf {
			passed[key] = true
		}
	}
	return passed, nil
}

// parseDefaults returns the defaults in the <parameters> of a document.
func parseDefaults(document []byte) (map[string]string, error) {
	parsed, err := definition.Parse(document)
	if err != nil {
		return nil, err
	}
	defaults := map[string]string{}
	for _, parameter := range slices.Backward(parsed.GetHeader().Parameters) {
		if parameter.Default != nil {
			defaults[parameter.Name] = *parameter.Default
		}
	}
	return defaults, nil
}

// addDefaults adds the deployed workflow's defaults to r.properties, since those of the last run would override them.
func (r *Rerun) addDefaults(ctx context.Context) error {
	document, err := store.ReadFile(ctx, r.service.Store, r.Application.Definition)
	if err != nil {
		return err
	}
	defaults, err := parseDefaults(document)
	if err != nil {
		return fmt.Errorf("cannot parse %s: %w", r.Application.Definition, err)
	}
	name := r.Application.DefaultsPath()
	if slices.ContainsFunc(r.Application.Files, func(file release.File) bool { return file.Path == name }) {
		content, err := store.ReadFile(ctx, r.service.Store, name)
		if err != nil {
			return err
		}
		entries, err := jobconf.DecodeXML(content, nil)
		if err != nil {
			return fmt.Errorf("cannot parse %s: %w", name, err)
		}
		_, isRecorded := r.workflow.Conf[providedProperty]
		isRecorded = isRecorded && r.workflow.ParentID == ""
		for key, value := range entries.ToMap() {
			// Without a record, the value of an undeclared property may have been set by a user or a parent.
			if isRecorded || slices.ContainsFunc(r.Params, func(p release.Param) bool { return p.Key == key }) {
				defaults[key] = value
			}
		}
	}
	maps.DeleteFunc(r.properties, func(_, value string) bool { return value == "" })
	maps.Copy(defaults, r.properties)
	r.properties = defaults
	return nil
}
