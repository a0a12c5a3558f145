package render

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// placeholderPattern matches a build tool's placeholder. EL reads its first group as a variable and the rest as members,
// so no job property gives it a value in a definition.
var placeholderPattern = regexp.MustCompile(`\$\{(\w+)(?:\.\w+)+\}`)

// findUnresolvedVariable returns the variable that err reports as not being a job property, or "".
func findUnresolvedVariable(err error) string {
	if unresolved, found := errors.AsType[*simulator.UnresolvedVariableError](err); found {
		return unresolved.Name
	}
	if unset, found := errors.AsType[*timetable.UnsetError](err); found {
		return unset.Key
	}
	return ""
}

// ExplainError adds the source location and the remedies to an error from rendering application, if a placeholder
// caused it. It returns any other error unchanged.
func (r *Renderer) ExplainError(application *release.Application, err error) error {
	variables := map[string]bool{findUnresolvedVariable(err): true}
	remedies := describePlaceholders(application, variables)
	for _, address := range application.Uses {
		remedies = append(remedies, describePlaceholders(r.release.Application(address), variables)...)
	}
	if len(remedies) == 0 {
		return err
	}
	return fmt.Errorf("cannot render %s: %w\n%s", application.Address, err, strings.Join(remedies, "\n"))
}

// ListRemedies describes the unset params and the placeholders that the errors of workflow and of its sub-workflows
// name. workflow may be nil.
func (r *Renderer) ListRemedies(workflow *Workflow) (remedies []string) {
	if workflow == nil {
		return nil
	}
	variables := map[string]bool{}
	for _, step := range workflow.Steps {
		if step.unresolvedVariable != "" {
			variables[step.unresolvedVariable] = true
		}
		remedies = append(remedies, r.ListRemedies(step.Child)...)
	}
	if application := r.release.Application(workflow.Address); application != nil {
		remedies = slices.Concat(remedies, describeUnsetParams(application, variables),
			describePlaceholders(application, variables))
	}
	slices.Sort(remedies)
	return slices.Compact(remedies)
}

// describeUnsetParams names the params among variables. An imported workflow reads params that it does not require.
func describeUnsetParams(application *release.Application, variables map[string]bool) []string {
	var names []string
	for _, param := range application.Params {
		if variables[param.Key] {
			names = append(names, param.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("These params of %s have no value: %s", application.Address, strings.Join(names, ", "))}
}

// describePlaceholders returns a remedy for each of the definition and the defaults file of application that has
// placeholders which start with one of variables.
func describePlaceholders(application *release.Application, variables map[string]bool) (remedies []string) {
	if len(variables) == 0 {
		return nil
	}
	defaultsPath := application.DefaultsPath()
	for _, file := range application.Files {
		if file.Path != application.Definition && file.Path != defaultsPath {
			continue
		}
		placeholders := strings.Join(findPlaceholders(file, variables), ", ")
		switch {
		case placeholders == "":
		case file.Path == defaultsPath:
			remedies = append(remedies, fmt.Sprintf("%s: Oozie cannot evaluate %s. Replace each build placeholder "+
				"in this file with its value.", file.Source, placeholders))
		default:
			remedies = append(remedies, fmt.Sprintf("%s: Oozie cannot evaluate %s in %s, whatever the params. Replace "+
				"each build placeholder with its value; import puts them in the locals of project.hcl.",
				application.Location, placeholders, application.Address))
		}
	}
	return remedies
}

// findPlaceholders returns the distinct placeholders of file that start with one of variables, sorted.
func findPlaceholders(file release.File, variables map[string]bool) []string {
	content, err := release.ReadContent(file.Content)
	if err != nil {
		return nil // The error that is being explained is still reported.
	}
	placeholders := map[string]bool{}
	for _, match := range placeholderPattern.FindAllStringSubmatch(string(content), -1) {
		if variables[match[1]] {
			placeholders[match[0]] = true
		}
	}
	return slices.Sorted(maps.Keys(placeholders))
}
