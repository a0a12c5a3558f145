package command

import (
	"errors"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
)

const defaultScheduleCount = 10

func newScheduleCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "schedule", Usage: "list a coordinator's times, with each run's paths and params", ArgsUsage: "ADDRESS",
		Description: "ADDRESS is a coordinator or a bundle. It needs no cluster. Without flags it lists the next 10 " +
			"runs.\n\nExample:\n  howdah schedule nightly --from 2027-03-27 --to 2027-03-30",
		Flags: withProjectFlags(withRangeFlags(
			&cli.IntFlag{Name: "count", Usage: "list at most `N` runs", DefaultText: "10, or all before --to"},
			newFormatFlag("text", "json"),
		)...),
		Action: s.bind(1, 1, runSchedule),
	}
}

func runSchedule(s *session, c *cli.Context) error {
	limit := c.Int("count")
	if c.IsSet("count") && limit < 1 {
		return errors.New("--count must be at least 1")
	}
	if !c.IsSet("count") && !c.IsSet("to") {
		limit = defaultScheduleCount
	}
	result, err := s.compile(c.Context)
	if err != nil {
		return err
	}
	coordinators, err := result.Release.SelectCoordinators(c.Args().First())
	if err != nil {
		return err
	}
	var listings []view.RunListing
	for _, coordinator := range coordinators {
		table, err := result.Timetable(coordinator)
		if err != nil && len(coordinators) > 1 {
			view.PrintNotice(s.out, err.Error())
			continue
		}
		if err != nil {
			return err
		}
		from, to, err := parseTimeRange(c).resolve(table.Schedule.Zone)
		if err != nil {
			return err
		}
		// With a --to in the past, and no --from, the runs are those from the start.
		if from.IsZero() && (to.IsZero() || to.After(time.Now())) {
			from = time.Now()
		}
		listings = append(listings, view.RunListing{Coordinator: coordinator, Runs: table.Runs(from, to, limit)})
	}
	return view.PrintRuns(s.out, listings)
}
