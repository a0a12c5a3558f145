package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
)

const notifyURLProperty = "oozie.coord.action.notification.url"

// isGeneratedProperty reports whether Oozie, its client or Howdah sets the property key for each job by itself.
func isGeneratedProperty(key string, conf map[string]string) bool {
	return slices.Contains([]string{jobconf.UserProperty, "mapreduce.job.user.name", bundleProperty}, key) ||
		strings.HasPrefix(key, "oozie.") && strings.HasSuffix(key, ".application.path") ||
		strings.HasPrefix(key, "howdah.") || strings.HasPrefix(key, "oozie.howdah.") ||
		key == "group.name" && conf[key] == conf["oozie.job.acl"]
}

// isTargetProperty reports whether the target decides the job property key, so that no block can set it.
func (c *adoptionComparison) isTargetProperty(key string) bool {
	return (key == schema.NameNodeProperty || key == schema.ResourceManagerProperty) &&
		!cmp.Or(c.coordinator, c.bundle).Job.Verbatim
}

// compareSecrets gives the source the job's sensitive values, as apply does unless others are provided.
func (c *adoptionComparison) compareSecrets(secrets Secrets) {
	configuration := c.live.reduceConfiguration()
	for _, secret := range c.instance.Secrets {
		live := c.job.Conf[secret.Key]
		if text, isStatic := el.StaticText(configuration[secret.Key]); isStatic {
			live = text
		}
		c.source.properties[secret.Key] = live
		value, isProvided := secrets.lookup(secret.Name)
		c.redactor.AddValues(live, value)
		switch {
		case live == "" || isProvided && value == live:
		case live != c.job.Conf[secret.Key]:
			c.differences = append(c.differences, fmt.Sprintf("sensitive param %s has its value in the job's "+
				"definition, which apply replaces; pass that value as HOWDAH_PARAM_%[1]s", secret.Name))
		case isProvided:
			c.differences = append(c.differences, fmt.Sprintf("sensitive param %s has another value in the job; "+
				"adopt it without HOWDAH_PARAM_%[1]s and --param %[1]s", secret.Name))
		}
	}
}

// reduceConfiguration returns the properties that the definition passes to the workflow. Oozie ignores empty ones.
func (s adoptionSide) reduceConfiguration() map[string]el.Expr {
	configuration := map[string]el.Expr{}
	for _, property := range s.Workflow.Configuration {
		if value := s.reduceText(property.Value); formatEL(value) != "" {
			configuration[s.normalizeText(property.Name)] = value
		}
	}
	return configuration
}

// reduceWorkflowProperties returns the properties of the workflow jobs that the coordinator starts.
func (s adoptionSide) reduceWorkflowProperties() map[string]el.Expr {
	properties := map[string]el.Expr{}
	for key, value := range s.properties {
		properties[key] = el.Text(value)
	}
	maps.Copy(properties, s.reduceConfiguration())
	return properties
}

// compareProperties compares the properties that the job has, and gives the source the job's values. Those that only
// the source has are left to compareConfiguration, since they matter only to the workflow.
func (c *adoptionComparison) compareProperties() {
	passed, livePassed := c.source.reduceConfiguration(), c.live.reduceConfiguration()
	for _, key := range slices.Sorted(maps.Keys(c.job.Conf)) {
		live, source := c.job.Conf[key], c.source.properties[key]
		// A definition can pass a value itself. Its included files can read only job properties.
		isPassed := source == "" && c.coordinator != nil && len(c.live.Includes) == 0 &&
			(passed[key] != nil || livePassed[key] != nil && c.isTargetProperty(key))
		switch {
		case live == "" || isPassed || isGeneratedProperty(key, c.job.Conf):
		case c.isEquivalent("property "+key, key, live, source):
		case c.isTargetProperty(key) && c.coordinator != nil:
		case findParam(c.callee, key) != nil && source == "" && c.redactor.RedactValue(key, live) == live &&
			findParam(c.callee, key).Default == live && len(c.live.Includes) == 0:
		default:
			c.addDifference("property "+key, key, live, source)
			c.patchProperty(key, live)
			c.source.properties[key] = live
		}
	}
	if c.coordinator != nil {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(c.source.properties)) {
		if c.job.Conf[key] == "" && !isGeneratedProperty(key, c.job.Conf) {
			c.compareAddedProperty(key, c.source.properties[key], false)
		}
	}
}

// patchProperty sets the job property key to value in the block that decides it.
func (c *adoptionComparison) patchProperty(key, value string) {
	owner := cmp.Or(c.coordinator, c.bundle)
	if c.bundle != nil && (c.bundle.Job.Verbatim || findParam(c.bundle, key) != nil || c.bundle.Properties[key] != "") &&
		(c.coordinator == nil || c.coordinator.Properties[key] == "" || c.bundle.Job.Verbatim) {
		owner = c.bundle
	}
	hclValue := formatHCLText(value)
	switch isSecret := c.redactor.RedactValue(key, value) != value; {
	case isSecret:
		c.patchSecret(owner, key)
	case c.instance.Member != "" &&
		(c.bundle.Job.Verbatim || c.coordinator == nil || findParam(c.coordinator, key) != nil):
		name := getParamName(c.coordinator, key)
		if c.bundle.Job.Verbatim {
			name = key
		}
		c.getMemberBlock().setEntry("params", name, hclValue)
	case c.instance.Member != "" && c.isShared && owner == c.coordinator:
		c.removeProperty(owner, key)
		declareParam(c.getCoordinatorBlock(), owner, key).setAttribute("default", `""`)
		c.getMemberBlock().setEntry("params", formatParamLabel(key), hclValue)
	case findParam(owner, key) != nil:
		declareParam(c.patch.getApplication(owner), owner, key).setAttribute(getValueSetting(owner), hclValue)
	default:
		if key == notifyURLProperty && owner.Properties[key] != "" {
			c.patch.getApplication(owner).setAttribute("notify_url", hclNull)
		}
		c.patch.getApplication(owner).setEntry("oozie_properties", key, hclValue)
	}
}

// getValueSetting returns the setting of a param block that gives a scheduled application's job its value.
func getValueSetting(application *release.Application) string {
	if application.Job.Verbatim {
		return "value"
	}
	return "default"
}

// patchSecret makes key a sensitive param of owner, whose value apply reads from the job.
func (c *adoptionComparison) patchSecret(owner *release.Application, key string) {
	c.removeProperty(owner, key)
	declareParam(c.patch.getApplication(owner), owner, key).setAttribute("sensitive", "true")
	if findParam(c.callee, key) != nil && !findParam(c.callee, key).Sensitive && !owner.Job.Verbatim {
		declareParam(c.patch.getApplication(c.callee), c.callee, key).setAttribute("sensitive", "true")
	}
}

// removeProperty removes the value that owner gives the job property key.
func (c *adoptionComparison) removeProperty(owner *release.Application, key string) {
	switch block := c.patch.getApplication(owner); {
	case findParam(owner, key) != nil:
		declareParam(block, owner, key).setAttribute(getValueSetting(owner), hclNull)
	case owner.Properties[key] != "":
		if key == notifyURLProperty {
			block.setAttribute("notify_url", hclNull)
		}
		block.setEntry("oozie_properties", key, hclNull)
	}
}

// compareConfiguration compares the properties that the workflow receives.
func (c *adoptionComparison) compareConfiguration() error {
	live, source := c.live.reduceWorkflowProperties(), c.source.reduceWorkflowProperties()
	passed, defaults := c.source.reduceConfiguration(), map[string]el.Expr{}
	if c.callee != nil {
		document, err := readSourceDefinition(c.callee)
		if err != nil {
			return err
		}
		for _, parameter := range document.GetHeader().Parameters {
			if parameter.Default != nil && *parameter.Default != "" {
				defaults[parameter.Name] = el.Text(*parameter.Default)
			}
		}
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(live)), maps.Keys(source))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		liveValue, sourceValue := lookupExpr(key, live, defaults), lookupExpr(key, source, defaults)
		liveText, sourceText, subject := formatEL(liveValue), formatEL(sourceValue), "the workflow's property "+key
		switch {
		case isGeneratedProperty(key, c.job.Conf) || c.isEquivalent(subject, key, liveText, sourceText):
		case liveText == "":
			c.compareAddedProperty(key, sourceText, passed[key] != nil)
		case c.isTargetProperty(key) && c.callee != nil:
			c.addNotice("%s changes from %s to the target's, %s", key, c.formatValue(key, liveText),
				c.formatValue(key, sourceText))
		default:
			c.addDifference(subject, key, liveText, sourceText)
			c.patchWorkflowProperty(key, liveValue, passed[key] != nil)
		}
	}
	return nil
}

// lookupExpr returns the first value of key in sources, or empty text.
func lookupExpr(key string, sources ...map[string]el.Expr) el.Expr {
	for _, source := range sources {
		if value, found := source[key]; found {
			return value
		}
	}
	return el.Text("")
}

// isCalleeProperty reports whether the compiler passes key because it is a job property of the workflow's block.
func (c *adoptionComparison) isCalleeProperty(key string) bool {
	return c.callee != nil && !c.coordinator.Job.Verbatim && c.callee.Properties[key] != "" &&
		findParam(c.callee, key) == nil
}

// compareAddedProperty handles a property that only the source has. isPassed is true if the definition sets it.
func (c *adoptionComparison) compareAddedProperty(key, value string, isPassed bool) {
	owner := cmp.Or(c.coordinator, c.bundle)
	if findParam(c.bundle, key) != nil || c.bundle != nil && c.bundle.Properties[key] != "" {
		owner = c.bundle
	}
	param := findParam(c.callee, key)
	switch {
	case c.isTargetProperty(key):
	case isPassed && c.isCalleeProperty(key), param != nil && param.Required,
		!isPassed && param == nil && findParam(owner, key) != nil && !owner.Job.Verbatim:
		// The source does not compile without it.
		c.addNotice("the workflow also receives %s = %s", key, c.formatValue(key, value))
	default:
		c.addDifference("property "+key, key, "", value)
		if isPassed {
			c.getCoordinatorBlock().setEntry("params", c.getArgumentName(key), hclNull)
		}
		if c.source.properties[key] == "" {
			return
		}
		if findParam(owner, key) != nil && !owner.Job.Verbatim {
			declareParam(c.patch.getApplication(owner), owner, key).setAttribute("default", `""`)
		} else {
			c.removeProperty(owner, key)
		}
		if c.instance.Member != "" {
			c.getMemberBlock().setEntry("params", getParamName(c.coordinator, key), hclNull)
		}
	}
}

// getArgumentName returns the key in the coordinator's params for the workflow's job property key.
func (c *adoptionComparison) getArgumentName(key string) string {
	if c.coordinator.Job.Verbatim {
		return key
	}
	return getParamName(c.callee, key)
}

// patchWorkflowProperty passes value to the workflow as key. isPassed is true if the definition sets key now.
func (c *adoptionComparison) patchWorkflowProperty(key string, value el.Expr, isPassed bool) {
	block, name := c.getCoordinatorBlock(), c.getArgumentName(key)
	text, isStatic := el.StaticText(value)
	isUndeclared := c.callee != nil && !c.coordinator.Job.Verbatim && findParam(c.callee, key) == nil
	if formatted := formatEL(value); c.redactor.RedactValue(key, formatted) != formatted {
		value = c.reduceWithoutSecrets(key)
	}
	switch formatted := formatEL(value); {
	case formatted == "" || c.redactor.RedactValue(key, formatted) != formatted && isStaticText(value):
		if isPassed {
			block.setEntry("params", name, hclNull)
		}
		if c.bundle != nil && c.bundle.Job.Verbatim {
			// A verbatim bundle does not pass on the sensitive params of its members.
			c.patchSecret(c.bundle, key)
		} else {
			c.patchSecret(c.coordinator, key)
		}
		if c.job.Conf[key] != text {
			block.addComment(fmt.Sprintf("Pass the job's value of %s as HOWDAH_PARAM_%s.", quoteHCL(key),
				getParamName(c.coordinator, formatParamLabel(key))))
		}
	case c.isCalleeProperty(key) && isStatic:
		c.patch.getApplication(c.callee).setEntry("oozie_properties", key, c.formatRedactedExpr(value))
	case isUndeclared && isStaticText(value) && c.job.Conf[key] == "" && !c.isShared:
		c.patchProperty(key, text)
	case isUndeclared:
		if c.isCalleeProperty(key) {
			c.patch.getApplication(c.callee).setEntry("oozie_properties", key, hclNull)
		}
		declareParam(c.patch.getApplication(c.callee), c.callee, key).setAttribute("default", `""`)
		block.setEntry("params", formatParamLabel(key), c.formatRedactedExpr(value))
	default:
		block.setEntry("params", name, c.formatRedactedExpr(value))
	}
}

func isStaticText(e el.Expr) bool {
	_, isStatic := el.StaticText(e)
	return isStatic
}

// reduceWithoutSecrets returns the value that the job's definition passes as key, with the references to sensitive
// properties left in it. It is empty text if the definition does not pass key.
func (c *adoptionComparison) reduceWithoutSecrets(key string) el.Expr {
	side := c.live
	side.properties = maps.Clone(side.properties)
	maps.DeleteFunc(side.properties,
		func(key, value string) bool { return c.redactor.RedactValue(key, value) != value })
	return lookupExpr(key, side.reduceConfiguration())
}
