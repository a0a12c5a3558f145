package lower

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/action"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// restrictIntegerOperands requires an integer for each param of value that el.Print converts to one.
func (b *builder) restrictIntegerOperands(value model.Value, context el.PrintContext) model.Value {
	for _, key := range el.ListIntegerParams(value.Expr, context) {
		if p := b.result.findParam(key); p != nil {
			p.rules = append(p.rules, checkIntegerOperand)
		}
	}
	return value
}

// buildChecks returns the guard's run-time check for each constraint of the destructive path in value.
func (b *builder) buildChecks(value model.Value, constraints []pathguard.Constraint, usage string) []pathguard.Check {
	var checks []pathguard.Check
	for _, constraint := range constraints {
		if isUnchecked(constraint.Value) {
			b.Errorf(value.Range, diag.DangerousDelete,
				"%s, and unchecked text cannot be guarded. Write the expression in el(...).", usage)
			continue
		}
		b.checkPathSource(value, constraint, usage)
		checks = append(checks, pathguard.Check{
			Constraint: constraint, Name: b.describeExpr(constraint.Value),
			Sensitive: b.model.IsSensitive(value.With(constraint.Value)),
		})
	}
	return checks
}

// encodeNormalized normalizes document, sets the result's Document to it, and returns its tree.
func (b *builder) encodeNormalized(document definition.Document) *xmltree.Element {
	switch document := document.(type) {
	case *definition.Workflow:
		document.Credentials = b.lowerCredentials()
		b.configureSystemLibPath()
		document.Global = definition.Global{
			ResourceManager: new(el.Display(model.ResourceManager)), NameNode: new(el.Display(model.NameNode)),
			Configuration: hoistCommonProperties(b.actions),
		}
	case *definition.Coordinator:
		b.checkOutputURIs()
	}
	// With its job properties as parameters, the application runs however it is submitted.
	header := document.GetHeader()
	for _, key := range slices.Sorted(maps.Keys(b.result.properties)) {
		parameter := definition.Parameter{Name: key, Default: new(b.result.properties[key])}
		header.Parameters = append(header.Parameters, parameter)
	}
	b.exportRunTimeDefaults(document)
	b.checkConstantDefaults()
	root := document.Element()
	b.result.Document = xmltree.Encode(root)
	return root
}

// configureSystemLibPath enables the system libpath if an action needs a sharelib, unless the source decides that.
func (b *builder) configureSystemLibPath() {
	result := b.result
	switch declared, isDeclared := result.properties[schema.SystemLibPathProperty]; {
	case result.findParam(schema.SystemLibPathProperty) != nil:
	case !isDeclared:
		usesSharelib := slices.ContainsFunc(b.actions, func(lowered action.Result) bool { return lowered.UsesSharelib })
		result.properties[schema.SystemLibPathProperty] = strconv.FormatBool(usesSharelib)
	case declared == "false":
		// The user supplies the engines' jars.
		result.Sharelibs = slices.DeleteFunc(result.Sharelibs, func(name string) bool { return name != "oozie" })
	}
}

// checkOutputURIs checks the URIs of a coordinator's outputs as destructive paths.
func (b *builder) checkOutputURIs() {
	for _, output := range b.model.Coordinator.Outputs {
		if output.Dataset != nil && isOutsideHCatalog(output.Dataset) && !output.Bool("keep_on_rerun", false) {
			b.CheckDestructivePath(output.Dataset.Block.Value("uri"), pathguard.Rule{},
				"Oozie's rerun of a coordinator deletes this output's instances")
		}
	}
}

// checkConstantDefaults checks each constant default like any other value, once all uses of its param are known.
func (b *builder) checkConstantDefaults() {
	for _, p := range b.result.params {
		if !p.HasConstantDefault || p.IsInvalid {
			continue
		}
		if err := p.checkValue(p.Default); err != nil {
			b.Errorf(p.DefaultValue.Range, diag.InvalidDefault, "param.%s: %s", p.Name, diag.FormatSentence(err))
		}
	}
}

// hoistCommonProperties removes the properties that all launcher actions have from them, and returns those.
func hoistCommonProperties(actions []action.Result) []definition.Property {
	var launchers []*definition.Action
	hasFSAction := false
	for _, lowered := range actions {
		if lowered.Type == nil || lowered.Type.Name == "custom" {
			// A sub-workflow would get them as job properties, and what a custom action does with them is unknown.
			return nil
		}
		if lowered.Type.Launcher {
			launchers = append(launchers, lowered.Node)
		}
		hasFSAction = hasFSAction || lowered.Type.Name == "fs"
	}
	if len(launchers) < 2 {
		return nil
	}
	common := slices.DeleteFunc(launchers[0].Configuration(), func(property definition.Property) bool {
		return hasFSAction && !isIgnoredByFSAction(property)
	})
	for i := 1; i < len(launchers) && len(common) > 0; i++ {
		isSet := map[definition.Property]bool{}
		for _, property := range launchers[i].Configuration() {
			isSet[property] = true
		}
		common = slices.DeleteFunc(common, func(property definition.Property) bool { return !isSet[property] })
	}
	if len(common) > 0 {
		removeProperties(launchers, common)
	}
	return common
}

func removeProperties(actions []*definition.Action, properties []definition.Property) {
	isRemoved := make(map[definition.Property]bool, len(properties))
	for _, property := range properties {
		isRemoved[property] = true
	}
	for _, node := range actions {
		remaining := slices.DeleteFunc(node.Configuration(), func(property definition.Property) bool {
			return isRemoved[property]
		})
		i := slices.Index(node.Body.Children, node.Body.Child("configuration"))
		if len(remaining) == 0 {
			node.Body.Children = slices.Delete(node.Body.Children, i, i+1)
		} else {
			node.Body.Children[i] = definition.BuildConfiguration(remaining)
		}
	}
}

var enginePrefixes = []string{"mapred", schema.LauncherPrefix, "oozie.action.", "tez.", "yarn.", "hive.", "spark."}

// isIgnoredByFSAction reports whether an fs action, which also gets <global>, is the same with property as without it.
func isIgnoredByFSAction(property definition.Property) bool {
	return !strings.Contains(property.Value, "(") &&
		slices.ContainsFunc(enginePrefixes, func(prefix string) bool {
			return strings.HasPrefix(property.Name, prefix)
		})
}
