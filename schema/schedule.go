package schema

import "slices"

// Dataset is data that arrives at an interval.
var Dataset = &Block{
	Type: "dataset", Labels: []string{"NAME"}, Lazy: true,
	Doc: "Data that arrives at an interval, referenced as `dataset.NAME`. Inside a coordinator, it may use " +
		"that coordinator's params.",
	Settings: []Setting{
		ForEach,
		{"uri", String, Required | RunTime,
			"An instance's path, with `instance.year`, `.month`, `.day`, `.hour` and `.minute` in the server's zone. " +
				"`.month_number` and its counterparts have no leading zero."},
		{"every", String, Required | RunTime,
			"The interval: `\"30m\"`, `\"1h\"`, `\"1d\"`, `\"1mo\"`, or such as `coord::endOfDays(1)`."},
		{"first_instance", String, Required | RunTime,
			"The time of the first instance; local to `timezone` unless it has `Z` or an offset."},
		{"timezone", String, RunTime, "The time zone of day and month intervals. Default: UTC."},
		{"done_flag", String, RunTime,
			"The file that marks an instance complete. Default: `_SUCCESS`; with `\"\"`, the directory itself does."},
		{"name", String, 0, "Its name in the document. Default: the label."},
		{"description", String, 0, "A description of its contents."},
	},
}

var (
	eventDataset = Setting{"dataset", Value, 0, "`dataset.NAME`, or as a string the name of one in an `include`."}
	catchUp      = Setting{"catch_up", Bool, 0,
		"Whether to run past nominal times that no job has run. Required to start a job whose `start` is in the past."}
	paused = Setting{"paused", Bool, 0, "Starts no new runs."}

	jobSettings = []Setting{
		catchUp, paused,
		{"prevent_destroy", Bool, 0, "Rejects a plan that would stop or replace the job."},
		{"autostart", Bool, 0,
			"With `false`, apply deploys the files and starts no first job. An adopted job is kept running."},
	}
)

// Coordinator runs a workflow on a schedule.
var Coordinator = &Block{
	Type: "coordinator", Labels: []string{"NAME"}, Doc: "Runs a workflow or design on a schedule, once its inputs exist.",
	Settings: slices.Concat(ApplicationSettings, VerbatimSettings, []Setting{
		{"workflow", Value, 0, "`workflow.NAME` or `design.NAME`."},
		{"app_path", String, RunTime, "A workflow that is defined outside the project, instead."},
		resolvesTo,
		{"params", StringMap, RunTime,
			"Values for the workflow's params. They may use `input.NAME`, `output.NAME` and `nominal_time(FORMAT)`."},
		{"every", String, RunTime,
			"The interval: `\"30m\"`, `\"1h\"`, `\"1d\"`, `\"1mo\"`, or such as `coord::endOfDays(1)`. Days and " +
				"months preserve the local time of day."},
		{"cron", String, RunTime, "Five fields, matched in the server's zone, instead. Weekdays are names."},
		{"start", String, Required | RunTime, "The first time; local to `timezone` unless it has `Z` or an offset."},
		{"end", String, RunTime, "The exclusive end of the schedule. Default: the year 2100."},
		{"timezone", String, RunTime, "The time zone of day and month intervals. Default: UTC."},
		{"timeout", Duration, RunTime, "How long a run waits for its inputs. Default: the server's, 2 hours."},
		{"concurrency", Integer, RunTime, "The maximum number of concurrent runs; -1 for no limit. Default: 1."},
		{"throttle", Integer, RunTime, "The maximum number of waiting runs. Default: 12."},
		{"execution", String, RunTime,
			"`\"FIFO\"` (the default) or `\"LIFO\"`; `\"LAST_ONLY\"` and `\"NONE\"` skip runs that are late."},
		{"input_logic", String, RunTime,
			"An `<input-logic>` element in `unchecked(...)`, for logic that `any_of`, `all_of` and `combine` " +
				"would generate differently."},
		{"more_datasets", String, RunTime,
			"A `<datasets>` element in `unchecked(...)`, whose children are added: those that no block generates, " +
				"such as `<async-dataset>`."},
		{"more_inputs", String, RunTime, "The same for `<input-events>`, and its `<and>` and `<or>`."},
		{"include", Strings, RunTime | OrString, "Files of datasets on the cluster."},
	}, jobSettings),
	Blocks: slices.Concat(ApplicationBlocks, []*Block{
		Dataset,
		{Type: "input", Labels: []string{"NAME"}, Lazy: true,
			Doc: "Dataset instances that a run waits for. `input.NAME` is its URIs, joined by commas, newest first.",
			Settings: []Setting{
				eventDataset,
				{"at", Strings, RunTime | OrString, "One instance, or a list. Default: `coord::current(0)`."},
				{"from", String, RunTime, "The first instance of a range."},
				{"to", String, RunTime, "The last instance of the range."},
				{"any_of", Strings, RunTime, "Other inputs, of which the first that is complete is used."},
				{"all_of", Strings, RunTime, "Other inputs, which must all be complete."},
				{"combine", Strings, RunTime, "Other inputs; each instance comes from the first that has it."},
				{"min", Integer, RunTime, "The minimum number of instances."},
				{"wait", Duration, RunTime, "How long to wait for more than `min` instances."},
			}},
		{Type: "output", Labels: []string{"NAME"}, Lazy: true,
			Doc: "A dataset instance that a run writes. `output.NAME` is its URI. The workflow writes the done flag.",
			Settings: []Setting{
				eventDataset,
				{"at", String, RunTime, "The instance. Default: `coord::current(0)`."},
				{"keep_on_rerun", Bool, 0, "Prevents a rerun from deleting it."},
			}},
		SLA,
	}),
}

// Bundle groups coordinators.
var Bundle = &Block{
	Type: "bundle", Labels: []string{"NAME"},
	Doc: "Runs coordinators as one job. A coordinator that is in a bundle is not also started separately.",
	Settings: slices.Concat(ApplicationSettings, VerbatimSettings, []Setting{
		{"coordinators", Value, 0, "A list or map of `coordinator.NAME`."},
		{"kick_off", String, RunTime, "The time before which no member starts; UTC unless it has an offset."},
	}, jobSettings),
	Blocks: slices.Concat(ApplicationBlocks, []*Block{
		{Type: "member", Labels: []string{"NAME"}, Lazy: true,
			Doc: "A coordinator of the bundle, with settings of its own.", Settings: []Setting{
				ForEach,
				{"use", Value, 0, "`coordinator.NAME`."},
				{"app_path", String, RunTime, "A coordinator that is defined outside the project, instead."},
				resolvesTo,
				{"params", StringMap, RunTime, "Values for the coordinator's params."},
				{"name", String, RunTime, "The name that Oozie shows. Default: the label."},
				{"critical", Bool, RunTime, "Oozie's flag of that name."},
				{"enabled", Bool, RunTime, "With `false`, the bundle does not run it."},
				catchUp, paused,
			}},
	}),
}

// Adopt brings a running job under Howdah's management.
var Adopt = &Block{
	Type: "adopt", Doc: "Adopts a job that was submitted outside Howdah. It can be removed after the apply.",
	Settings: []Setting{
		{"to", Expression, Required, "The coordinator or bundle that is to manage the job."},
		{"id", String, 0,
			"The job's id. With `null`, the block does nothing, which is useful for targets that lack the job."},
	},
}

// Moved records a new address.
var Moved = &Block{
	Type: "moved", Doc: "Records that an application or module has a new address, so that its jobs continue.",
	Settings: []Setting{
		{"from", Expression, Required, "The old address."},
		{"to", Expression, Required, "The new address."},
	},
}
