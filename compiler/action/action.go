// Package action lowers an action to its node of workflow.xml. Each type has one file.
package action

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// BuildContext is the application that an action is part of. Its methods report their own errors.
type BuildContext interface {
	Diagnostics() *diag.Collector
	Target() *release.Target
	Version() schema.Version
	// GetDefaultResourceManager returns the resource manager of the actions that set none.
	GetDefaultResourceManager() model.Value
	// Print returns value as the document must contain it in a context. It returns "" for an unset value.
	Print(value model.Value, context schema.ELContext, escaping el.EscapingMode) string
	// Restrict applies rule to the constant parts of value now, and to its params when they get values.
	Restrict(value model.Value, rule Rule)
	// CheckDestructivePath checks the known values in value, at a position of a destructive path with the given rule.
	// It returns the checks that the job must make on the others. usage starts each error message.
	CheckDestructivePath(value model.Value, rule pathguard.Rule, usage string) []pathguard.Check
	// ResolveFiles returns the files that value names, each with the path that the document must use, and deploys them.
	// A shipped library is not deployed, and has no path, until it is passed to one of the next two methods.
	ResolveFiles(value model.Value, use artifact.Use) []artifact.File
	// DeployLibrary deploys a library. Its path is unset if Oozie finds it in the application's lib directory.
	DeployLibrary(library artifact.File) model.Value
	// DeployLibraries deploys libraries in one directory, and returns its URI, which is unset as for DeployLibrary.
	DeployLibraries(libraries []artifact.File) model.Value
	// DeclareCredentials adds credentials to the document, and returns their names in it.
	DeclareCredentials(credentials []model.CredentialReference) []string
}

// Result is a lowered action, without its name and transitions.
type Result struct {
	Node *definition.Action
	// Type is nil for a sub-workflow.
	Type *schema.Action
	// Sharelibs are the sharelib directories that it is known to need.
	Sharelibs    []string
	UsesSharelib bool
	// NeedsSchema05 is true if it uses what workflow schema 0.5 has and 1.0 lacks.
	NeedsSchema05 bool
}

// A writer lowers one action.
type writer struct {
	Result
	*diag.Collector
	context BuildContext
	action  *model.Action
	// block is the action's settings, which normalization replaces.
	block *model.Block
	// retry is the action's retry block, or nil if it has none or it has been dropped.
	retry *model.Block
	// launcherOptions are those of the launcher's JVM.
	launcherOptions []model.Value
	pipesProgram    model.Value
	// isNormalized makes the writer sort the properties and list each file once.
	isNormalized bool
	// hasEmptyArgs is true while a JVM still needs schema.EmptyOption.
	hasEmptyArgs bool
	// omitsSparkQueue is true if --queue would override the spark.yarn.queue that takes precedence.
	omitsSparkQueue bool

	// properties are those that settings stand for.
	properties []model.Entry
	// links has the files by their names in the working directory.
	links map[string]artifact.File
	// sparkBaseNames has the locations of a Spark action's files, by their elements and base names.
	sparkBaseNames map[string]hcl.Range
	// mainJars are the libraries that the action's type adds.
	mainJars []model.Value
	// guardChecks are the run-time checks of the action's destructive paths.
	guardChecks []pathguard.Check
}

// actionType is the lowering of one type of action.
type actionType struct {
	// normalize, if not nil, rewrites the settings so that the job receives them as the source means them.
	normalize func(*writer)
	// write maps the settings to elements.
	write func(*writer)
}

var actionTypes = map[string]actionType{
	"custom":    {nil, writeCustom},
	"distcp":    {(*writer).normalizeMainArgs, writeDistCp},
	"email":     {normalizeEmail, writeEmail},
	"fs":        {nil, writeFS},
	"git":       {normalizeGit, writeGit},
	"hive":      {nil, writeHive},
	"hive2":     {nil, writeHive2},
	"java":      {(*writer).normalizeMainArgs, writeJava},
	"mapreduce": {normalizeMapReduce, writeMapReduce},
	"pig":       {normalizePig, writePig},
	"shell":     {normalizeShell, writeShell},
	"spark":     {normalizeSpark, writeSpark},
	"sqoop":     {normalizeSqoop, writeSqoop},
	"ssh":       {nil, writeSSH},
	"streaming": {nil, writeStreaming},
}

// Build lowers an action that is not a sub-workflow. workflowLibs are added to every launcher action.
func Build(context BuildContext, action *model.Action, workflowLibs []model.Value) Result {
	platform := schema.LookupPlatform(context.Target().Platform)
	spec, version := platform.LookupAction(action.Type()), context.Version()
	w := newWriter(context, action, spec, xmltree.New(spec.Element).WithAttr("xmlns", spec.Namespace(version)))
	if version < spec.Since {
		w.Errorf(action.Range, diag.UnsupportedByVersion, "The %s action exists from Oozie %s, and the target has %s.",
			spec.Element, spec.Since, version)
	}
	if remedy, isMissing := platform.MissingActions[spec.Name]; isMissing {
		w.Errorf(action.Range, diag.UnsupportedByPlatform, "The platform %s has no %s action. %s", platform.Name,
			spec.Name, remedy)
	}
	actionTypes[spec.Name].write(w)
	if spec.Order != nil {
		w.writeCommon(workflowLibs)
		slices.SortStableFunc(w.Node.Body.Children, func(a, b *xmltree.Element) int {
			return cmp.Compare(w.getRank(a), w.getRank(b))
		})
	}
	return w.Result
}

// BuildSubWorkflow lowers a step that starts the workflow at appPath with the given job properties.
func BuildSubWorkflow(
	context BuildContext, action *model.Action, appPath model.Value, properties []model.Entry,
) Result {
	w := newWriter(context, action, nil, xmltree.New("sub-workflow"))
	print := func(value model.Value) string {
		context.Restrict(value, RequireBMP)
		return w.printEscaped(value, el.ElementText)
	}
	w.Node.Body.Add(xmltree.Leaf("app-path", print(appPath)))
	if action.Bool("propagate", false) {
		w.Node.Body.Add(xmltree.New("propagate-configuration"))
	}
	w.Node.Body.Add(definition.BuildConfiguration(PrintProperties(properties, print)))
	// A child inherits oozie.use.system.libpath, so "false" here would deny the sharelib to one that may need it.
	w.UsesSharelib = action.Has("app_path")
	return w.Result
}

// newWriter checks and normalizes the action, and writes what all actions have outside their body.
func newWriter(context BuildContext, action *model.Action, spec *schema.Action, body *xmltree.Element) *writer {
	w := &writer{
		Type: spec, Node: &definition.Action{Body: body}, Collector: context.Diagnostics(), context: context,
		action: action, block: action.Block, retry: action.Nested("retry"),
		launcherOptions: action.Nested("launcher").List("java_opts"),
		pipesProgram:    action.Nested("pipes").Value("program"),
	}
	w.checkDestructivePaths()
	if !action.Verbatim {
		w.normalize()
	}
	w.Node.Credentials = strings.Join(context.DeclareCredentials(action.Credentials), ",")
	if w.retry != nil {
		print := func(name string) string {
			return context.Print(w.retry.Value(name), schema.InVariables, el.PlainText)
		}
		w.Node.RetryMax, w.Node.RetryInterval, w.Node.RetryPolicy = print("max"), print("interval"), print("policy")
	}
	w.Node.SLA = BuildSLA(context, action.Nested("sla"), schema.InWorkflowSLA)
	return w
}

// normalize is the pass that a verbatim action skips.
func (w *writer) normalize() {
	w.isNormalized = true
	if w.retry.Int("max", 1) == 0 || w.action.IsRetryIgnored(w.context.Target().Server) {
		w.retry = nil
	}
	if normalize := actionTypes[w.action.Type()].normalize; normalize != nil {
		normalize(w)
	}
	w.normalizeJVMOptions()
}

func (w *writer) replaceValue(name string, value model.Value) {
	w.block = w.block.WithSetting(model.Setting{Name: name, Value: value, IsNull: !value.IsSet()})
}

func (w *writer) replaceList(name string, values []model.Value) {
	w.block = w.block.WithSetting(model.Setting{Name: name, List: values})
}

// getRank returns a child's index in the XSD's order. Children that the XSD does not list come last.
func (w *writer) getRank(child *xmltree.Element) int {
	if i := slices.Index(w.Type.Order, child.Name); i >= 0 {
		return i
	}
	return len(w.Type.Order)
}

// printText returns the content of an element.
func (w *writer) printText(value model.Value) string {
	if w.Type.Launcher {
		w.context.Restrict(value, ForbidSubstitution)
		w.context.Restrict(value, RequireBMP)
	}
	return w.printEscaped(value, el.ElementText)
}

func (w *writer) printEscaped(value model.Value, escaping el.EscapingMode) string {
	if w.retry != nil {
		w.context.Restrict(value, forbidExpression)
	}
	return w.context.Print(value, schema.InWorkflow, escaping)
}

// buildLeaf returns an element, or nil for an unset value.
func (w *writer) buildLeaf(name string, value model.Value) *xmltree.Element {
	if !value.IsSet() {
		return nil
	}
	return xmltree.Leaf(name, w.printText(value))
}

// addLeaves adds one element to the body for each value that is set.
func (w *writer) addLeaves(name string, values ...model.Value) {
	for _, value := range values {
		w.Node.Body.Add(w.buildLeaf(name, value))
	}
}

// addSetting is addLeaves with the element that stands for the named setting.
func (w *writer) addSetting(name string, values ...model.Value) {
	if len(values) > 0 {
		w.addLeaves(w.Type.ElementOfSetting(name), values...)
	}
}

// requireNonEmpty returns a setting, or reports an error and returns the unset value if it is empty.
func (w *writer) requireNonEmpty(name string) model.Value {
	value := w.block.Value(name)
	if text, known := value.Static(); known && text == "" {
		w.Errorf(value.Range, diag.EmptyValue, "%q cannot be empty. Give it a value, or use null to omit it.", name)
		return model.Value{}
	}
	return value
}

func (w *writer) writeCaptureOutput() {
	if w.block.Bool("capture_output", false) {
		w.Node.Body.Add(xmltree.New("capture-output"))
	}
}

// buildFullURI is Value.ClusterPath for settings that need a scheme even on a run-time value.
func (w *writer) buildFullURI(value model.Value) model.Value {
	return value.Normalize(func(value model.Value) model.Value {
		value.CheckScheme(w.Collector, w.context.Target())
		if _, isFile := el.Parts(value.Expr)[0].(*el.Ref); value.Prefix() != "" || isFile {
			return value.ClusterPath(w.Collector)
		}
		return value.With(el.QualifyWithNameNode(value.Expr))
	})
}
