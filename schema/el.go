package schema

// ELType is the type of a run-time value.
type ELType uint8

// The types of run-time values. Integers are a separate type because Oozie formats them differently.
const (
	ELAny ELType = iota
	ELString
	ELInteger
	ELNumber
	ELBool
	ELMap
	ELCounters
	ELNull
)

func (t ELType) String() string {
	return [...]string{"any", "string", "integer", "number", "bool", "map", "map of maps", "null"}[t]
}

// Numeric reports whether t is a kind of number.
func (t ELType) Numeric() bool { return t == ELInteger || t == ELNumber }

// ELContext is a set of contexts in which Oozie evaluates expressions. Each context has
// its own functions; one that Oozie evaluates twice has the functions common to both passes.
type ELContext uint16

// The contexts in which Oozie evaluates expressions.
const (
	// InVariables has job properties only: names, retry settings and credentials.
	InVariables ELContext = 1 << iota
	InWorkflow
	InWorkflowSLA
	InBundle
	InFrequency
	InTimeout
	// InCoordinator is start, end, timezone, controls, includes, done flags and the application path.
	InCoordinator
	InURITemplate
	InInitialInstance
	InInstance
	InCoordinatorAction
	InCoordinatorSLA
)

// ELContextNames describes each context, to follow "in".
var ELContextNames = map[ELContext]string{
	InVariables:         "a name, retry setting or credential",
	InWorkflow:          "a design or workflow",
	InWorkflowSLA:       "a workflow's SLA",
	InBundle:            "a bundle",
	InFrequency:         "a frequency",
	InTimeout:           "a coordinator's timeout",
	InCoordinator:       "a coordinator's own settings",
	InURITemplate:       "a dataset's URI",
	InInitialInstance:   "a dataset's first instance",
	InInstance:          "an input's or output's instance",
	InCoordinatorAction: "a coordinator's params",
	InCoordinatorSLA:    "a coordinator's SLA",
}

// ELResult constrains the text that a function returns.
type ELResult uint8

// The kinds of text that a function returns.
const (
	// AnyText may be empty or null, and may contain markup.
	AnyText ELResult = iota
	// NonEmptyText is never empty, and may contain markup.
	NonEmptyText
	// PlainText is never empty and contains no markup.
	PlainText
	// PlainOrEmpty contains no markup, or is already escaped.
	PlainOrEmpty
)

// ELFunction is one of Oozie's functions.
type ELFunction struct {
	// Name is Oozie's spelling: wf:id, concat.
	Name     string
	Params   []ELType
	Type     ELType
	Result   ELResult
	Contexts ELContext
	Since    Version
	Doc      string
}

// ELConstant is one of Oozie's constants.
type ELConstant struct {
	Type     ELType
	Contexts ELContext
}

const (
	coordinatorBase = InFrequency | InCoordinator | InURITemplate | InInitialInstance | InInstance | coordinatorRun
	coordinatorRun  = InCoordinatorAction | InCoordinatorSLA
	coordinatorTime = InInstance | coordinatorRun
	anySLA          = InWorkflowSLA | InCoordinatorSLA
)

// ELConstants are Oozie's constants by name. No job property may have such a name.
var ELConstants = map[string]ELConstant{
	"KB": {ELInteger, InWorkflow}, "MB": {ELInteger, InWorkflow}, "GB": {ELInteger, InWorkflow},
	"TB": {ELInteger, InWorkflow}, "PB": {ELInteger, InWorkflow},
	"RECORDS": {ELString, InWorkflow}, "MAP_IN": {ELString, InWorkflow}, "MAP_OUT": {ELString, InWorkflow},
	"REDUCE_IN": {ELString, InWorkflow}, "REDUCE_OUT": {ELString, InWorkflow}, "GROUPS": {ELString, InWorkflow},
	"MINUTES": {ELInteger, anySLA}, "HOURS": {ELInteger, anySLA}, "DAYS": {ELInteger, anySLA},
	"YEAR": {ELString, InURITemplate}, "MONTH": {ELString, InURITemplate}, "DAY": {ELString, InURITemplate},
	"HOUR": {ELString, InURITemplate}, "MINUTE": {ELString, InURITemplate},
}

var (
	oneString    = []ELType{ELString}
	twoStrings   = []ELType{ELString, ELString}
	threeStrings = []ELType{ELString, ELString, ELString}
	oneInteger   = []ELType{ELInteger}
	twoIntegers  = []ELType{ELInteger, ELInteger}
	oneMap       = []ELType{ELMap}
)

// ELFunctions lists the functions of a server with default settings.
var ELFunctions = []ELFunction{
	{"firstNotNull", []ELType{ELAny, ELAny}, ELAny, AnyText, InWorkflow, 0,
		"The first argument unless it is null, else the second."},
	{"concat", twoStrings, ELString, AnyText, InWorkflow, 0, "Two strings joined."},
	{"replaceAll", threeStrings, ELString, AnyText, InWorkflow, 0,
		"A string with each match of a Java pattern replaced."},
	{"appendAll", threeStrings, ELString, AnyText, InWorkflow, 0, "A delimited list with a suffix added to each item."},
	{"trim", oneString, ELString, AnyText, InWorkflow, 0, "A string without leading and trailing white space."},
	{"urlEncode", oneString, ELString, PlainOrEmpty, InWorkflow, 0, "A string encoded for a URL."},
	{"timestamp", nil, ELString, PlainText, InWorkflow, 0, "The current time."},
	{"toJsonStr", oneMap, ELString, PlainText, InWorkflow, 0, "A map as JSON."},
	{"toPropertiesStr", oneMap, ELString, PlainText, InWorkflow, 0, "A map as Java properties."},
	{"toConfigurationStr", oneMap, ELString, PlainText, InWorkflow, 0, "A map as Hadoop configuration XML."},
	{"wf:id", nil, ELString, PlainText, InWorkflow, 0, "The job's id."},
	{"wf:name", nil, ELString, NonEmptyText, InWorkflow, 0, "The application's name."},
	{"wf:appPath", nil, ELString, PlainText, InWorkflow, 0, "The application's path as submitted."},
	{"wf:user", nil, ELString, PlainText, InWorkflow, 0, "The job's user."},
	{"wf:group", nil, ELString, PlainOrEmpty, InWorkflow, 0, "The job's group."},
	{"wf:lastErrorNode", nil, ELString, PlainOrEmpty, InWorkflow, 0, "The node that last ended in an error."},
	{"wf:run", nil, ELInteger, PlainText, InWorkflow, 0, "How many times the job has been rerun."},
	{"wf:conf", oneString, ELString, AnyText, InWorkflow, 0, "A job property, or null."},
	{"wf:callback", oneString, ELString, NonEmptyText, InWorkflow, 0, "The callback URL of the current action."},
	{"wf:transition", oneString, ELString, PlainOrEmpty, InWorkflow, 0, "The transition that a node took."},
	{"wf:errorCode", oneString, ELString, PlainOrEmpty, InWorkflow, 0, "A node's error code."},
	{"wf:errorMessage", oneString, ELString, AnyText, InWorkflow, 0, "A node's error message."},
	{"wf:actionExternalId", oneString, ELString, PlainOrEmpty, InWorkflow, 0, "A node's id in YARN."},
	{"wf:actionTrackerUri", oneString, ELString, PlainOrEmpty, InWorkflow, 0, "A node's resource manager."},
	{"wf:actionExternalStatus", oneString, ELString, PlainOrEmpty, InWorkflow, 0, "A node's status in YARN."},
	{"wf:actionData", oneString, ELMap, AnyText, InWorkflow, 0, "A node's captured output."},
	{"fs:exists", oneString, ELBool, PlainText, InWorkflow, 0, "Whether a path or glob exists."},
	{"fs:isDir", oneString, ELBool, PlainText, InWorkflow, 0, "Whether a path is a directory."},
	{"fs:dirSize", oneString, ELInteger, PlainText, InWorkflow, 0,
		"The size in bytes of the files directly in a directory, or -1."},
	{"fs:fileSize", oneString, ELInteger, PlainText, InWorkflow, 0, "A file's size in bytes, or -1."},
	{"fs:blockSize", oneString, ELInteger, PlainText, InWorkflow, 0, "A file's block size, or -1."},
	{"hadoop:counters", oneString, ELCounters, AnyText, InWorkflow, 0, "A MapReduce node's counters, by group and name."},
	{"hadoop:conf", twoStrings, ELString, AnyText, InWorkflow | InTimeout | coordinatorBase, 0,
		"A property of the cluster at host:port."},
	{"hcat:exists", oneString, ELBool, PlainText, InWorkflow, 0, "Whether an HCatalog partition exists."},
	{"bundle:conf", oneString, ELString, AnyText, InBundle, 0, "A job property, or null."},
	{"coord:conf", oneString, ELString, AnyText, coordinatorBase, 0, "A job property, or null."},
	{"coord:user", nil, ELString, PlainText, coordinatorBase, 0, "The job's user."},
	{"coord:minutes", oneInteger, ELInteger, PlainText, InFrequency | InTimeout, 0, "An interval in minutes."},
	{"coord:hours", oneInteger, ELInteger, PlainText, InFrequency | InTimeout, 0, "An interval in hours."},
	{"coord:days", oneInteger, ELInteger, PlainText, InFrequency | InTimeout, 0,
		"An interval in days, preserving the local time of day."},
	{"coord:months", oneInteger, ELInteger, PlainText, InFrequency | InTimeout, 0,
		"An interval in months, preserving the local time of day."},
	{"coord:endOfDays", oneInteger, ELString, PlainText, InFrequency | InInstance, 0,
		"An interval in days, from local midnight."},
	{"coord:endOfWeeks", oneInteger, ELString, PlainText, InFrequency | InInstance, Oozie51,
		"An interval in weeks, from the start of a week."},
	{"coord:endOfMonths", oneInteger, ELString, PlainText, InFrequency | InInstance, 0,
		"An interval in months, from the start of a month."},
	{"coord:hoursInDay", oneInteger, ELInteger, PlainText, InInstance, 0,
		"The hours in a day, counted from the nominal one."},
	{"coord:daysInMonth", oneInteger, ELInteger, PlainText, InInstance, 0,
		"The days in a month, counted from the nominal one."},
	{"coord:tzOffset", nil, ELInteger, PlainText, InInstance, 0,
		"The minutes between the dataset's zone and the coordinator's."},
	{"coord:latest", oneInteger, ELString, PlainText, InInstance, 0,
		"An instance counted backward over the existing instances."},
	{"coord:latestRange", twoIntegers, ELString, PlainText, InInstance, 0, "A range of `coord::latest`."},
	{"coord:future", twoIntegers, ELString, PlainText, InInstance, 0,
		"An instance counted forward over the existing instances, within a limit."},
	{"coord:futureRange", []ELType{ELInteger, ELInteger, ELInteger}, ELString, PlainText, InInstance, 0,
		"A range of `coord::future`."},
	{"coord:current", oneInteger, ELString, PlainText, InInstance, 0, "An instance counted from the nominal time."},
	{"coord:currentRange", twoIntegers, ELString, PlainText, InInstance, 0, "A range of `coord::current`."},
	{"coord:offset", []ELType{ELInteger, ELString}, ELString, PlainText, InInstance, 0,
		"The instance at an offset, in a time unit, from the nominal time."},
	{"coord:absolute", oneString, ELString, PlainText, InInstance, 0, "The instance at a given time."},
	{"coord:formatTime", twoStrings, ELString, NonEmptyText, coordinatorTime, 0,
		"A time in a Java pattern, in the server's zone."},
	{"coord:epochTime", twoStrings, ELString, PlainText, coordinatorTime, 0,
		"A time in seconds since 1970, or milliseconds with \"true\"."},
	{"coord:dateOffset", []ELType{ELString, ELInteger, ELString}, ELString, PlainText,
		InInitialInstance | coordinatorTime, 0,
		"A time plus a number of units."},
	{"coord:dateTzOffset", twoStrings, ELString, PlainText, InInitialInstance | coordinatorTime, 0,
		"A time plus a zone's UTC offset."},
	{"coord:nominalTime", nil, ELString, PlainText, coordinatorRun, 0, "The time for which the run is scheduled."},
	{"coord:actualTime", nil, ELString, PlainText, coordinatorRun, 0, "The time at which the run was created."},
	{"coord:actionId", nil, ELString, PlainText, coordinatorRun, 0, "The run's id."},
	{"coord:name", nil, ELString, NonEmptyText, coordinatorRun, 0, "The coordinator's name."},
	{"coord:dataOut", oneString, ELString, NonEmptyText, coordinatorRun, 0, "An output's URI."},
	{"coord:databaseOut", oneString, ELString, NonEmptyText, coordinatorRun, 0, "An HCatalog output's database."},
	{"coord:tableOut", oneString, ELString, NonEmptyText, coordinatorRun, 0, "An HCatalog output's table."},
	{"coord:dataOutPartitions", oneString, ELString, NonEmptyText, coordinatorRun, 0, "An HCatalog output's partitions."},
	{"coord:dataOutPartitionValue", twoStrings, ELString, NonEmptyText, coordinatorRun, 0,
		"One key's value in an HCatalog output's partition."},
	{"coord:dataIn", oneString, ELString, NonEmptyText, InCoordinatorAction, 0, "An input's URIs, joined by commas."},
	{"coord:databaseIn", oneString, ELString, NonEmptyText, InCoordinatorAction, 0, "An HCatalog input's database."},
	{"coord:tableIn", oneString, ELString, NonEmptyText, InCoordinatorAction, 0, "An HCatalog input's table."},
	{"coord:dataInPartitions", twoStrings, ELString, NonEmptyText, InCoordinatorAction, 0,
		"An HCatalog input's partitions."},
	{"coord:dataInPartitionFilter", twoStrings, ELString, NonEmptyText, InCoordinatorAction, 0,
		"A filter for an HCatalog input, for pig, hive or java."},
	{"coord:dataInPartitionMin", twoStrings, ELString, NonEmptyText, InCoordinatorAction, 0,
		"One key's minimum value in an HCatalog input."},
	{"coord:dataInPartitionMax", twoStrings, ELString, NonEmptyText, InCoordinatorAction, 0,
		"One key's maximum value in an HCatalog input."},
}

var elFunctionsByName = func() map[string]*ELFunction {
	byName := make(map[string]*ELFunction, len(ELFunctions))
	for i := range ELFunctions {
		byName[ELFunctions[i].Name] = &ELFunctions[i]
	}
	return byName
}()

// LookupELFunction returns the function that Oozie calls name, or nil.
func LookupELFunction(name string) *ELFunction { return elFunctionsByName[name] }

// AvailableIn reports whether a version of Oozie has the function in a context.
func (f *ELFunction) AvailableIn(context ELContext, version Version) bool {
	if context == InInstance && version < Oozie51 && (f.Name == "coord:endOfDays" || f.Name == "coord:endOfMonths") {
		return false
	}
	return f.Contexts&context != 0 && version >= f.Since
}
