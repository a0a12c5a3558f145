package timetable

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/el"
)

// maxInstances is far above the range of any real input, and bounds the memory that an erroneous range uses.
const maxInstances = 100_000

var errReversedRange = errors.New("its first instance is after its last")

// instanceSet contains the times of an event's instances. omitted counts those before the dataset's initial instance.
type instanceSet struct {
	times   []time.Time
	omitted int
	// searches select further instances, among those that exist.
	searches []search
}

// instanceCall is the value of a function that selects instances, such as coord:current.
type instanceCall struct {
	// name has no "coord:" prefix.
	name string
	args arguments
}

func (c *instanceCall) ToString() string { return c.formatName() }

func (c *instanceCall) formatName() string { return "coord::" + c.name }

// isAnchor reports whether the call is only valid as the start of a range.
func (c *instanceCall) isAnchor() bool {
	return c.name == "absolute" || strings.HasPrefix(c.name, "endOf")
}

// evaluateInstance evaluates an <instance>, <start-instance> or <end-instance> to an *instanceCall or a time's text.
func (d *dataset) evaluateInstance(e el.Expr, nominal time.Time, jobZone calendar.Zone) (el.Value, error) {
	selectsInstances := false
	value, err := newEnvironment(d.properties.lookup, func(name string, args arguments) (el.Value, error) {
		switch name {
		case "current", "currentRange", "offset", "absolute", "endOfDays", "endOfWeeks", "endOfMonths",
			"latest", "latestRange", "future", "futureRange":
			selectsInstances = true
			return &instanceCall{name, args}, nil
		case "tzOffset":
			_, datasetOffset := nominal.In(d.Zone.Location()).Zone()
			_, jobOffset := nominal.In(jobZone.Location()).Zone()
			return el.Long((datasetOffset - jobOffset) / 60), nil
		case "daysInMonth", "hoursInDay":
			t := d.addIntervals(nominal, args.getInt(0))
			if nominal.Before(d.At(0)) {
				return el.Long(-1), nil
			}
			if name == "daysInMonth" {
				return el.Long(calendar.DaysInMonth(t.In(d.Zone.Location()))), nil
			}
			nextDay := d.Zone.StartOf(t, calendar.Day).Add(24*time.Hour + 30*time.Minute).In(d.Zone.Location())
			return el.Long(24 + map[int]int{1: -1, 23: 1}[nextDay.Hour()]), nil
		}
		return newDateFunctions(d.ServerZone)(name, args)
	}).Evaluate(e)
	if _, isCall := value.(*instanceCall); err == nil && selectsInstances && !isCall {
		return nil, ErrLate // The call is part of a template or an operand.
	}
	return value, err
}

// listInstances returns the instances that the value of an <instance> selects.
func (d *dataset) listInstances(nominal time.Time, value el.Value) (instanceSet, error) {
	call, isCall := value.(*instanceCall)
	switch {
	case !isCall:
		t, err := parseServerTime(value.ToString(), d.ServerZone)
		return instanceSet{times: []time.Time{t}}, err
	case call.name == "currentRange":
		return d.listByOffsets(nominal, call.args.getInt(0), call.args.getInt(1))
	case call.isSearch():
		return instanceSet{searches: []search{newSearch(call, call)}}, nil
	case call.isAnchor():
		return instanceSet{}, fmt.Errorf("%s can only start a range", call.formatName())
	}
	offset, err := d.findOffset(nominal, call, false)
	if err != nil {
		return instanceSet{}, err
	}
	return d.listByOffsets(nominal, offset, offset)
}

// listRange returns the instances between the values of a <start-instance> and an <end-instance>.
func (d *dataset) listRange(nominal time.Time, from, to el.Value) (instanceSet, error) {
	first, _ := from.(*instanceCall)
	last, _ := to.(*instanceCall)
	if err := checkRange(first, last); err != nil {
		return instanceSet{}, err
	}
	if first.name == "latest" || first.name == "future" {
		return instanceSet{searches: []search{newSearch(first, last)}}, nil
	}
	start, startErr := d.findOffset(nominal, first, true)
	end, endErr := d.findOffset(nominal, last, false)
	if err := errors.Join(startErr, endErr); err != nil {
		return instanceSet{}, err
	}
	if first.name == "offset" && start == end+1 {
		return instanceSet{}, nil // The range is between two consecutive instances.
	}
	return d.listByOffsets(nominal, start, end)
}

// CheckRange rejects bounds that Oozie cannot use as a range. A bound that is not a call is nil.
func CheckRange(from, to *el.Call) error { return checkRange(convertCall(from), convertCall(to)) }

// convertCall keeps the first argument of call, if it is a static integer.
func convertCall(call *el.Call) *instanceCall {
	if call == nil {
		return nil
	}
	converted := &instanceCall{name: strings.TrimPrefix(call.Name, "coord:")}
	if len(call.Args) > 0 {
		text, isStatic := el.StaticText(call.Args[0])
		if n, err := el.ToLong(el.Text(text)); isStatic && err == nil {
			converted.args = arguments{n}
		}
	}
	return converted
}

func checkRange(from, to *instanceCall) error {
	switch {
	case from == nil || to == nil:
		return errors.New("each end of a range must be a call such as coord::current(-1); " +
			"a fixed start is coord::absolute(TIME)")
	case from.isAnchor() && to.name != "current":
		return fmt.Errorf("a range from %s must end with coord::current", from.formatName())
	case from.isAnchor():
		return nil
	case from.name != to.name:
		return fmt.Errorf("a range cannot go from %s to %s; use one function for both ends",
			from.formatName(), to.formatName())
	case from.name != "offset" && len(from.args) > 0 && len(to.args) > 0 && from.args.getInt(0) > to.args.getInt(0):
		return errReversedRange
	}
	return nil
}

// findCurrent returns the index and the time of the last instance that is not after t, or -1. Oozie estimates the
// index and then iterates, which near a month's end or a DST transition differs from counting from the first instance.
func (d *dataset) findCurrent(t time.Time) (int, time.Time) {
	first := d.At(0)
	if t.Before(first) {
		return -1, time.Time{}
	}
	unitSeconds := map[calendar.Unit]int64{calendar.Minute: 60, calendar.Day: 86400, calendar.Week: 7 * 86400}
	from, to := first.In(d.Zone.Location()), t.In(d.Zone.Location())
	index := (to.Year()-from.Year())*12 + int(to.Month()-from.Month())
	if seconds := unitSeconds[d.Frequency.Unit]; seconds > 0 {
		index = int((t.Unix() - first.Unix()) / seconds)
	}
	if index <= 2 {
		index = 0
	}
	index /= d.Frequency.Count
	instance := d.At(index)
	for ; !instance.After(t); index++ {
		instance = d.addIntervals(instance, 1)
	}
	return index - 1, d.addIntervals(instance, -1)
}

// listByOffsets returns the instances coord:current(from) to coord:current(to), newest first.
func (d *dataset) listByOffsets(nominal time.Time, from, to int) (instanceSet, error) {
	switch {
	case from > to:
		return instanceSet{}, errReversedRange
	case uint(to-from) >= maxInstances:
		return instanceSet{}, fmt.Errorf("it has more than %d instances", maxInstances)
	}
	var instances instanceSet
	index, _ := d.findCurrent(nominal)
	first, t := d.At(0), d.At(index+from)
	for range to - from + 1 {
		if index < 0 || t.Before(first) {
			instances.omitted++
		} else {
			instances.times = append(instances.times, t)
		}
		t = d.addIntervals(t, 1)
	}
	slices.Reverse(instances.times)
	return instances, nil
}

// findOffset returns the argument of coord:current that selects the same instance as call. If isStart is true, a time
// between two instances selects the later one.
func (d *dataset) findOffset(nominal time.Time, call *instanceCall, isStart bool) (offset int, err error) {
	currentIndex, current := d.findCurrent(nominal)
	var t time.Time
	switch call.name {
	case "current":
		return call.args.getInt(0), nil
	case "offset":
		if currentIndex < 0 {
			return 0, nil
		}
		t, err = addUnits(d.Zone, current, call.args.getInt(0), call.args.getString(1))
		extended := d.Back(t)
		offset = extended.Index(t) - extended.Index(d.At(currentIndex))
		if isStart && !d.At(currentIndex+offset).Equal(t) {
			offset++
		}
		return offset, err
	case "absolute":
		t, err = parseServerTime(call.args.getString(0), d.ServerZone)
	case "endOfDays", "endOfWeeks", "endOfMonths":
		unit := frequencyFunctions[call.name].Unit
		t = d.Zone.Add(d.Zone.StartOf(nominal, unit), call.args.getInt(0)+1, unit)
	default:
		return 0, ErrLate
	}
	index, instance := d.findCurrent(t)
	if err == nil && (currentIndex < 0 || !instance.Equal(t)) {
		err = fmt.Errorf("it starts at %s, which is not an instance of its dataset", d.ServerZone.Format(t))
	}
	return index - currentIndex, err
}
