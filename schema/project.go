package schema

import (
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
)

// ForEach creates one instance of a block for each element.
var ForEach = Setting{"for_each", Expression, 0,
	"A map, or a set of strings: one instance for each element, with `each.key` and `each.value`."}

// LibLayout is the setting that selects the layout of a project, design or workflow.
var LibLayout = Setting{"lib_layout", String, 0, "`\"pinned\"` (the default) or `\"classic\"`."}

// Project names the project.
var Project = &Block{
	Type: "project", Labels: []string{"NAME"}, Single: true,
	Doc: "Names the project. A root belongs to one project.",
	Settings: []Setting{
		LibLayout,
		{"required_version", String, 0, "The versions of Howdah that may compile it, such as `\">= 0.1\"`."},
	},
}

// Validation checks a variable or param.
var Validation = &Block{
	Type: "validation", Lazy: true, Doc: "A condition that the value must satisfy.",
	Settings: []Setting{
		{"condition", Expression, Required, "True if the value is acceptable."},
		{"error_message", Expression, Required, "The message to report if it is not."},
	},
}

// Variable is a value known at compile time.
var Variable = &Block{
	Type: "variable", Labels: []string{"NAME"}, Blocks: []*Block{Validation},
	Doc: "A value known at compile time, read as `var.NAME`. It is set by, in increasing precedence: " +
		"`default`, the target, `HOWDAH_VAR_NAME`, `--var-file`, `--var`.",
	Settings: []Setting{
		{"type", Expression, 0, "A type as in Terraform: `string`, `list(number)`, `object({ a = optional(bool) })`."},
		{"default", Expression, 0, "The value if nothing sets one."},
		{"description", String, 0, "The variable's purpose."},
		{"nullable", Bool, 0, "Default: true. With false, a provided null is replaced by the default."},
		{"sensitive", Bool, 0, "Makes it an error for the value to reach a file or any output."},
	},
}

// Param is a value known when a job is submitted.
var Param = &Block{
	Type: "param", Labels: []string{"NAME"}, Lazy: true, Blocks: []*Block{Validation},
	Doc: "A value provided when a job is submitted, read as `param.NAME`. It is set by `--param`, " +
		"`HOWDAH_PARAM_NAME` or a prompt.",
	Settings: []Setting{
		{"type", Expression, 0, "`string` (the default), `number` or `bool`."},
		{"default", Expression, 0, "Makes the param optional. It may be empty, or a run-time value."},
		{"description", String, 0, "Shown when `howdah run` prompts for it."},
		{"sensitive", Bool, 0, "Sent at submission only, and masked in all output."},
		{"key", String, 0, "The job property's name, if it is not the label; it may have dots."},
		{"required", Bool, VerbatimOnly,
			"With `verbatim`: makes Oozie reject a submission without it. With neither this nor a default, the " +
				"document does not declare the param."},
		{"value", String, RunTime | VerbatimOnly,
			"With `verbatim`: its value in `job.properties`, which a caller does not receive. It may reference " +
				"other params."},
	},
}

// Locals names values.
var Locals = &Block{
	Type: "locals", Open: true, Lazy: true,
	Doc: "Names values, read as `local.NAME`. Inside an application they may use its params.",
}

// Credential is one of Oozie's credentials.
var Credential = &Block{
	Type: "credential", Labels: []string{"TYPE", "NAME"}, Lazy: true,
	Doc: "A credential that Oozie fetches for an action, referenced as `credential.NAME`. TYPE is one that " +
		"the server knows, such as `hcat` or `hive2`.",
	Settings: []Setting{{"properties", StringMap, RunTime, "The credential's properties."}},
}

// Target is a deployment destination.
var Target = &Block{
	Type: "target", Labels: []string{"NAME"},
	Doc: "A deployment destination. Its settings, and its `name`, are read as `target.SETTING`. Without a " +
		"target block, the target is `local`, the directory `.howdah/local`.",
	Settings: []Setting{
		{"root", String, Required, "An `hdfs://` URI or a local directory."},
		{"default", Expression, 0, "`true` selects this target when neither `--target` nor `HOWDAH_TARGET` does."},
		{"renamed_from", String, 0,
			"The target's previous name. A root records its target and rejects any other; the next apply records " +
				"the new name."},
		{"name_node", String, 0,
			"Qualifies absolute paths. Default: the root's, or `hdfs://localhost:8020` for a local root."},
		{"resource_manager", String, 0, "YARN's address. Default: port 8032 of the name node's host."},
		{"cluster_path", String, 0,
			"For a local root: the path that its tree will have on the name node. Default: `/apps/PROJECT`."},
		{"webhdfs_url", Strings, OrString, "Accesses the root through WebHDFS or Knox instead of RPC. One address, or one for " +
			"each NameNode."},
		{"oozie_url", String, 0, "Default: `OOZIE_URL`. Without it, apply deploys files and starts nothing."},
		{"platform", String, 0,
			"`\"apache\"` (the default), `\"cloudera-7.1\"`, `\"cloudera-7.3\"` or `\"emr-7\"`: selects the " +
				"available action types, and the element that `spark` compiles to."},
		{"yarn_url", String, 0, "The ResourceManager's web address, for steps' logs. Default: from `yarn-site.xml`, " +
			"or the step's console URL."},
		{"yarn_hosts", Strings, 0, "Further YARN hosts that may receive credentials when logs are read, such as " +
			"`[\"*.hadoop.example.org\"]` for the NodeManagers."},
		{"oozie_version", String, 0,
			"`\"5.2\"`, `\"5.1\"` or `\"4.3\"`: selects schemas, functions and limits. Default: 5.1 on " +
				"Cloudera, otherwise 5.2."},
		{"user", String, 0, "Default: `HADOOP_USER_NAME`, or the login."},
		{"ca_file", String, 0, "PEM certificates to trust for TLS, in addition to the system's."},
		{"name_prefix", String, 0, "A prefix for every application's name."},
		{"paused", Bool, 0, "Starts no scheduled runs."},
		{"variables", Expression, 0, "A map of variables' values for this target."},
		{"keep_releases", Integer, 0, "The number of releases that `gc` retains. Default: 20."},
	},
	Blocks: []*Block{
		{Type: "kerberos", Single: true, Doc: "Log in with Kerberos: by keytab, or else from the ticket cache.",
			Settings: []Setting{
				{"principal", String, 0, "The principal in the keytab."},
				{"keytab", String, 0, "The keytab's path."},
			}},
		{Type: "server", Single: true,
			Doc: "The settings in which the Oozie server differs from the defaults. `howdah doctor` verifies them.",
			Settings: []Setting{
				{"timezone", String, 0,
					"`oozie.processing.timezone`: `\"UTC\"` (the default) or such as `\"GMT+0530\"`."},
				{"max_retries", Integer, 0, "The maximum number of retries of an action. Default: 3."},
				{"retry_codes", Strings, 0, "Error codes that are retried in addition to Oozie's own, or `[\"ALL\"]`."},
				{"max_workflow_bytes", Integer, 0, "The maximum size of `workflow.xml`. Default: 100000."},
				{"max_node_name", Integer, 0, "The maximum length of a node name. Default: 128."},
				{"min_frequency_minutes", Integer, 0, "The minimum interval of a coordinator. Default: 5."},
				{"max_timeout_minutes", Integer, 0, "The maximum timeout of a coordinator. Default: 86400."},
				{"max_throttle", Integer, 0, "The maximum throttle of a coordinator. Default: 500."},
				{"file_systems", Strings, 0,
					"The schemes that the server may use, or `[\"*\"]`. Default: hdfs, hftp, webhdfs."},
				{"safe_forks", Bool, 0,
					"`true` if forks cannot deadlock the server, as with `oozie.workflow.parallel.fork.action.start=" +
						"false`. Omits the nodes that prevent that, and the warning."},
			}},
	},
}

// DefaultKeepReleases is the default number of releases that gc retains.
const DefaultKeepReleases = 20

// DefaultServer returns the settings of oozie-default.xml.
func DefaultServer() release.Server {
	return release.Server{
		Timezone: "UTC", MaxRetries: 3, MaxWorkflowBytes: 100000, MaxNodeName: 128,
		RetryCodes:          []string{"JA008", "JA009", "JA017", "JA018", "JA019", "FS008", "FS009", "FS014"},
		MinFrequencyMinutes: 5, MaxTimeoutMinutes: 86400, MaxThrottle: 500,
		FileSystems: []string{"hdfs", "hftp", "webhdfs"},
	}
}

// Module calls the configuration in another directory.
var Module = &Block{
	Type: "module", Labels: []string{"NAME"}, Open: true,
	Doc: "Uses the configuration in another directory. Any other setting sets one of its variables. It " +
		"inherits `defaults`. " +
		"Its outputs are read as `module.NAME.OUTPUT`, and its applications as `module.NAME.workflow.LABEL`.",
	Settings: []Setting{{"source", Expression, Required,
		"A local directory, as a literal that starts with `./` or `../`."}, ForEach},
}

// Output is a value that a module returns to its caller.
var Output = &Block{
	Type: "output", Labels: []string{"NAME"}, Doc: "A value that a module returns to its caller.",
	Settings: []Setting{
		{"value", Expression, Required, "Any value or reference."},
		{"description", String, 0, "The output's purpose."},
	},
}

// ApplicationSettings are common to designs, workflows, coordinators and bundles.
var ApplicationSettings = []Setting{
	ForEach,
	{"name", String, RunTime, "The name that Oozie shows. Default: the label."},
	{"description", String, 0, "Shown by `list` and `run`."},
	{"owner", String, 0, "Its maintainer."},
	{"shared", Bool, 0, "`false` makes its files unreadable for other users."},
	{"path", String, 0, "Its directory under the root, or its `.xml` file."},
	{"properties_path", String, 0,
		"The path of its `.properties` file under the root. Default: `job.properties` in its directory."},
	{"oozie_properties", StringMap, 0, "Additional job properties, which apply however the job is submitted."},
	{"notify_url", String, 0, "Oozie calls it when the status changes; it may contain `$jobId` and `$status`."},
}

// ApplicationBlocks are accepted in every application.
var ApplicationBlocks = []*Block{Param, Locals}

// Design is one action, deployed as an application of its own.
var Design = &Block{
	Type: "design", Labels: []string{"TYPE", "NAME"}, Doc: "One action, deployed as an application of its own.",
	Variants: ActionVariants("design",
		append(slices.Clone(ApplicationSettings), LibLayout), append(slices.Clone(ApplicationBlocks), Credential)),
}

// Defaults declares default settings for actions.
var Defaults = &Block{
	Type: "defaults", Labels: []string{"TYPE"}, Lazy: true,
	Doc: "Settings for every action that accepts them, or with a TYPE for actions of that type. " +
		"Maps and blocks merge, other values replace, and `null` unsets.",
	Variants:  ActionVariants("defaults", nil, nil),
	Unlabeled: &Block{Type: "defaults", Settings: CommonSettings, Blocks: CommonBlocks},
}

// File is the top level of a project or module.
var File = &Block{
	Type: "file",
	Blocks: []*Block{
		Project, Target, Variable, Locals, Defaults, Credential, Design, Workflow,

		Dataset, Coordinator, Bundle, Adopt, Moved,
		Module, Output,
	},
}
