package schema

// TestDirectory is the directory of a project that contains its test files.
const TestDirectory = "tests"

// Mock sets the result of steps in a test.
var Mock = &Block{
	Type: "mock", Lazy: true, Doc: "Sets the result of a step. A step without a mock succeeds.",
	Settings: []Setting{
		{"step", Value, Required, "`step.x`, `step.x[\"key\"]`, `step.child.step.x` in a sub-workflow, or a list of " +
			"those. A step with `for_each` is all its instances."},
		{"captured", StringMap, 0, "The step's captured output. A null value is a key that it does not write."},
		{"error", Value, 0, "Fails the step: `{ code, message, attempts }`, each optional. Without `attempts`, " +
			"every attempt fails."},
	},
}

// MockError describes the attributes of a mock's error.
var MockError = []string{"code", "message", "attempts"}

// Assert is a condition on the result of a test's job.
var Assert = &Block{
	Type: "assert", Lazy: true, Doc: "A condition that must be true when the job has ended.",
	Settings: []Setting{
		{"condition", Expression, Required,
			"A bool that reads `job`, `step` or, for a coordinator, `nominal_time`, `input` and `output`."},
		{"error_message", Expression, 0, "The message to report if it is false."},
	},
}

// Run is one test.
var Run = &Block{
	Type: "run", Labels: []string{"NAME"}, Blocks: []*Block{Mock, Assert},
	Doc: "A [test](testing.md), in a file `tests/*.hcl`: one simulated job, and assertions on its result.",
	Settings: []Setting{
		{"use", Expression, Required, "A design, workflow or coordinator, or `bundle.NAME.member.NAME`."},
		{"at", String, 0, "For a coordinator, the run's nominal time; local to its `timezone` without Z or an offset."},
		{"params", StringMap, 0, "Values for its params."},
		{"variables", Expression, 0, "Values for the project's variables, which take precedence over all others."},
		{"files", StringMap, 0, "The simulated file system: contents by path. A path that ends in `/` is a directory."},
		{"fail_each_step", Bool, 0, "Simulates the job once for each ordinary step that runs, with that step failing."},
	},
}

// TestFile is the top level of a test file.
var TestFile = &Block{Type: "A test file", Blocks: []*Block{Run}}
