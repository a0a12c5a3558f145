package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/schema/calendar"
)

func newCommonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "C", Usage: "run as if started in `DIR`"},
		newBoolFlag("no-color", "disable colour, as with NO_COLOR"),
	}
}

// withProjectFlags appends the flags of the commands that evaluate the project.
func withProjectFlags(flags ...cli.Flag) []cli.Flag {
	return append(flags,
		&cli.StringFlag{
			Name: "target", Usage: "use the target `NAME` (default: HOWDAH_TARGET, or the project's default)",
		},
		&cli.StringSliceFlag{Name: "var", Usage: "set a variable, as `NAME=VALUE`", KeepSpace: true},
		&cli.StringSliceFlag{Name: "var-file", Usage: "set variables from an HCL or JSON `FILE`", TakesFile: true},
	)
}

func newBoolFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// newFormatFlag returns a --format flag that accepts formats. The first is the default.
func newFormatFlag(formats ...string) cli.Flag {
	return &cli.StringFlag{
		Name: "format", Value: formats[0], Usage: "print as `FORMAT`: " + strings.Join(formats, ", "),
		Action: func(_ *cli.Context, format string) error {
			if !slices.Contains(formats, format) {
				return fmt.Errorf("invalid --format %q; expected one of: %s", format, strings.Join(formats, ", "))
			}
			return nil
		},
	}
}

// checkArgCount returns an error unless the number of positional arguments is from minCount to maxCount.
func checkArgCount(c *cli.Context, minCount, maxCount int) error {
	usage := strings.TrimSpace(c.Command.HelpName + " " + c.Command.ArgsUsage)
	switch {
	case c.NArg() < minCount:
		return fmt.Errorf("missing argument; usage: %s", usage)
	case c.NArg() > maxCount:
		return fmt.Errorf("too many arguments; usage: %s", usage)
	}
	return nil
}

// param is the value of one --param flag.
type param struct{ name, value string }

// parseParams parses the --param flags, in order.
func parseParams(c *cli.Context) ([]param, error) {
	var params []param
	for i, assignment := range c.StringSlice("param") {
		name, value, found := strings.Cut(assignment, "=")
		if !found {
			// The message omits the value, which may be a password.
			return nil, fmt.Errorf("--param number %d is not of the form NAME=VALUE", i+1)
		}
		params = append(params, param{name, value})
	}
	return params, nil
}

func withRangeFlags(flags ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{
			Name:  "from",
			Usage: "the first `TIME`, inclusive; local to the coordinator's timezone unless it has Z or an offset",
		},
		&cli.StringFlag{Name: "to", Usage: "the end `TIME`, exclusive"},
	}, flags...)
}

// timeRange is the text of --from and --to, which cannot be parsed until the coordinator's time zone is known.
type timeRange struct{ from, to timeFlag }

// timeFlag is a flag whose value is a time.
type timeFlag struct {
	name, text string
	isSet      bool
}

func parseTimeFlag(c *cli.Context, name string) timeFlag {
	return timeFlag{name, c.String(name), c.IsSet(name)}
}

func parseTimeRange(c *cli.Context) timeRange {
	return timeRange{parseTimeFlag(c, "from"), parseTimeFlag(c, "to")}
}

// resolve returns the flag's time in zone, or the zero time if the flag is not set.
func (f timeFlag) resolve(zone calendar.Zone) (time.Time, error) {
	if !f.isSet {
		return time.Time{}, nil
	}
	t, err := zone.Parse(f.text)
	if err != nil {
		return t, fmt.Errorf("--%s: %w", f.name, err)
	}
	return t, nil
}

func (r timeRange) resolve(zone calendar.Zone) (from, to time.Time, err error) {
	from, fromErr := r.from.resolve(zone)
	to, toErr := r.to.resolve(zone)
	err = cmp.Or(fromErr, toErr)
	if err == nil && !to.IsZero() && !to.After(from) {
		err = errors.New("--to is exclusive, so it must be later than --from")
	}
	return from, to, err
}
