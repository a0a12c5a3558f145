package schema

// VerbatimSettings let a workflow, coordinator or bundle be built exactly as it was imported.
var VerbatimSettings = []Setting{
	{"verbatim", Bool, 0,
		"Builds it literally: no path is qualified, no text quoted or escaped, and no job property added. " +
			"Errors from Howdah's own checks become warnings."},
	{"app_files", Strings, VerbatimOnly,
		"With `verbatim`: files or globs of the repository that no setting names, such as " +
			"`config-default.xml` and `lib/*`. Each keeps its path under the root."},
}

// The settings with which an action overrides the target's cluster.
var (
	nameNode        = Setting{"name_node", String, RunTime, "The action's name node, if not the target's."}
	resourceManager = Setting{"resource_manager", String, RunTime, "The action's resource manager, if not the target's."}
)

// The settings that only preserve details of imported documents.
var (
	resolvesTo = Setting{"resolves_to", String, VerbatimOnly,
		"With `verbatim`, a reference and `app_path`: the URI that `app_path` evaluates to. While the " +
			"application is deployed there, `app_path` is emitted; otherwise the reference is used."}
	unusedCredentials = Setting{"unused_credentials", String, VerbatimOnly,
		"With `verbatim`: the `cred` attribute of an action for which Oozie fetches no credential."}
)

// VerbatimAlternatives maps each VerbatimOnly setting and block to its alternative without verbatim.
var VerbatimAlternatives = map[string]string{
	"app_files":          "List jars in libs, and other files in the actions that use them.",
	"global":             "Put its settings in defaults.",
	"required":           "Otherwise a param is required unless it has a default.",
	"resolves_to":        "Remove it and app_path; the reference is enough.",
	"unused_credentials": "Remove it.",
	"value":              "Otherwise a param is required unless it has a default.",
}

// Global is Oozie's <global>.
var Global = &Block{
	Type: "global", Single: true, VerbatimOnly: true,
	Doc: "With `verbatim`: Oozie's `<global>`. Unlike `defaults`, it also applies to sub-workflows and custom actions.",
	Settings: []Setting{
		{"name_node", String, RunTime, "The default for actions."},
		{"resource_manager", String, RunTime, "The default for actions."},
		{"job_xml", Strings, RunTime | OrString, "Hadoop configuration files for every action."},
		{"properties", StringMap, RunTime,
			"Hadoop configuration for every action, and job properties for every sub-workflow."},
	},
}

// LayoutSettings control the nodes that the compiler generates. They are invalid with explicit transitions.
var LayoutSettings = []Setting{
	{"fail_fast", Bool, 0,
		"A step that fails transitions to `on_failure` immediately, and the kill node then stops the parallel " +
			"branches."},
	{"node_names", StringMap, 0, "Overrides the names of generated nodes, as in `{ load-when = \"should-load\" }`."},
	{"inverted", Strings, 0,
		"The decisions of `when` and of checks, by their nodes' names, that are emitted with the condition " +
			"negated and their transitions swapped."},
}
