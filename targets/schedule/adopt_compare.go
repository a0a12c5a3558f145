package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/targets/cluster"
)

// adoptionSide is a coordinator's definition with its job properties.
type adoptionSide struct {
	*definition.Coordinator
	properties timetable.Properties
	serverZone calendar.Zone
	nameNode   string
}

// reduceText returns the expression of a text in the definition, with the job properties substituted.
func (s adoptionSide) reduceText(text string) el.Expr {
	e, err := el.Parse(strings.TrimSpace(text))
	if err != nil {
		return el.Unchecked(text)
	}
	return s.properties.Reduce(e)
}

// normalizeText returns reduceText in a form that does not depend on the spelling of its EL.
func (s adoptionSide) normalizeText(text string) string { return formatEL(s.reduceText(text)) }

// reducePath is reduceText for a path on the cluster, which it makes a URI.
func (s adoptionSide) reducePath(text string) el.Expr {
	e := s.reduceText(text)
	if strings.HasPrefix(formatEL(e), "/") {
		return el.Concat(el.Text(s.nameNode), e)
	}
	return e
}

func formatEL(e el.Expr) string {
	var out strings.Builder
	for _, part := range el.Parts(e) {
		if text, isStatic := el.StaticText(part); isStatic {
			out.WriteString(strings.ReplaceAll(text, "${", "${'$'}{"))
		} else if unparsed, isUnparsed := part.(el.Unchecked); isUnparsed {
			out.WriteString(string(unparsed))
		} else if part != (el.Null{}) {
			out.WriteString("${" + el.FormatSource(part) + "}")
		}
	}
	return out.String()
}

// adoptionComparison compares a job that is to be adopted with the source.
type adoptionComparison struct {
	// differences reject the adoption, and patch removes them.
	differences []string
	patch       patchBlock
	// notices are the changes that follow from being managed from this root, which no setting prevents.
	notices []string

	target   *release.Target
	instance *release.Coordinator
	// coordinator is nil for a member outside the project, bundle for a standalone coordinator, and callee unless the
	// job's workflow is the one that the source references.
	coordinator, bundle, callee *release.Application
	// isShared is true if the coordinator has other instances.
	isShared     bool
	job          *adoptionCandidate
	live, source adoptionSide
	// previousRoot is the root from which Howdah started the job, or "".
	previousRoot string
	redactor     *jobconf.Redactor
}

func compareAdoption(
	target *release.Target, desired *release.Release, instance *release.Coordinator, job *adoptionCandidate,
	secrets Secrets,
) (*adoptionComparison, error) {
	zone := Reconciler{Target: target}.serverZone()
	c := &adoptionComparison{
		target: target, instance: instance, job: job, redactor: newRedactor(job.Conf, instance.Secrets),
		coordinator: desired.Application(instance.Address), bundle: desired.Application(instance.Bundle),
		live:   adoptionSide{job.document, timetable.Properties(job.Conf), zone, target.NameNode},
		source: adoptionSide{&definition.Coordinator{}, timetable.Properties{}, zone, target.NameNode},
	}
	c.isShared = slices.ContainsFunc(desired.Coordinators(), func(other *release.Coordinator) bool {
		return other.Address == instance.Address && other.Identity != instance.Identity
	})
	if root, _, found := strings.Cut(job.Path, "/"+documentDir+"/"); found {
		c.previousRoot = root
	}
	c.redactor.AddKeys(desired.SensitiveKeys()...)
	c.redactor.AddProperties(job.Conf)
	c.redactor.AddProperties(instance.Properties)
	c.redactor.AddFile("coordinator.xml", string(definition.EncodeXML(job.document)))
	maps.Copy(c.source.properties, instance.Properties)
	c.source.properties[jobconf.UserProperty] = job.Conf[jobconf.UserProperty]
	c.compareSecrets(secrets)
	if c.coordinator == nil {
		// Only the properties of the job's definition, which is outside the project, are known.
		c.source.Coordinator = job.document
		c.source.properties, _ = timetable.WithDefaults(listOptionalParameters(job.document), c.source.properties)
		c.compareProperties()
		if !c.isSameValue("its definition", trimAppPath(job.Path), trimAppPath(instance.AppPath)) {
			c.getMemberBlock().setAttribute("app_path", formatHCLText(job.Path))
		}
		return c, nil
	}
	document, err := readSourceDefinition(c.coordinator)
	if err != nil {
		return nil, err
	}
	c.source.Coordinator = document.(*definition.Coordinator)
	c.source.properties[coordinatorPathProperty] = c.coordinator.Properties[coordinatorPathProperty]
	c.source.properties = jobconf.SubstituteAll(c.source.properties)
	if len(c.coordinator.Uses) > 0 {
		c.callee = desired.Application(c.coordinator.Uses[0])
	}
	// The definitions are compared as they will be once the properties agree.
	c.compareProperties()
	c.compareWorkflowPath()
	if err := c.compareConfiguration(); err != nil {
		return nil, err
	}
	if err := c.compareDefinitions(); err != nil {
		return nil, c.redactor.RedactError(err)
	}
	if job.Name != instance.Name && instance.Name != "" {
		c.addNotice("the job keeps the name %q until it is replaced", c.redactor.Redact(job.Name))
	}
	return c, nil
}

func listOptionalParameters(document *definition.Coordinator) []definition.Parameter {
	return slices.DeleteFunc(slices.Clone(document.Parameters),
		func(parameter definition.Parameter) bool { return parameter.Default == nil })
}

func readSourceDefinition(application *release.Application) (definition.Document, error) {
	i := slices.IndexFunc(application.Files, func(file release.File) bool { return file.Path == application.Definition })
	content, err := release.ReadContent(application.Files[i].Content)
	if err != nil {
		return nil, fmt.Errorf("cannot read the definition of %s: %w", application.Address, err)
	}
	return definition.Parse(content)
}

func (c *adoptionComparison) addNotice(format string, arguments ...any) {
	c.notices = append(c.notices, fmt.Sprintf(format, arguments...))
}

// formatValue returns a value for a message, without its secrets. key is that of a property, or "".
func (c *adoptionComparison) formatValue(key, value string) string {
	if value == "" {
		return "not set"
	}
	return strconv.Quote(c.redactor.RedactValue(key, value))
}

func (c *adoptionComparison) addDifference(subject, key, live, source string) {
	c.differences = append(c.differences, fmt.Sprintf("%s is %s in the job, and %s in the source", subject,
		c.formatValue(key, live), c.formatValue(key, source)))
}

// isEquivalent reports whether two values are equal, or differ only in the root. It adds a notice for the latter.
func (c *adoptionComparison) isEquivalent(subject, key, live, source string) bool {
	if live == source || c.previousRoot == "" {
		return live == source
	}
	root := strings.TrimSuffix(Reconciler{Target: c.target}.formatURI(""), "/")
	_, _, previousPath := release.SplitURI(c.previousRoot)
	_, _, rootPath := release.SplitURI(root)
	if strings.NewReplacer(c.previousRoot, root, previousPath, rootPath).Replace(live) != source {
		return false
	}
	c.addNotice("%s moves with the root, to %s", subject, c.formatValue(key, source))
	return true
}

// isSameValue is isEquivalent for a part of the definition, and records a difference.
func (c *adoptionComparison) isSameValue(subject, live, source string) bool {
	isSame := c.isEquivalent(subject, "", live, source)
	if !isSame {
		c.addDifference(subject, "", live, source)
	}
	return isSame
}

func (c *adoptionComparison) getCoordinatorBlock() *patchBlock {
	return c.patch.getApplication(c.coordinator)
}

func (c *adoptionComparison) getMemberBlock() *patchBlock {
	label, _, _ := strings.Cut(c.instance.Member, "[")
	return c.patch.getApplication(c.bundle).getLabeledBlock("member", label, c.instance.Member)
}

func trimAppPath(appPath string) string {
	if name := path.Base(appPath); name == "workflow.xml" || name == "coordinator.xml" {
		appPath = strings.TrimSuffix(appPath, name)
	}
	return strings.TrimRight(appPath, "/")
}

// compareWorkflowPath accepts the paths that Howdah gives the source's workflow, and otherwise clears c.callee.
func (c *adoptionComparison) compareWorkflowPath() {
	livePath := c.live.reducePath(c.live.Workflow.AppPath)
	live, source := trimAppPath(formatEL(livePath)), trimAppPath(formatEL(c.source.reducePath(c.source.Workflow.AppPath)))
	if c.isEquivalent("its workflow", "", live, source) {
		return
	}
	relative, isUnderRoot := cluster.RelativizePath(c.target, live)
	if !isUnderRoot && c.previousRoot != "" {
		relative, isUnderRoot = cluster.RelativizePath(&release.Target{Root: c.previousRoot}, live)
	}
	if c.callee != nil && isUnderRoot &&
		(strings.HasPrefix(relative, release.ContentDir+"/") || relative == trimAppPath(c.callee.Definition)) {
		c.addNotice("its runs start the deployed %s instead of %s", c.callee.Address, c.formatValue("", live))
		return
	}
	c.addDifference("the workflow's path", "", live, source)
	block := c.getCoordinatorBlock()
	block.setAttribute("app_path", c.formatRedactedExpr(livePath))
	if c.callee != nil {
		c.detachCallee(block)
	}
}

// detachCallee removes the reference to the workflow from the source, with what the compiler passes because of it.
func (c *adoptionComparison) detachCallee(block *patchBlock) {
	callee := c.callee
	c.callee = nil
	block.setAttribute("workflow", hclNull)
	if c.coordinator.Job.Verbatim {
		block.setAttribute("resolves_to", hclNull)
		return
	}
	call := &c.source.Workflow
	call.Configuration = slices.DeleteFunc(call.Configuration, func(property definition.Property) bool {
		param := findParam(callee, property.Name)
		if param != nil && param.Name != param.Key {
			// Without the reference, the keys of params are those of job properties.
			block.setEntry("params", param.Name, hclNull)
		}
		return param == nil || param.Name != param.Key
	})
	for _, secret := range c.instance.Secrets {
		isOwn := findParam(c.coordinator, secret.Key) != nil || findParam(c.bundle, secret.Key) != nil
		if !isOwn && c.job.Conf[secret.Key] != "" {
			declareParam(block, c.coordinator, secret.Key).setAttribute("sensitive", "true")
		}
	}
}

// formatRedactedExpr returns HCL for e, with a marker for each secret in it.
func (c *adoptionComparison) formatRedactedExpr(e el.Expr) string {
	if text := formatEL(e); c.redactor.Redact(text) != text {
		e = el.ParseLenient(c.redactor.Redact(text))
	}
	return formatHCLExpr(e)
}

// findParam returns the param of application with the job property key, or nil. application may be nil.
func findParam(application *release.Application, key string) *release.Param {
	if application == nil {
		return nil
	}
	i := slices.IndexFunc(application.Params, func(param release.Param) bool { return param.Key == key })
	if i < 0 {
		return nil
	}
	return &application.Params[i]
}

// getParamName returns the name by which a caller's params set the job property key of callee, which may be nil.
func getParamName(callee *release.Application, key string) string {
	return cmp.Or(findParam(callee, key), &release.Param{Name: key}).Name
}
