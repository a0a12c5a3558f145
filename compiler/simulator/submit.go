package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// errNoDefinition means that neither the release nor the file system has a workflow at the application's path.
var errNoDefinition = errors.New("its definition is not in the project")

// IsMissingDefinition reports whether err is that of a workflow whose definition is not available.
func IsMissingDefinition(err error) bool { return errors.Is(err, errNoDefinition) }

// instance is a workflow that has been submitted with some properties.
type instance struct {
	*document
	*program
	cluster    *Cluster
	name       string
	properties map[string]string
}

// document is a parsed workflow with the config-default.xml of its directory.
type document struct {
	application *release.Application
	workflow    *definition.Workflow
	defaults    map[string]string
}

// programKey identifies what a program is built from. defaults are encoded.
type programKey struct {
	document  *document
	inherited *globalSection
	defaults  string
}

// submit follows SubmitXCommand. inherited is the global section of the parent workflow, or nil.
func (c *Cluster) submit(submitted map[string]string, inherited *globalSection, files *FileSystem) (*instance, error) {
	properties := map[string]string{jobconf.UserProperty: c.target.User}
	maps.Copy(properties, submitted)
	properties = jobconf.SubstituteAll(properties)
	d, err := c.loadDocument(properties[release.KindWorkflow.PathProperty()], files)
	if err != nil {
		return nil, err
	}
	for key, value := range d.defaults {
		properties[key] = cmp.Or(properties[key], value)
	}
	key, actionDefaults := programKey{document: d, inherited: inherited}, d.resolveDefaults(properties)
	if len(actionDefaults) > 0 {
		key.defaults = jobconf.EncodeProperties(actionDefaults)
	}
	if err := checkParameters(d.workflow.Parameters, properties); err != nil {
		return nil, err
	}
	resolved, err := timetable.WithDefaults(d.workflow.Parameters, properties)
	if err != nil {
		return nil, err
	}
	name, err := resolved.Resolve(d.workflow.Name)
	if err != nil {
		return nil, &SubmitError{"E0803", "the workflow's name cannot be evaluated: " + err.Error(), err}
	}
	built, found := c.programs.Load(key)
	if !found {
		built, _ = c.programs.LoadOrStore(key, buildProgram(d.workflow, inherited, actionDefaults, c.version))
	}
	return &instance{document: d, program: built.(*program), cluster: c, name: name, properties: resolved}, nil
}

// checkParameters rejects properties that lack a required parameter, with the message of ParameterVerifier.
func checkParameters(parameters []definition.Parameter, properties map[string]string) error {
	var missing []string
	for _, parameter := range parameters {
		if parameter.Default == nil && properties[parameter.Name] == "" {
			missing = append(missing, parameter.Name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return &SubmitError{Code: "E0738", Message: fmt.Sprintf("The following %d parameters are required but were not defined and no "+
		"default values are available: %s", len(missing), strings.Join(missing, ", "))}
}

// resolveDefaults returns the defaults as they are merged into actions. A job property overrides a default there only
// if the default references a key that the file lacks.
func (d *document) resolveDefaults(properties map[string]string) map[string]string {
	if len(d.defaults) == 0 {
		return nil
	}
	resolved, substituted := jobconf.SubstituteAll(d.defaults), jobconf.SubstituteAll(properties)
	for key, value := range resolved {
		if strings.Contains(value, "$") {
			resolved[key] = substituted[key]
		}
	}
	return resolved
}

// loadDocument parses the workflow at appPath, which names a directory or a file.
func (c *Cluster) loadDocument(appPath string, files *FileSystem) (*document, error) {
	uri := appPath
	if _, isFile := c.findDeployedFile(uri); !isFile && !strings.HasSuffix(uri, ".xml") {
		uri = strings.TrimSuffix(uri, "/") + "/workflow.xml"
	}
	if cached, found := c.documents.Load(uri); found {
		return cached.(*document), nil
	}
	content, found, err := c.ReadFile(uri, files)
	if err == nil && !found {
		err = errNoDefinition
	}
	if err != nil {
		return nil, &loadError{appPath, err}
	}
	file, isDeployed := c.findDeployedFile(uri)
	d := &document{application: file.application}
	d.workflow, err = definition.ParseAs[*definition.Workflow](content)
	if err != nil {
		return nil, &loadError{appPath, err}
	}
	if isDeployed {
		files = nil // The document is cached, so it cannot depend on one job's files.
	}
	d.defaults, err = c.readDefaults(uri[:strings.LastIndex(uri, "/")+1]+release.KindWorkflow.DefaultsFileName(), files)
	if err != nil || !isDeployed {
		return d, err
	}
	cached, _ := c.documents.LoadOrStore(uri, d)
	return cached.(*document), nil
}

// loadError means that the workflow at appPath cannot be read or parsed.
type loadError struct {
	appPath string
	cause   error
}

func (e *loadError) Error() string {
	return fmt.Sprintf("cannot simulate the workflow %s: %v", e.appPath, e.cause)
}

func (e *loadError) Unwrap() error { return e.cause }

// readDefaults returns the properties of the Hadoop configuration at uri, or nil if there is no such file.
func (c *Cluster) readDefaults(uri string, files *FileSystem) (map[string]string, error) {
	content, found, err := c.ReadFile(uri, files)
	if !found {
		return nil, err
	}
	var entries jobconf.Entries
	if err == nil {
		entries, err = jobconf.DecodeXML(content, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", uri, err)
	}
	defaults := entries.ToMap()
	maps.DeleteFunc(defaults, func(_, value string) bool { return strings.TrimSpace(value) == "" })
	return defaults, nil
}

// The job properties that Oozie gives a sub-workflow, and its default limit on their nesting.
const (
	depthProperty       = "oozie.action.subworkflow.depth"
	parentIDProperty    = "oozie.wf.parent.id"
	maxSubWorkflowDepth = 50
)

// submitChild follows SubWorkflowActionExecutor for the evaluated XML of a sub-workflow action in the job parentID.
func (in *instance) submitChild(body *xmltree.Element, parentID string, files *FileSystem) (*instance, error) {
	properties, isPropagated := map[string]string{}, body.Child("propagate-configuration") != nil
	for key, value := range in.properties {
		if isPropagated || key == jobconf.UserProperty || strings.HasPrefix(key, "oozie.") {
			properties[key] = value
		}
	}
	properties[release.KindWorkflow.PathProperty()] = body.ChildText("app-path")
	properties["group.name"] = cmp.Or(in.properties["oozie.job.acl"], in.properties["group.name"])
	maps.Copy(properties, readConfiguration(body))
	depth, _ := strconv.Atoi(in.properties[depthProperty]) // The top job has no such property.
	if depth >= maxSubWorkflowDepth {
		return nil, newActionError("SUBWF001", "Depth [%d] cannot exceed maximum subworkflow depth [%d]", depth+1,
			maxSubWorkflowDepth)
	}
	properties[depthProperty], properties[parentIDProperty] = strconv.Itoa(depth+1), parentID
	child, err := in.cluster.submit(properties, in.childGlobal, files)
	if rejection, isRejected := errors.AsType[*SubmitError](err); isRejected {
		return nil, newActionError("OozieClientException", "org.apache.oozie.DagEngineException: %v", rejection)
	}
	return child, err
}

// newActionError returns an error in the form of ActionExecutorException, whose message starts with its code.
func newActionError(code, format string, arguments ...any) *ActionError {
	return &ActionError{code, code + ": " + fmt.Sprintf(format, arguments...)}
}
