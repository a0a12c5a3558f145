package schema

import "slices"

// Action is a type of action.
type Action struct {
	// Name is the type's label in HCL, and Element its element in workflow.xml.
	Name, Element string
	Doc           string
	Since         Version
	// Schema is the NAME in the namespace uri:oozie:NAME:VERSION; it is empty for the workflow schema's own actions.
	Schema string
	// Schema4 and Schema5 are that VERSION for Oozie 4.3 and for 5.x.
	Schema4, Schema5 string
	// Launcher actions run in a YARN container; the others inside the server.
	Launcher bool
	// Synchronous actions finish in the server's command that starts them.
	Synchronous bool
	// RequiresResourceManager is true if the XSD requires <resource-manager>, so that <global> cannot provide it.
	RequiresResourceManager bool
	// Sharelib is the sharelib directory that the type needs.
	Sharelib string
	// Order lists the element's children as its XSD orders them.
	Order []string
	// Settings and Blocks are specific to the type; Common names the CommonSettings and CommonBlocks that it accepts.
	Settings []Setting
	Blocks   []*Block
	Common   []string
}

// Namespace returns the action's own namespace for a version, or "".
func (a *Action) Namespace(version Version) string {
	switch {
	case a.Schema == "":
		return ""
	case version < Oozie51:
		return "uri:oozie:" + a.Schema + ":" + a.Schema4
	}
	return "uri:oozie:" + a.Schema + ":" + a.Schema5
}

// Libs is the setting for jars and native libraries.
var Libs = Setting{"libs", Strings, RunTime,
	"Jars and native libraries for the class path: files or globs of the repository, or jars or " +
		"directories on the cluster."}

// CommonSettings are accepted by every type for which Oozie allows them.
var CommonSettings = []Setting{
	{"properties", StringMap, RunTime, "The action's Hadoop configuration."},
	{"queue", String, RunTime, "The YARN queue, for the launcher and for the jobs that it submits."},
	{"files", Strings, RunTime, "Files for the working directory; `#name` sets a link name."},
	{"archives", Strings, RunTime, "Archives to unpack in the working directory; `#name` sets a link name."},
	Libs,
	{"job_xml", Strings, RunTime | OrString, "Hadoop configuration files; `properties` take precedence."},
	{"sharelib", Strings, RunTime | OrString, "Sharelib directories to use instead of the type's own."},
	{"credentials", Value, 0, "A list such as `[credential.x]`."},
	{"credential_provider", String, RunTime,
		"A Hadoop credential store, `jceks://...`, for providing a password to a job."},
	nameNode, resourceManager,
}

// Retry retries a failed action.
var Retry = &Block{Type: "retry", Single: true,
	Doc: "Retries the action after an error that the server lists in `retry_codes`.", Settings: []Setting{
		{"max", Integer, Required | RunTime, "The maximum number of retries; 0 disables a default."},
		{"interval", Duration, RunTime, "The delay between attempts. Oozie's default is 10 minutes."},
		{"policy", String, RunTime, "`\"periodic\"` (the default) or `\"exponential\"`."},
	}}

// SLA declares deadlines that Oozie tracks.
var SLA = &Block{Type: "sla", Single: true,
	Doc: "Deadlines for Oozie's SLA service, which must be enabled on the server.", Settings: []Setting{
		{"nominal_time", String, RunTime,
			"The time that the deadlines are relative to: usually a param. In a coordinator, the default is the run's."},
		{"should_start", Duration, RunTime, "The deadline for the start, relative to `nominal_time`."},
		{"should_end", Duration, RunTime,
			"The deadline for the end, relative to `nominal_time`. Required without `xml`."},
		{"max_duration", Duration, RunTime, "The maximum duration."},
		{"alert_on", Strings, RunTime | OrString, "Any of `start_miss`, `end_miss`, `duration_miss`."},
		{"contacts", Strings, RunTime | OrString, "The addresses to alert."},
		{"message", String, RunTime, "Text for the alert."},
		{"upstream_apps", Strings, RunTime | OrString, "Applications to name in the alert."},
		{"xml", String, RunTime,
			"Instead of all these: an `<info>` element in `unchecked(...)`, as for version 0.1 of the SLA schema."},
	}}

// CommonBlocks are accepted by every type for which Oozie allows them.
var CommonBlocks = []*Block{
	{Type: "prepare", Single: true, Doc: "Runs before each attempt.", Settings: []Setting{
		{"delete", Strings, RunTime | OrString, "Paths or globs to delete, recursively, bypassing the trash."},
		{"mkdir", Strings, RunTime | OrString, "Directories to create after the deletions."},
	}},
	{Type: "launcher", Single: true, Doc: "The container in which Oozie starts the action.", Settings: []Setting{
		{"queue", String, RunTime, "Its queue, if not the action's."},
		{"memory_mb", Integer, RunTime, "Its memory."},
		{"vcores", Integer, RunTime, "Its cores."},
		{"java_opts", Strings, RunTime | OrString, "Options for its JVM."},
		{"env", StringMap, RunTime, "Its environment."},
		{"view_acl", String, RunTime, "Who may view it in YARN."},
		{"modify_acl", String, RunTime, "Who may kill it in YARN."},
	}},
	Retry,
	SLA,
}

var (
	anyAction    = []string{"retry", "sla"}
	bareLauncher = slices.Concat(anyAction, []string{
		"prepare", "properties", "queue", "libs", "sharelib", "launcher", "credentials", "credential_provider",
		"name_node", "resource_manager",
	})
	launcherAction = slices.Concat(bareLauncher, []string{"files", "archives", "job_xml"})

	args          = Setting{"args", Strings, RunTime, "Arguments, one for each element."}
	captureOutput = Setting{"capture_output", Bool, 0,
		"Captures its output as Java properties, for `step.x.captured` and `job output`."}
	javaOpts     = Setting{"java_opts", Strings, RunTime | OrString, "Options for the JVM."}
	inputDir     = Setting{"input_dir", Strings, RunTime | OrString, "The input paths."}
	outputDir    = Setting{"output_dir", String, RunTime, "The output directory, which must not exist yet."}
	scriptParams = Setting{"script_params", StringMap, RunTime, "Values for the script's own parameters."}
	hiveSettings = []Setting{
		{"script", String, RunTime, "The script."},
		{"query", String, RunTime, "Inline statements, instead of a script."},
		scriptParams, args,
	}
	fsPath    = Setting{"path", String, Required | RunTime, "An absolute path or a URI."}
	recursive = Setting{"recursive", Bool, 0, "Also applies to all descendants of a directory."}
	dirFiles  = Setting{"dir_files", Bool, 0, "Also applies to the direct children of a directory."}
)

func buildLauncherOrder(own ...string) []string {
	return slices.Concat(
		[]string{"resource-manager", "name-node", "prepare", "streaming", "pipes", "job-xml", "configuration"},
		own, []string{"file", "archive", "capture-output"})
}

// Actions lists the types of action.
var Actions = []*Action{
	{
		Name: "mapreduce", Element: "map-reduce", Launcher: true, Common: launcherAction,
		Order: buildLauncherOrder("config-class"),
		Doc:   "A MapReduce job from its classes; no driver runs.",
		Settings: []Setting{
			{"jar", String, RunTime, "The jar with the classes."},
			{"mapper", String, RunTime, "The mapper's class."},
			{"reducer", String, RunTime, "The reducer's class."},
			{"combiner", String, RunTime, "The combiner's class."},
			inputDir, outputDir,
			{"input_format", String, RunTime, "The input format's class."},
			{"output_format", String, RunTime, "The output format's class."},
			{"output_key_class", String, RunTime, "The class of the output's keys."},
			{"output_value_class", String, RunTime, "The class of the output's values."},
			{"api", String, 0,
				"`\"new\"` (the default) for `org.apache.hadoop.mapreduce` classes, `\"old\"` for `mapred` ones."},
			{"config_class", String, RunTime,
				"An `OozieActionConfigurator`, which runs last and can override the configuration."},
		},
		Blocks: []*Block{{Type: "pipes", Single: true, Doc: "Runs a Hadoop Pipes program.", Settings: []Setting{
			{"program", String, RunTime, "The executable."},
			{"map", String, RunTime, "A Java mapper's class."},
			{"reduce", String, RunTime, "A Java reducer's class."},
			{"input_format", String, RunTime, "The input format's class."},
			{"partitioner", String, RunTime, "The partitioner's class."},
			{"writer", String, RunTime, "The output format's class."},
		}}},
	},
	{
		Name: "streaming", Element: "map-reduce", Launcher: true, Sharelib: "mapreduce-streaming",
		Common: launcherAction, Order: buildLauncherOrder(),
		Doc: "A MapReduce job from commands. Deploy their scripts with `files`.",
		Settings: []Setting{
			{"mapper", String, RunTime, "The map command."},
			{"reducer", String, RunTime, "The reduce command."},
			inputDir, outputDir,
			{"env", StringMap, RunTime, "The commands' environment."},
			{"record_reader", String, RunTime, "The record reader's class."},
			{"record_reader_mappings", StringMap, RunTime, "Its settings."},
		},
	},
	{
		Name: "java", Element: "java", Launcher: true,
		Common: launcherAction, Order: buildLauncherOrder("main-class", "java-opts", "java-opt", "arg"),
		Doc: "A main class, run in the launcher.",
		Settings: []Setting{
			{"jar", String, RunTime, "The jar with the class."},
			{"main_class", String, Required | RunTime, "The class."},
			args, javaOpts, captureOutput,
		},
	},
	{
		Name: "pig", Element: "pig", Launcher: true, Sharelib: "pig",
		Common: launcherAction, Order: buildLauncherOrder("script", "param", "argument"),
		Doc:      "A Pig script.",
		Settings: []Setting{{"script", String, Required | RunTime, "The script."}, scriptParams, args},
	},
	{
		Name: "hive", Element: "hive", Schema: "hive-action", Schema4: "0.6", Schema5: "1.0", Launcher: true,
		Sharelib: "hive",
		Common:   launcherAction, Order: buildLauncherOrder("script", "query", "param", "argument"),
		Doc: "Hive statements, run by Hive's own command line.", Settings: hiveSettings,
	},
	{
		Name: "hive2", Element: "hive2", Schema: "hive2-action", Schema4: "0.2", Schema5: "1.0", Launcher: true,
		Sharelib: "hive2",
		Common:   launcherAction, Order: buildLauncherOrder("jdbc-url", "password", "script", "query", "param",
			"argument"),
		Doc: "Hive statements, sent to HiveServer2 by Beeline.",
		Settings: slices.Concat(hiveSettings, []Setting{
			{"jdbc_url", String, Required | RunTime, "The server."},
			{"password", String, RunTime, "A sensitive param."},
		}),
	},
	{
		Name: "sqoop", Element: "sqoop", Schema: "sqoop-action", Schema4: "0.4", Schema5: "1.0", Launcher: true,
		Sharelib: "sqoop",
		Common:   launcherAction, Order: buildLauncherOrder("command", "arg"),
		Doc: "A Sqoop command. Deploy the JDBC driver with `libs`.",
		Settings: []Setting{{"command", String, RunTime,
			"The command, split as a shell would; a run-time value is never split."}, args},
	},
	{
		Name: "shell", Element: "shell", Schema: "shell-action", Schema4: "0.3", Schema5: "1.0", Launcher: true,
		Common: launcherAction, Order: buildLauncherOrder("exec", "argument", "env-var"),
		Doc: "A program, run in the launcher's container without a shell.",
		Settings: []Setting{
			{"script", String, RunTime, "A script to deploy and run."},
			{"command", String, RunTime, "A program that is installed on the node, instead of `script`."},
			args, {"env", StringMap, RunTime, "Its environment."}, captureOutput,
		},
	},
	{
		Name: "ssh", Element: "ssh", Schema: "ssh-action", Schema4: "0.2", Schema5: "0.2", Common: anyAction,
		Order: []string{"host", "command", "args", "arg", "capture-output"},
		Doc:   "A command on another host, run over SSH from the Oozie server with its keys.",
		Settings: []Setting{
			{"user", String, RunTime, "Default: the job's user."},
			{"host", String, Required | RunTime, "The host."},
			{"command", String, Required | RunTime, "The program."},
			{"split_args", Strings, RunTime,
				"Instead of `args`: text that Oozie splits at spaces, and that the remote shell reads unquoted."},
			args, captureOutput,
		},
	},
	{
		Name: "distcp", Element: "distcp", Schema: "distcp-action", Schema4: "0.2", Schema5: "1.0", Launcher: true,
		Sharelib: "distcp",
		Common:   bareLauncher, Order: buildLauncherOrder("java-opts", "arg"),
		Doc: "A distributed copy.",
		Settings: []Setting{{"args", Strings, Required | RunTime,
			"Options, sources and the destination, one for each element."}, javaOpts},
	},
	{
		Name: "fs", Element: "fs", Synchronous: true, Order: []string{"name-node", "job-xml", "configuration"},
		Common: slices.Concat(anyAction, []string{"properties", "job_xml", "credential_provider", "name_node"}),
		Doc:    "File operations, run inside the server in declaration order, with no rollback.",
		Blocks: []*Block{
			{Type: "delete", Doc: "Deletes a path or glob recursively.",
				Settings: []Setting{fsPath, {"skip_trash", Bool, 0, "Default: true, as in Oozie."}}},
			{Type: "mkdir", Doc: "Creates a directory and its parents.", Settings: []Setting{fsPath}},
			{Type: "move", Doc: "Renames within one file system.", Settings: []Setting{
				{"source", String, Required | RunTime, "A path or glob."}, {"destination", String, Required | RunTime,
					"The new path, or a directory."},
			}},
			{Type: "chmod", Doc: "Sets permissions.", Settings: []Setting{
				fsPath, {"permissions", String, Required | RunTime,
					"As `\"750\"` or `\"-rwxr-x---\"`."}, recursive, dirFiles,
			}},
			{Type: "chgrp", Doc: "Sets the group.",
				Settings: []Setting{fsPath, {"group", String, Required | RunTime, "The group."}, recursive, dirFiles}},
			{Type: "touch", Doc: "Creates an empty file.", Settings: []Setting{fsPath}},
			{Type: "setrep", Doc: "Sets a file's replication. Requires Oozie 5.1.",
				Settings: []Setting{fsPath, {"factor", Integer, Required, "The replication factor."}}},
		},
	},
	{
		Name: "email", Element: "email", Schema: "email-action", Schema4: "0.2", Schema5: "0.2", Common: anyAction,
		Synchronous: true, Order: []string{"to", "cc", "bcc", "subject", "body", "content_type", "attachment"},
		Doc: "An email, sent by the server.",
		Settings: []Setting{
			{"to", Strings, Required | RunTime | OrString, "Addresses."},
			{"cc", Strings, RunTime | OrString, "Addresses."},
			{"bcc", Strings, RunTime | OrString, "Addresses."},
			{"subject", String, Required | RunTime, "The subject."},
			{"body", String, Required | RunTime, "The text."},
			{"content_type", String, RunTime, "Default: `text/plain`."},
			{"attachments", Strings, RunTime, "Files on the cluster."},
		},
	},
	{
		Name: "spark", Element: "spark", Schema: "spark-action", Schema4: "0.2", Schema5: "1.0", Launcher: true,
		Sharelib: "spark",
		Common:   launcherAction, Order: buildLauncherOrder("master", "mode", "name", "class", "jar", "spark-opts",
			"arg"),
		Doc: "A Spark application.",
		Settings: []Setting{
			{"jar", String, Required | RunTime, "The jar or `.py` file, in the repository or on the cluster."},
			{"main_class", String, RunTime, "The class."},
			{"master", String, RunTime, "Default: `\"yarn\"`."},
			{"mode", String, RunTime, "`\"client\"` (the default) or `\"cluster\"`."},
			{"app_name", String, RunTime, "Default: the label."},
			{"conf", StringMap, RunTime, "Spark's configuration."},
			{"spark_opts", Strings, RunTime | OrString, "Additional options for spark-submit."},
			args,
		},
	},
	{
		Name: "git", Element: "git", Schema: "git-action", Schema5: "1.0", Since: Oozie51, Launcher: true,
		Sharelib: "git",
		Common:   bareLauncher, Order: []string{"resource-manager", "name-node", "prepare", "git-uri", "branch",
			"key-path", "destination-uri", "configuration"},
		Doc: "Clones a repository onto the cluster.",
		Settings: []Setting{
			{"uri", String, Required | RunTime, "The repository."},
			{"branch", String, RunTime, "The branch."},
			{"key_path", String, RunTime, "An SSH key on the cluster."},
			{"destination", String, Required | RunTime, "The directory to copy into; it is not cleared."},
		},
	},
	{
		Name: "custom", Common: slices.Concat(anyAction, []string{"credentials"}),
		Doc:      "An action type that is installed on the server as an extension.",
		Settings: []Setting{{"xml", String, Required | RunTime, "The action's element, with its namespace."}},
	},
}

// LookupAction returns the type with a label, or nil.
func LookupAction(name string) *Action {
	for _, action := range Actions {
		if action.Name == name {
			return action
		}
	}
	return nil
}

// ActionVariants returns a variant of a block for each action type, with settings and blocks added.
func ActionVariants(blockType string, settings []Setting, blocks []*Block) []*Block {
	variants := make([]*Block, len(Actions))
	for i, action := range Actions {
		variant := &Block{Type: blockType, Variant: action.Name, Doc: action.Doc}
		variant.Settings = make([]Setting, 0, len(action.Settings)+len(settings)+len(action.Common))
		variant.Settings = append(append(variant.Settings, action.Settings...), settings...)
		variant.Blocks = slices.Concat(action.Blocks, blocks)
		for _, setting := range CommonSettings {
			if slices.Contains(action.Common, setting.Name) {
				variant.Settings = append(variant.Settings, setting)
			}
		}
		for _, block := range CommonBlocks {
			if slices.Contains(action.Common, block.Type) {
				variant.Blocks = append(variant.Blocks, block)
			}
		}
		variants[i] = variant
	}
	return variants
}
