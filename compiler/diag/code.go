package diag

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Code identifies one kind of diagnostic. Codes are compared by pointer.
type Code struct {
	// ID is the stable name in JSON and SARIF output.
	ID string
	// Summary is the title for people, which may change.
	Summary string
	// IsDowngradable is true for an error that leaves a document which Oozie accepts. It is a warning in a verbatim
	// application.
	IsDowngradable bool
}

var allCodes []*Code

func define(id, summary string) *Code {
	allCodes = append(allCodes, &Code{ID: id, Summary: summary})
	return allCodes[len(allCodes)-1]
}

func defineDowngradable(id, summary string) *Code {
	code := define(id, summary)
	code.IsDowngradable = true
	return code
}

// ListCodes returns every code, in the order of declaration.
func ListCodes() []*Code { return allCodes }

// CodeOf returns the code of d, or nil if the HCL library created d.
func CodeOf(d *hcl.Diagnostic) *Code {
	code, _ := d.Extra.(*Code)
	return code
}

// IDOf returns the ID of d's code. The HCL library has no codes, so the ID of its diagnostics is their summary as a
// slug.
func IDOf(d *hcl.Diagnostic) string {
	if code := CodeOf(d); code != nil {
		return code.ID
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(d.Summary), func(r rune) bool { return r < 'a' || r > 'z' }),
		"-")
}

// The codes. An ID never changes once it is released.
var (
	ActionCannotSucceed         = defineDowngradable("action-that-cannot-succeed", "Action that cannot succeed")
	AddedWait                   = define("added-wait", "Added wait")
	AmbiguousKey                = define("ambiguous-key", "Ambiguous key")
	ArgumentRejected            = defineDowngradable("argument-refused-by-oozie", "Argument rejected by Oozie")
	AttributeRedefined          = define("attribute-redefined", "Attribute redefined")
	CannotShipFile              = define("cannot-ship-file", "Cannot ship file")
	CannotSimulate              = define("cannot-simulate", "Cannot simulate")
	CombineOfThree              = define("combine-of-three", "Combine of three")
	ConditionAlwaysFalse        = define("condition-that-never-holds", "Condition is always false")
	ConflictingSettings         = define("conflicting-settings", "Conflicting settings")
	CronInAnotherTimeZone       = define("cron-in-another-time-zone", "Cron in another time zone")
	Cycle                       = define("cycle", "Cycle")
	DangerousDelete             = defineDowngradable("dangerous-delete", "Dangerous delete")
	DivisionByZero              = define("division-by-zero", "Division by zero")
	DuplicateBlock              = define("duplicate-block", "Duplicate block")
	DuplicateKey                = define("duplicate-key", "Duplicate key")
	DuplicateName               = define("duplicate-name", "Duplicate name")
	EmptyValue                  = define("empty-value", "Empty value")
	ExpressionInJobProperty     = define("expression-in-a-job-property", "Expression in a job property")
	ExpressionWrittenAsText     = define("expression-written-as-text", "Expression written as text")
	FileSystemNotAllowed        = defineDowngradable("file-system-not-allowed", "File system not allowed")
	FileCannotRun               = define("file-that-cannot-run", "File that cannot run")
	FileNotShipped              = define("file-that-is-not-shipped", "File that is not shipped")
	ForkDeadlock                = define("fork-deadlock", "Fork that can deadlock the server")
	FunctionFailed              = define("function-failed", "Function failed")
	HeapLargerThanItsContainer  = define("heap-larger-than-its-container", "Heap larger than its container")
	IncompleteCredential        = defineDowngradable("incomplete-credential", "Incomplete credential")
	InputAfterCombine           = define("input-after-a-combine", "Input after a combine")
	InstancesBeforeFirst        = define("instances-before-the-first", "Instances before the first")
	IdenticalInstances          = define("instances-that-are-all-alike", "Identical instances")
	InstancesSharePath          = define("instances-with-one-path", "Instances share a path")
	Interrupted                 = define("interrupted", "Interrupted")
	InternalError               = define("internal-error", "Internal error")
	InvalidAddress              = defineDowngradable("invalid-address", "Invalid address")
	InvalidClassName            = defineDowngradable("invalid-class-name", "Invalid class name")
	InvalidCommand              = define("invalid-command", "Invalid command")
	InvalidCondition            = define("invalid-condition", "Invalid condition")
	InvalidDefault              = define("invalid-default", "Invalid default")
	InvalidDynamicBlock         = define("invalid-dynamic-block", "Invalid dynamic block")
	InvalidForkOrJoin           = defineDowngradable("invalid-fork-or-join", "Invalid fork or join")
	InvalidFunctionArgument     = define("invalid-function-argument", "Invalid function argument")
	InvalidHeredoc              = define("invalid-heredoc", "Invalid heredoc")
	InvalidIndex                = define("invalid-index", "Invalid index")
	InvalidInstance             = define("invalid-instance", "Invalid instance")
	InvalidLinkName             = define("invalid-link-name", "Invalid link name")
	InvalidModuleSource         = define("invalid-module-source", "Invalid module source")
	InvalidMove                 = define("invalid-move", "Invalid move")
	InvalidName                 = define("invalid-name", "Invalid name")
	InvalidPath                 = define("invalid-path", "Invalid path")
	InvalidRange                = define("invalid-range", "Invalid range")
	InvalidReference            = define("invalid-reference", "Invalid reference")
	InvalidRoot                 = define("invalid-root", "Invalid root")
	InvalidRunTimeExpression    = define("invalid-run-time-expression", "Invalid run-time expression")
	InvalidSchedule             = define("invalid-schedule", "Invalid schedule")
	InvalidTime                 = define("invalid-time", "Invalid time")
	InvalidType                 = define("invalid-type", "Invalid type")
	InvalidURL                  = define("invalid-url", "Invalid URL")
	InvalidValue                = define("invalid-value", "Invalid value")
	InvalidValueForParam        = define("invalid-value-for-param", "Invalid value for param")
	InvalidValueForVariable     = define("invalid-value-for-variable", "Invalid value for variable")
	InvalidVarFlag              = define("invalid-var", "Invalid --var")
	InvalidXML                  = define("invalid-xml", "Invalid XML")
	JobCanHang                  = defineDowngradable("job-that-can-hang", "Job that can hang")
	LimitExceeded               = define("limit-exceeded", "Limit exceeded")
	LongPath                    = define("long-path", "Long path")
	MisplacedBlock              = define("misplaced-block", "Misplaced block")
	MisplacedSetting            = define("misplaced-setting", "Misplaced setting")
	MissingBlock                = define("missing-block", "Missing block")
	MissingCapturedValue        = define("missing-captured-value", "Missing captured value")
	MissingCredential           = defineDowngradable("missing-credential", "Missing credential")
	MissingParam                = define("missing-param", "Missing param")
	MissingSetting              = define("missing-setting", "Missing setting")
	MoreThanOneFile             = define("more-than-one-file", "More than one file")
	NameTooLong                 = define("name-too-long", "Name too long")
	NoConfiguration             = define("no-configuration", "No configuration")
	NoCounters                  = define("no-counters", "No counters")
	NoResourceManager           = define("no-resource-manager", "No resource manager")
	NoTargetChosen              = define("no-target-chosen", "No target selected")
	NoTests                     = define("no-tests", "No tests")
	NoValueForVariable          = define("no-value-for-variable", "No value for variable")
	UnsupportedByPlatform       = define("not-in-this-platform", "Unsupported by this platform")
	UnsupportedByVersion        = define("not-in-this-version-of-oozie", "Unsupported by this Oozie version")
	NothingIsCaptured           = defineDowngradable("nothing-is-captured", "Nothing is captured")
	NullValue                   = define("null-value", "Null value")
	OutputMayBeMissing          = defineDowngradable("output-that-may-be-missing", "Output that may be missing")
	PlaintextPassword           = define("password-in-the-open", "Plaintext password")
	PathWithAnotherDate         = define("path-with-another-date", "Path with another date")
	PropertyRejected            = defineDowngradable("property-refused-by-oozie", "Property rejected by Oozie")
	RelativePath                = defineDowngradable("relative-path", "Relative path")
	PartialRetry                = define("retry-covers-less-than-it-seems", "Partial retry")
	RunInEveryMinute            = define("run-in-every-minute", "Runs every minute")
	RunWaitsForItself           = define("run-that-waits-for-itself", "Run that waits for itself")
	ScheduledTwice              = define("scheduled-twice", "Scheduled twice")
	ScriptParameterWithoutValue = define("script-parameter-without-a-value", "Script parameter without a value")
	SensitiveValueInFile        = define("sensitive-value-in-a-file", "Sensitive value in a file")
	SensitiveValueExposed       = defineDowngradable("sensitive-value-in-the-open", "Sensitive value exposed")
	CappedSetting               = defineDowngradable("setting-that-oozie-caps", "Setting that Oozie caps")
	IgnoredSetting              = defineDowngradable("setting-that-oozie-ignores", "Setting that Oozie ignores")
	SlowToSubmit                = define("slow-to-submit", "Slow to submit")
	ConcurrentDelete            = define("steps-in-each-other-s-way", "Concurrent delete")
	SubWorkflowsTooDeep         = define("sub-workflows-too-deep", "Sub-workflows too deep")
	UnsupportedText             = defineDowngradable("text-that-oozie-cannot-carry", "Unsupported text")
	PathConflict                = define("two-applications-in-one-place", "Path conflict")
	TwoDefaultTargets           = define("two-default-targets", "Two default targets")
	FileNameConflict            = define("two-files-with-one-name", "File name conflict")
	TwoVersionsOfOneLibrary     = define("two-versions-of-one-library", "Two versions of one library")
	UnguardedDestructivePath    = define("unguarded-destructive-path", "Unguarded destructive path")
	UnknownBlock                = define("unknown-block", "Unknown block")
	UnknownDataset              = define("unknown-dataset", "Unknown dataset")
	UnknownFunction             = define("unknown-function", "Unknown function")
	UnknownName                 = define("unknown-name", "Unknown name")
	UnknownNode                 = define("unknown-node", "Unknown node")
	UnknownParam                = define("unknown-param", "Unknown param")
	UnknownProperty             = define("unknown-property", "Unknown property")
	UnknownSetting              = define("unknown-setting", "Unknown setting")
	UnknownStep                 = define("unknown-step", "Unknown step")
	UnknownTarget               = define("unknown-target", "Unknown target")
	UnknownType                 = define("unknown-type", "Unknown type")
	UnknownVariable             = define("unknown-variable", "Unknown variable")
	UnlikelyDateFormat          = define("unlikely-date-format", "Unlikely date format")
	UnparsableExpression        = define("unparsable-expression", "Unparsable expression")
	UnreachableNode             = define("unreachable-node", "Unreachable node")
	UnreachableStep             = define("unreachable-step", "Unreachable step")
	UnreadableFile              = define("unreadable-file", "Unreadable file")
	UnsharedDesignInlined       = define("unshared-design-in-a-shared-workflow", "Unshared design in a shared workflow")
	UnusedMock                  = define("unused-mock", "Unused mock")
	NotConstant                 = define("value-not-known-when-compiling", "Value not known at compile time")
	NumericWeekday              = define("weekday-given-as-a-number", "Weekday given as a number")
	WorkflowTooLarge            = define("workflow-too-large", "Workflow too large")
	WrongNumberOfArguments      = define("wrong-number-of-arguments", "Wrong number of arguments")
	WrongNumberOfLabels         = define("wrong-number-of-labels", "Wrong number of labels")
	WrongType                   = define("wrong-type", "Wrong type")
	WrongVersionOfHowdah        = define("wrong-version-of-howdah", "Wrong version of Howdah")
)
