package model

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Coordinator is a schedule with its data dependencies. Times are in the form of the server's zone.
type Coordinator struct {
	Frequency, Start, End, Timezone Value
	// UsesServerZone is true if Timezone is known to be the server's.
	UsesServerZone bool
	// Datasets are those that the document declares.
	Datasets        []NamedDataset
	Inputs, Outputs []*Event
	Workflow        Call
}

// Dataset is one instance of a dataset block. Each coordinator that uses it declares a copy.
type Dataset struct {
	Block *Block
	Name  string
	// URITemplate is the declared uri in the form that Oozie evaluates twice.
	URITemplate, Frequency, FirstInstance, Timezone Value
	// Interval, FirstTime and Zone are the values of those settings, or zero if they are not known at compile time.
	Interval    calendar.Frequency
	FirstTime   time.Time
	Zone        calendar.Zone
	IsZoneKnown bool
}

// NamedDataset is a dataset with its name in one coordinator.
type NamedDataset struct {
	Name    string
	Dataset *Dataset
}

// IsTimeField reports whether expr is a field of a dataset instance's time, such as instance.year.
func IsTimeField(expr el.Expr) bool {
	name, _ := expr.(el.Var)
	return schema.ELConstants[string(name)].Contexts == schema.InURITemplate
}

// ServerZone returns the target's processing time zone.
func ServerZone(target *release.Target) calendar.Zone {
	zone, _ := calendar.LoadZone(target.Server.Timezone) // The target's block has been checked.
	return zone
}

var strftimeField = regexp.MustCompile(`%[YymdH]`)

// IsStrftimeFormat reports whether a date format is written for strftime and not for Java.
func IsStrftimeFormat(format string) bool { return strftimeField.MatchString(format) }

// InputLogic is the setting that composes an input of other inputs.
type InputLogic string

// The kinds of InputLogic.
const (
	AnyOf   InputLogic = "any_of"
	AllOf   InputLogic = "all_of"
	Combine InputLogic = "combine"
)

// Event is an input or output of a coordinator.
type Event struct {
	*Block
	// Dataset is nil for one that an include declares, and for an input with Logic.
	Dataset     *Dataset
	DatasetName Value
	// DataName is the name of the <data-in> or <data-out>.
	DataName string
	// An event has either Instances, or the range From and To.
	Instances []Value
	From, To  Value
	// Logic is "" unless the input is composed of Operands.
	Logic    InputLogic
	Operands []*Event
}

// FindEvent returns the event with a name, or nil.
func FindEvent(events []*Event, name string) *Event {
	if i := slices.IndexFunc(events, func(event *Event) bool { return event.Name() == name }); i >= 0 {
		return events[i]
	}
	return nil
}

// The functions that input.NAME and output.NAME evaluate to.
const (
	DataInFunction  = "coord:dataIn"
	DataOutFunction = "coord:dataOut"
)

// EventName returns NAME if expr is function('NAME'), and otherwise "".
func EventName(expr el.Expr, function string) (name string) {
	if call, isCall := expr.(*el.Call); isCall && call.Name == function {
		name, _ = el.StaticText(call.Args[0])
	}
	return name
}

// SearchesInstances reports whether expr selects instances by which of them exist.
func SearchesInstances(expr el.Expr) bool {
	call, isCall := expr.(*el.Call)
	return isCall && (strings.HasPrefix(call.Name, "coord:latest") || strings.HasPrefix(call.Name, "coord:future"))
}

// LocalNominalTime is the referent of a run's nominal time in the coordinator's timezone.
type LocalNominalTime struct{}

// Describe implements el.Referent.
func (LocalNominalTime) Describe() string { return "nominal_time" }

// Bundle is a set of coordinators that are submitted together.
type Bundle struct {
	KickOff Value
	Members []*Member
}

// Member is one coordinator of a bundle.
type Member struct {
	// Label is empty, and Block nil, for a member that is listed in coordinators.
	Label string
	Block *Block
	Range hcl.Range
	// Name includes the target's prefix.
	Name Value
	Call
}
