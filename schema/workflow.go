package schema

import "slices"

// ValidateForkJoinProperty is the job property that disables Oozie's fork/join validation.
const ValidateForkJoinProperty = "oozie.wf.validate.ForkJoin"

const successorDoc = " A node is a reference such as `step.x`, `kill.x` or `end`, or its name in quotes."

// OrderSettings order a step or group relative to the others. They are invalid with explicit transitions.
var OrderSettings = []Setting{
	{"after", Value, 0, "The steps and groups to wait for, instead of the preceding one; `[]` starts immediately."},
	{"when", Bool, RunTime, "Skips it unless true. Its dependents still run."},
	{"max_parallel", Expression, 0, "With `for_each`: the maximum number of concurrent instances."},
}

var stepSettings = slices.Concat([]Setting{ForEach}, OrderSettings, []Setting{
	{"on_error", String, 0, "`\"fail\"` or `\"continue\"`, which continues the job after the step fails."},
	{"ok", Value, 0, "With explicit transitions: the node that follows success." + successorDoc},
	{"error", Value, 0, "With explicit transitions: the node that follows failure."},
	unusedCredentials,
})

// DesignOverrides are the settings of a design that a step may override.
var DesignOverrides = slices.DeleteFunc(slices.Clone(CommonSettings), func(s Setting) bool {
	return s.Name != "queue" && s.Name != "properties"
})

// Step is one action, check or call in a workflow.
var Step = &Block{
	Type: "step", Labels: []string{"TYPE", "NAME"}, Lazy: true,
	Doc: "One action, check or call. Other steps can read `step.NAME.captured`, `.ran` and `.failed`.",
	Variants: append(ActionVariants("step", stepSettings, nil),
		&Block{
			Type: "step", Variant: "design", Doc: "A design's action, inlined.", Blocks: []*Block{Retry, SLA},
			Settings: slices.Concat([]Setting{
				{"use", Value, Required, "The design, as `design.x`."},
				{"params", StringMap, RunTime, "Values for its params."},
			}, DesignOverrides, stepSettings),
		},
		&Block{
			Type: "step", Variant: "workflow",
			Doc: "A sub-workflow, which runs as a job of its own.", Blocks: []*Block{Retry, SLA},
			Settings: append([]Setting{
				{"use", Value, 0, "A workflow or design of the project."},
				{"app_path", String, RunTime, "Or the path of an application on the cluster."},
				resolvesTo,
				{"params", StringMap, RunTime, "Values for its params."},
				{"propagate", Bool, 0, "Also passes all of this job's properties."},
				{"oozie_properties", StringMap, RunTime, "Additional job properties for it, which it need not declare."},
			}, stepSettings...),
		},
		&Block{
			Type: "step", Variant: "check", Doc: "Fails the job unless a condition is true.",
			Settings: append([]Setting{
				{"condition", Bool, Required | RunTime, "The condition."},
				{"message", String, RunTime, "The message to report if it is false."},
			}, stepSettings...),
		},
	),
}

// Group applies one dependency list, condition or loop to several steps. Its Blocks contain Group itself.
var Group = func() *Block {
	group := &Block{
		Type: "group", Labels: []string{"NAME"}, Lazy: true, Settings: append([]Setting{ForEach}, OrderSettings...),
		Doc: "Applies one `after`, `when` or `for_each` to several steps. Other steps wait for it as `group.NAME`.",
	}
	group.Blocks = []*Block{Step, group}
	return group
}()

// ControlNodes are the blocks of a workflow with explicit transitions.
var ControlNodes = []*Block{
	{
		Type: "decision", Labels: []string{"NAME"}, Lazy: true,
		Doc:      "With explicit transitions: takes the first case whose condition is true.",
		Settings: []Setting{{"default", Value, Required, "The next node if no condition is true."}},
		Blocks: []*Block{{Type: "case", Doc: "A conditional transition.", Settings: []Setting{
			{"condition", Bool, Required | RunTime, "The condition."},
			{"to", Value, Required, "The next node."},
		}}},
	},
	{
		Type: "fork", Labels: []string{"NAME"}, Lazy: true,
		Doc:      "With explicit transitions: starts paths that run in parallel.",
		Settings: []Setting{{"paths", Value, Required, "The first node of each of two or more paths."}},
	},
	{
		Type: "join", Labels: []string{"NAME"}, Lazy: true,
		Doc:      "With explicit transitions: waits for all the paths of a fork.",
		Settings: []Setting{{"to", Value, Required, "The next node."}},
	},
	{
		Type: "kill", Labels: []string{"NAME"}, Lazy: true,
		Doc: "Ends the job as killed. Without explicit transitions, one such block sets the name and message of " +
			"the node where failures end.",
		Settings: []Setting{{"message", String, RunTime, "The reason to record."}},
	},
	{Type: "end", Labels: []string{"NAME"}, Lazy: true, Single: true,
		Doc: "Names the end node, which is `end` otherwise."},
}

// WiringSettings are the settings of a workflow that require explicit transitions.
var WiringSettings = []Setting{
	{"first_step", Expression, 0, "Enables explicit transitions, and names the first node." + successorDoc},
	{"error", Expression, 0, "With explicit transitions: the `error` of each step that sets none."},
	{"allow_unreachable", Bool, 0, "With explicit transitions: allows unreachable nodes."},
	{"allow_shared_nodes", Bool, 0,
		"With explicit transitions: lets two paths of a fork share a node before the join, though the job " +
			"hangs if both reach it."},
	{"validate_fork_join", Bool, 0,
		"With explicit transitions: `false` disables Oozie's fork/join validation, in Howdah and on the server."},
}

// Workflow is steps that run as one job.
var Workflow = &Block{
	Type: "workflow", Labels: []string{"NAME"},
	Doc: "Steps that run as one job, each after the preceding one unless it sets `after`.",
	Settings: slices.Concat(
		ApplicationSettings, []Setting{Libs, LibLayout}, LayoutSettings, WiringSettings, VerbatimSettings),
	Blocks: slices.Concat(ApplicationBlocks, []*Block{
		Credential, Defaults, Global, SLA, Step, Group,
		{
			Type: "on_failure", Single: true, Lazy: true, Blocks: Group.Blocks,
			Doc: "Steps that run once after any step fails; then the job ends as killed. They read `failure.step` " +
				"and `failure.message`.",
		},
		{Type: "always", Single: true, Lazy: true, Blocks: Group.Blocks,
			Doc: "Steps that run last, whether the others failed or not."},
	}, ControlNodes),
}
