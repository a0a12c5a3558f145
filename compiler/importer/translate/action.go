package translate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/howdah-hcl/howdah/compiler/action"
	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// translateAction translates an action node, without its transitions.
func (t *translator) translateAction(node *xmltree.Element) *item {
	// Validation guarantees that an action has children.
	name, body := node.Attr("name"), node.Children[0]
	kind := definition.DetectStepType(body)
	if reason, keep := t.rawXMLReasons[name]; keep && kind != "custom" {
		t.addNote(node, "the action %s is kept as XML: %s", name, reason)
		kind = "custom"
	}
	step := newBlock("step", kind, name)
	step.node, step.comment = node, t.takeComment(node)
	t.addTypeSettings(step, kind, body)
	if kind != "custom" && kind != "workflow" {
		t.addCommonSettings(step, body)
	}
	if kind == "mapreduce" && step.find("pipes") == nil {
		extractClassSettings(step)
	}
	step.add(t.translateCredentialList(node, kind), t.translateRetry(node), t.translateSLA(node))
	step.comment = strings.TrimSpace(strings.Join(splitComment(step.comment), "\n") + "\n" + t.takeComments(node))
	return step
}

// addTypeSettings adds the settings that are specific to the step type kind.
func (t *translator) addTypeSettings(step *item, kind string, e *xmltree.Element) {
	text := func(child string) *item { return t.translateChild(schema.SettingOfElement(child), e, child) }
	list := func(child string) *item { return t.translateChildren(schema.SettingOfElement(child), e, child) }
	switch kind {
	case "custom":
		step.add(t.embedXML("xml", e))
	case "workflow":
		step.add(t.translateCallee("use", e)...).add(newFlag("propagate", e.Child("propagate-configuration")),
			t.translateProperties("params", listProperties(e, "configuration")))
	case "mapreduce":
		step.add(text("config-class"), t.translatePipes(e.Child("pipes")))
	case "streaming":
		streaming := e.Child("streaming")
		step.add(t.translateChild("mapper", streaming, "mapper"), t.translateChild("reducer", streaming, "reducer"),
			t.translateChild("record_reader", streaming, "record-reader"),
			t.translateKeyValues("record_reader_mappings", streaming, "record-reader-mapping"),
			t.translateKeyValues("env", streaming, "env"))
	case "java":
		step.add(text("main-class"), text("java-opts"), list("java-opt"),
			list("arg"))
	case "pig", "hive", "hive2":
		step.add(text("jdbc-url"), text("password"),
			t.translateFile("script", e.Child("script")), text("query"),
			t.translateKeyValues("script_params", e, "param"), list("argument"))
	case "sqoop":
		step.add(text("command"), list("arg"))
	case "shell":
		if script := t.findScript(e); script != nil {
			step.add(t.attachComments(t.translateFile("script", script), e.Child("exec")))
		} else {
			step.add(text("exec"))
		}
		step.add(list("argument"), t.translateKeyValues("env", e, "env-var"))
	case "ssh":
		step.add(text("host"), text("command"), list("args"), list("arg"))
	case "distcp":
		step.add(text("java-opts"), list("arg"))
	case "email":
		step.add(text("to"), text("cc"), text("bcc"), text("subject"),
			text("content_type"), list("attachment"), text("body"))
	case "spark":
		step.add(text("master"), text("mode"), t.translateChild("app_name", e, "name"), text("class"),
			text("jar"), text("spark-opts"), list("arg"))
	case "git":
		step.add(text("git-uri"), text("branch"), text("key-path"),
			text("destination-uri"))
	case "fs":
		for _, operation := range e.Children {
			step.add(t.translateFSOperation(operation))
		}
	}
}

func newFlag(name string, e *xmltree.Element) *item {
	if e == nil {
		return nil
	}
	return newSetting(name, "true")
}

func (t *translator) translatePipes(e *xmltree.Element) *item {
	if e == nil {
		return nil
	}
	text := func(name, child string) *item { return t.translateChild(name, e, child) }
	return newBlock("pipes").add(text("program", "program"), text("map", "map"), text("reduce", "reduce"),
		text("input_format", "inputformat"), text("partitioner", "partitioner"), text("writer", "writer"))
}

func (t *translator) translateFSOperation(e *xmltree.Element) *item {
	attr := func(name, attr string) *item { return t.translateValue(name, XMLLocation{e, attr}) }
	operation := newBlock(strings.TrimSuffix(e.Name, "z")).add(attr("path", "path"))
	switch e.Name {
	case "mkdir", "touchz":
	case "delete":
		if skip := e.Attr("skip-trash"); skip == "false" {
			operation.add(newSetting("skip_trash", skip))
		}
	case "move":
		operation.add(attr("source", "source"), attr("destination", "target"))
	case "chmod", "chgrp":
		recursive := newFlag("recursive", e.Child("recursive"))
		operation.add(attr("permissions", "permissions"), attr("group", "group"), recursive)
		// Unlike Oozie's, the default of dir_files in HCL is the value of recursive.
		if dirFiles := e.Attr("dir-files") != "false"; dirFiles != (recursive != nil) {
			operation.add(newSetting("dir_files", strconv.FormatBool(dirFiles)))
		}
	case "setrep":
		operation.add(t.translateNumber("factor", XMLLocation{e, "replication-factor"}))
	default:
		return nil
	}
	return t.attachComments(operation, e)
}

// addCommonSettings adds the settings that several step types share.
func (t *translator) addCommonSettings(step *item, e *xmltree.Element) {
	prepare := newBlock("prepare")
	for _, name := range []string{"delete", "mkdir"} {
		var paths []*item
		for operation := range e.Child("prepare").ChildrenNamed(name) {
			paths = append(paths, t.attachComments(t.translateValue("", XMLLocation{operation, "path"}), operation))
		}
		prepare.add(newList(name, paths...))
	}
	files := discovery.FindAll(e, "file")
	if step.find("script") != nil && e.Name == "shell" {
		files = files[1:]
	}
	step.add(newFlag("capture_output", e.Child("capture-output")), t.translateFiles("files", files),
		t.translateFiles("archives", discovery.FindAll(e, "archive")))
	t.addClusterSettings(step, e, false)
	step.add(t.attachComments(prepare.nilIfEmpty(), e.Child("prepare")))
}

// translateKeyValues translates elements that contain KEY=VALUE. It omits others, which the equivalence check detects.
func (t *translator) translateKeyValues(name string, parent *xmltree.Element, child string) *item {
	var entries []*item
	for _, e := range discovery.FindAll(parent, child) {
		key, value, found := strings.Cut(e.Text, "=")
		if found && !slices.ContainsFunc(entries, func(i *item) bool { return i.name == formatMapKey(key) }) {
			entries = append(entries, t.translateSubstring(formatMapKey(key), XMLLocation{Element: e}, value,
				func(e el.Expr) string { return t.formatValue(e, true) }))
		}
	}
	return newMap(name, entries...)
}

// embedXML returns a setting that contains e as XML, including its comments.
func (t *translator) embedXML(name string, e *xmltree.Element) *item {
	discovery.Walk(e, func(inner *xmltree.Element) { t.commented[inner] = true })
	var text strings.Builder
	source := strings.TrimSpace(e.String())
	// Character references prevent HCL's NFC normalization.
	needsCharacterReferences := !norm.NFC.IsNormalString(source)
	for _, r := range source {
		if r > '~' && needsCharacterReferences {
			fmt.Fprintf(&text, "&#x%X;", r)
		} else {
			text.WriteRune(r)
		}
	}
	return newSetting(name, "unchecked("+formatHeredoc("XML", templateEscaper.Replace(text.String()))+"\n)")
}

func (t *translator) translateCredentialList(node *xmltree.Element, kind string) *item {
	names := node.Attr("cred")
	if names == "" {
		return nil
	}
	if known := schema.LookupAction(kind); known == nil || !slices.Contains(known.Common, "credentials") {
		return newSetting("unused_credentials", quoteString(names))
	}
	var elements []*item
	for name := range strings.SplitSeq(names, ",") {
		if label, declared := t.credentialLabels[name]; declared {
			elements = append(elements, newSetting("", "credential."+label))
		} else {
			elements = append(elements, newSetting("", quoteString(name)))
		}
	}
	return newList("credentials", elements...)
}

func (t *translator) translateRetry(node *xmltree.Element) *item {
	retry := newBlock("retry")
	for _, name := range []string{"max", "interval", "policy"} {
		if node.Attr("retry-"+name) != "" {
			retry.add(t.translateNumber(name, XMLLocation{node, "retry-" + name}))
		}
	}
	if len(retry.body) > 0 && retry.find("max") == nil {
		// The block requires max, and the compiler omits an empty attribute.
		retry.add(newSetting("max", formatUnchecked("")))
	}
	return retry.nilIfEmpty()
}

// translateSLA translates the <info> in an action, a workflow or a coordinator's action.
func (t *translator) translateSLA(parent *xmltree.Element) *item {
	info := parent.Child("info")
	if !strings.HasPrefix(info.Attr("xmlns"), "uri:oozie:sla:") {
		return nil
	}
	if info.Attr("xmlns") != action.SLANamespace || slices.ContainsFunc(info.Children, func(e *xmltree.Element) bool {
		return e.CDATA || e.Text == ""
	}) {
		return newBlock("sla").add(t.embedXML("xml", info))
	}
	minutes := func(name, child string) *item {
		return t.translateNumber(name, XMLLocation{Element: info.Child(child)})
	}
	events := t.translateWith("alert_on", XMLLocation{Element: info.Child("alert-events")}, func(e el.Expr) string {
		if text, _ := el.StaticText(e); strings.Contains(text, ",") {
			return "[" + strings.ReplaceAll(quoteString(text), ",", `", "`) + "]"
		}
		return t.formatValue(e, false)
	})
	text := func(name, child string) *item { return t.translateChild(name, info, child) }
	sla := newBlock("sla").add(text("nominal_time", "nominal-time"), minutes("should_start", "should-start"),
		minutes("should_end", "should-end"), minutes("max_duration", "max-duration"), events,
		text("contacts", "alert-contact"), text("message", "notification-msg"), text("upstream_apps", "upstream-apps"))
	return t.attachComments(sla, info)
}
