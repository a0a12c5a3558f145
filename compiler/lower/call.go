package lower

import (
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/action"
	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// maxSubWorkflowDepth is Oozie's default for oozie.action.subworkflow.max.depth.
const maxSubWorkflowDepth = 50

// lowerCall returns the path and the job properties with which Oozie starts the callee of call as a job of its own.
func (b *builder) lowerCall(call *model.Call) (appPath model.Value, properties []model.Entry) {
	if call.Callee == nil {
		if !call.AppPath.IsSet() {
			return model.Value{}, call.Properties
		}
		call.AppPath.CheckScheme(b.Collector, b.Target())
		b.addExternal(call.AppPath, "app_path")
		return call.AppPath.ClusterPath(b.Collector), call.Properties
	}
	callee := b.getCallee(call)
	b.addDependency(callee, call.Range)
	appPath = model.Value{Expr: b.deployCallee(callee, call.Range), Range: call.Range}
	if call.ResolvesTo != "" && call.ResolvesTo == el.Display(appPath.Expr) {
		// With the declared path, a param in it can still be set at submission.
		appPath = call.AppPath
	}
	if !call.IsBound {
		return appPath, call.Properties
	}
	b.checkArguments(call)
	for _, argument := range call.Arguments {
		if !argument.IsInherited {
			properties = append(properties, model.Entry{Key: argument.Param.Key, Value: argument.Value})
		}
	}
	// The caller's job properties would otherwise override the callee's own.
	for _, key := range slices.Sorted(maps.Keys(callee.properties)) {
		if value := callee.properties[key]; b.result.properties[key] != value || model.IsAlwaysInherited(key) {
			properties = append(properties, model.Entry{Key: key, Expr: el.Literal(value), Range: call.Range})
			b.result.isPrivate = b.result.isPrivate || !callee.Shared
		}
	}
	b.result.isPrivate = b.result.isPrivate || len(call.Secrets) > 0 && callee.isPrivate
	return appPath, properties
}

func (b *builder) getCallee(call *model.Call) *Application {
	return b.environment.Callees.GetLowered(call.Callee.Address)
}

// listSecrets returns the lowered form of call.Secrets.
func (b *builder) listSecrets(call *model.Call) []*param {
	var secrets []*param
	for _, secret := range call.Secrets {
		secrets = append(secrets, b.getCallee(call).getParam(secret))
	}
	return secrets
}

// addDependency records that the application starts callee, and so needs what callee needs of the cluster.
func (b *builder) addDependency(callee *Application, source hcl.Range) {
	result := b.result
	if callee.depth == maxSubWorkflowDepth && !result.Kind.IsScheduled() {
		b.Errorf(source, diag.SubWorkflowsTooDeep,
			"This makes a chain of more than %d sub-workflows, which Oozie fails (SUBWF001). Inline some of them.",
			maxSubWorkflowDepth)
	}
	result.depth = max(result.depth, callee.depth+1)
	result.Uses = append(result.Uses, callee.Address)
	result.Sharelibs = append(result.Sharelibs, callee.Sharelibs...)
}

// deployCallee returns the URI by which the application starts callee. For a pinned workflow it deploys a copy that is
// stored by digest, so that a job keeps the version that it started with.
func (b *builder) deployCallee(callee *Application, source hcl.Range) el.Expr {
	if callee.Layout == release.Classic || callee.Kind.IsScheduled() {
		return b.buildSubmittedURI(callee)
	}
	if !callee.isRelocatable {
		callee = b.environment.Callees.GetRelocated(callee.Address)
	}
	for _, file := range callee.Files {
		if file.Role == release.RoleContent {
			b.files.Add(file, source)
		}
	}
	file := newGeneratedFile("", release.RoleContent, callee.Document, callee.isPrivate)
	directory := artifact.ContentDirectory(file.Digest, !callee.isPrivate)
	file.Path, file.Source = path.Join(directory, model.DefaultFileName(callee.Kind)), string(callee.Address)
	b.files.Add(file, source)
	return b.buildRootURI(directory)
}

// checkArguments applies the constraints of the callee's params to the arguments of call, and passes them on to the
// params that those read.
func (b *builder) checkArguments(call *model.Call) {
	callee := b.getCallee(call)
	for _, argument := range call.Arguments {
		if !argument.Param.IsInvalid {
			b.checkArgument(callee, callee.getParam(argument.Param), argument.Value)
		}
	}
}

func (b *builder) checkArgument(callee *Application, p *param, argument model.Value) {
	b.checkParamPaths(callee, p, argument)
	text, known := argument.Static()
	switch own := b.model.ParamOf(argument.Expr); {
	case known && p.Sensitive && text != "":
		// Analysis has rejected it.
	case known:
		if err := p.checkValue(text); err != nil {
			b.Errorf(argument.Range, diag.InvalidValueForParam, "param.%s of %s: %s", p.Name, callee.Address,
				diag.FormatSentence(err))
		}
	case own == nil:
		for _, rule := range p.rules {
			b.Restrict(argument, rule)
		}
	default:
		passed := b.result.getParam(own)
		passed.rules = append(passed.rules, func(value string) error {
			if value == "" {
				return nil
			}
			return p.checkValue(value)
		})
	}
}

// lowerSubWorkflow lowers the action of a step "workflow".
func (b *builder) lowerSubWorkflow(step *model.Step) action.Result {
	call, overrides := step.Call, step.Block.Map("oozie_properties")
	appPath, properties := b.lowerCall(call)
	if call.IsBound {
		appPath = b.guardSubWorkflow(step, b.getCallee(call), appPath)
	}
	undeclared := overrides
	if call.Callee == nil {
		undeclared = slices.Concat(properties, overrides)
	}
	for _, entry := range undeclared {
		if _, isLiteral := entry.Expr.(el.Literal); !isLiteral {
			b.Restrict(entry.Value, action.ForbidSubstitution)
		}
	}
	isOverridden := func(entry model.Entry) bool { return model.IndexOfKey(overrides, entry.Key) >= 0 }
	properties = append(slices.DeleteFunc(slices.Clone(properties), isOverridden), overrides...)
	if call.Callee == nil && step.Block.Bool("propagate", false) {
		properties = b.appendRunTimeDefaults(properties, schema.InWorkflow)
	}
	return action.BuildSubWorkflow(b, step.Action, appPath, properties)
}
