package discovery

import (
	"slices"
	"strings"
)

// grammar maps an element's name, or parent/name, to its alternative content models in one namespace.
// An element without an entry contains only text.
//
// A content model is a list of terms. A child term is name or name|name, an attribute term is @name or @name:type,
// and either may end in the occurrence indicator ?, * or +. The term #text allows text, and the names #other and
// #sla match an element of another namespace.
type grammar map[string][]string

// schemaVersions lists the versions of each schema that Oozie 5.2 loads, by the name in uri:oozie:NAME:VERSION.
var schemaVersions = map[string][]string{
	"workflow":      {"0.1", "0.2", "0.2.5", "0.3", "0.4", "0.4.5", "0.5", "1.0"},
	"coordinator":   {"0.1", "0.2", "0.3", "0.4", "0.5"},
	"bundle":        {"0.1", "0.2"},
	"sla":           {"0.1", "0.2"},
	"distcp-action": {"0.1", "0.2", "1.0"},
	"email-action":  {"0.1", "0.2"},
	"git-action":    {"1.0"},
	"hive-action":   {"0.2", "0.3", "0.4", "0.5", "0.6", "1.0"},
	"hive2-action":  {"0.1", "0.2", "1.0"},
	"shell-action":  {"0.1", "0.2", "0.3", "1.0"},
	"spark-action":  {"0.1", "0.2", "1.0"},
	"sqoop-action":  {"0.2", "0.3", "0.4", "1.0"},
	"ssh-action":    {"0.1", "0.2"},
}

// schemaVersion is the last part of a namespace. Oozie's versions sort correctly as strings.
type schemaVersion string

// since returns terms from version first on, and no terms before it.
func (v schemaVersion) since(first schemaVersion, terms string) string {
	return v.choose(first, terms, "")
}

// choose returns newer from version first on, and older before it.
func (v schemaVersion) choose(first schemaVersion, newer, older string) string {
	if v >= first {
		return " " + newer + " "
	}
	return " " + older + " "
}

// only returns terms in exactly one version.
func (v schemaVersion) only(version schemaVersion, terms string) string {
	if v == version {
		return " " + terms + " "
	}
	return " "
}

// addressTerms returns the terms for the cluster's addresses, which are optional from version optionalSince on.
func (v schemaVersion) addressTerms(optionalSince schemaVersion) string {
	return v.choose("1.0", "job-tracker|resource-manager? name-node?",
		v.choose(optionalSince, "job-tracker? name-node?", "job-tracker name-node"))
}

// launcherTerms returns the terms between the addresses and an action's own elements.
func (v schemaVersion) launcherTerms(repeatableJobXMLSince schemaVersion) string {
	return "prepare?" + v.since("1.0", "launcher?") + v.choose(repeatableJobXMLSince, "job-xml*",
		"job-xml?") + "configuration? "
}

// grammars has the grammar of each namespace that Oozie defines.
var grammars = buildGrammars()

func buildGrammars() map[string]grammar {
	all := map[string]grammar{}
	for name, versions := range schemaVersions {
		for _, version := range versions {
			g := grammar{
				"configuration": {"property+"}, "property": {"name value description?"},
				"parameters": {"property+"}, "parameters/property": {"name value? description?"},
				"prepare": {"delete* mkdir*"}, "delete": {"@path"}, "mkdir": {"@path"}, "capture-output": {""},
				"launcher":  {"memory.mb|vcores|java-opts|env|queue|sharelib|view-acl|modify-acl*"},
				"memory.mb": {"#text:unsignedInt"}, "vcores": {"#text:unsignedInt"},
			}
			switch v := schemaVersion(version); name {
			case "workflow":
				g.addWorkflow(v)
			case "coordinator":
				g.addCoordinator(v)
			case "bundle":
				g.addBundle(v)
			case "sla":
				g["info"] = []string{v.choose("0.2",
					"nominal-time should-start? should-end max-duration? alert-events? alert-contact? "+
						"notification-msg? upstream-apps?",
					"app-name nominal-time should-start should-end parent-client-id? parent-sla-id? notification-msg? "+
						"alert-contact dev-contact qa-contact se-contact alert-frequency? alert-percentage? "+
						"upstream-apps?")}
			default:
				action := strings.TrimSuffix(name, "-action")
				g[action] = getActionModels(action, v)
			}
			all["uri:oozie:"+name+":"+version] = g
		}
	}
	return all
}

const fileTerms = " file* archive* "

func getActionModels(action string, v schemaVersion) []string {
	switch action {
	case "distcp":
		return []string{v.addressTerms("0.2") + "prepare?" + v.since("1.0",
			"launcher?") + "configuration? java-opts? arg*"}
	case "email":
		return []string{v.choose("0.2", "to cc? bcc? subject body content_type? attachment?", "to cc? subject body")}
	case "git":
		return []string{"resource-manager? name-node prepare? git-uri branch? key-path? destination-uri configuration?"}
	case "hive":
		return []string{v.addressTerms("0.4") + v.launcherTerms("0.3") + v.choose("0.6", "script|query", "script") +
			"param*" + v.since("0.5", "argument*") + fileTerms}
	case "hive2":
		return []string{v.addressTerms("0.1") + v.launcherTerms("0.1") + "jdbc-url password?" +
			v.choose("0.2", "script|query", "script") + "param* argument*" + fileTerms}
	case "shell":
		return []string{v.addressTerms("0.3") + v.launcherTerms("0.2") + "exec argument* " +
			"env-var*" + fileTerms + "capture-output?"}
	case "spark":
		return []string{v.addressTerms("0.2") + v.launcherTerms("0.1") + "master mode? name class? jar spark-opts? " +
			"arg*" +
			v.since("0.2", fileTerms)}
	case "sqoop":
		prefix := v.addressTerms("0.4") + v.launcherTerms("0.3")
		return []string{prefix + "command" + fileTerms, prefix + "arg+" + fileTerms}
	default: // ssh
		return []string{"host command args* capture-output?",
			"host command" + v.since("0.2", "arg*") + "capture-output?"}
	}
}

func (g grammar) addWorkflow(v schemaVersion) {
	const name, to = "@name:nodeName ", "@to:nodeName "
	actions := "map-reduce|pig|sub-workflow|fs|java|" + strings.TrimSpace(v.only("0.1", "ssh|http|email|")) + "#other"
	commands := []string{"delete", "mkdir", "move", "chmod"}
	commands = slices.Concat(commands,
		strings.Fields(v.since("0.4", "touchz")+v.since("0.4.5", "chgrp")+v.only("0.5", "setrep")))
	jobTerms := v.addressTerms("0.4") + v.launcherTerms("0.4")
	slaTerm := v.choose("0.5", "#sla?", v.since("0.2", "#sla-0.1?"))

	g["workflow-app"] = []string{"@name" + v.since("0.4", "parameters? global?") + v.since("0.2.5", "credentials?") +
		"start decision|fork|join|kill|action* end" + slaTerm}
	g["global"] = []string{v.addressTerms("0.4") + v.since("1.0", "launcher?") + "job-xml* configuration?"}
	g["credentials"], g["credential"] = []string{"credential*"}, []string{"@name @type property*"}
	g["start"], g["end"], g["kill"] = []string{to}, []string{name}, []string{name + "message"}
	g["fork"], g["path"], g["join"] = []string{name + "path path+"}, []string{"@start:nodeName"}, []string{name + to}
	g["decision"], g["switch"] = []string{name + "switch"}, []string{"case+ default"}
	g["case"], g["default"] = []string{to + "#text"}, []string{to}
	g["action"] = []string{name + v.since("0.2.5", "@cred?") + v.since("0.3", "@retry-max? @retry-interval?") +
		v.since("0.5", "@retry-policy?") + actions + " ok error" + slaTerm}
	g["ok"], g["error"] = []string{to}, []string{to}

	g["map-reduce"] = []string{v.addressTerms("0.4") + "prepare? streaming|pipes?" + v.since("1.0", "launcher?") +
		v.choose("0.4", "job-xml*", "job-xml?") + "configuration?" + v.since("0.5", "config-class?") + fileTerms}
	g["streaming"] = []string{"mapper? reducer? record-reader? record-reader-mapping* env*"}
	g["pipes"] = []string{"map? reduce? inputformat? partitioner? writer? program?"}
	g["pig"] = []string{jobTerms + "script param*" + v.since("0.2", "argument*") + fileTerms}
	for _, options := range []string{"java-opts?", v.since("0.4", "java-opt*")} {
		g["java"] = append(g["java"], jobTerms+"main-class "+options+" arg*"+fileTerms+"capture-output?")
	}
	g["sub-workflow"], g["propagate-configuration"] = []string{"app-path propagate-configuration? " +
		"configuration?"}, []string{""}

	g["fs"] = []string{v.since("0.4", "name-node? job-xml* configuration?") + strings.Join(commands, "|") + "*"}
	g["delete"] = []string{"@path" + v.only("0.5", "@skip-trash:boolean?")}
	g["move"], g["touchz"] = []string{"@source @target"}, []string{"@path"}
	g["chmod"] = []string{"@path @permissions @dir-files?" + v.since("0.4", "recursive?")}
	g["chgrp"], g["recursive"] = []string{"@path @group @dir-files? recursive?"}, []string{""}
	g["setrep"] = []string{"@path @replication-factor:short"}

	// Only version 0.1 refers to these.
	g["ssh"], g["email"] = []string{"host command args* capture-output?"}, []string{"to subject message?"}
	g["http"], g["post"] = []string{"http-url post? wait|continue capture-output"}, []string{"@content-type #text"}
}

func (g grammar) addCoordinator(v schemaVersion) {
	const name, thresholds = "@name:identifier ", "@name? @min? @wait? "
	g["coordinator-app"] = []string{"@name @frequency @start @end @timezone" + v.since("0.4", "parameters?") +
		"controls? datasets? input-events?" + v.since("0.5", "input-logic?") + "output-events? action"}
	g["controls"] = []string{"timeout? concurrency? execution?" + v.since("0.2", "throttle?")}
	g["datasets"] = []string{"include* dataset|async-dataset*"}
	g["dataset"] = []string{name + "@frequency @initial-instance @timezone uri-template done-flag?"}
	g["async-dataset"] = []string{name + "@sequence-type @initial-version uri-template"}
	g["input-events"] = []string{"data-in+", v.choose("0.5", "and|or?", "data-in+")}
	g["input-events/data-in"] = []string{name + "@dataset instance+", name + "@dataset start-instance end-instance"}
	g["input-logic"], g["data-in"] = []string{"and|or|combine|data-in*"}, []string{thresholds + "@dataset"}
	g["and"], g["or"] = []string{thresholds + "and|or|combine|data-in*"}, []string{thresholds + "and|or|combine|data-in*"}
	g["combine"] = []string{thresholds + "data-in data-in+", thresholds}
	g["output-events"] = []string{"data-out+"}
	g["data-out"] = []string{name + "@dataset" + v.since("0.4", "@nocleanup:boolean?") + "instance"}
	g["action"] = []string{"workflow" + v.choose("0.4", "#sla?", "#sla-0.1?")}
	g["workflow"] = []string{"app-path configuration?"}
}

func (g grammar) addBundle(v schemaVersion) {
	g["bundle-app"] = []string{"@name" + v.since("0.2", "parameters?") + "controls? coordinator+"}
	g["controls"] = []string{"kick-off-time?"}
	g["coordinator"] = []string{v.choose("0.2", "@name @enabled?",
		"@name:identifier") + "@critical? app-path configuration?"}
}
