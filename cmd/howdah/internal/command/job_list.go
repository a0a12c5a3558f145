package command

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

var jobKinds = map[string]oozie.JobType{
	"": "", "workflow": oozie.WorkflowJob, "coordinator": oozie.CoordinatorJob, "bundle": oozie.BundleJob,
}

func newJobListCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "list", Usage: "list the project's jobs, newest first", ArgsUsage: "[ADDRESS...]",
		Description: "A TIME is a date, a time (UTC unless it has an offset), or an age such as 2h or 7d.\n\n" +
			"Example:\n  howdah job list wordcount --status killed,failed --since 7d",
		Flags: withProjectFlags(
			&cli.StringSliceFlag{Name: "status", Usage: "only jobs with this `STATUS`, or one of several"},
			&cli.StringSliceFlag{Name: "user", Usage: "only jobs of the user `NAME`"},
			&cli.StringFlag{Name: "since", Usage: "only jobs created at or after `TIME`"},
			&cli.StringFlag{Name: "until", Usage: "only jobs created at or before `TIME`"},
			&cli.StringFlag{
				Name: "kind", Usage: "list jobs of this `KIND`: workflow, coordinator or bundle (default: that of " +
					"ADDRESS, or workflow)",
			},
			&cli.UintFlag{Name: "limit", Usage: "only the newest `N`", DefaultText: "all"},
			newBoolFlag("all", "list all jobs on the server, not only the project's"),
			newFormatFlag("text", "json"),
		),
		Action: s.bind(0, unlimited, runJobList),
	}
}

func runJobList(s *session, c *cli.Context) error {
	query, err := parseJobQuery(c)
	if err != nil {
		return err
	}
	return withInspectionService(c.Context, s, func(service *jobs.Service) error {
		rows, err := service.List(c.Context, query)
		if err != nil {
			return err
		}
		return view.PrintJobs(s.out, rows)
	})
}

func parseJobQuery(c *cli.Context) (query jobs.Query, err error) {
	kind, known := jobKinds[c.String("kind")]
	if !known {
		return query, fmt.Errorf("invalid --kind %q; expected one of: workflow, coordinator, bundle", c.String("kind"))
	}
	if c.Bool("all") && c.NArg() > 0 {
		return query, errors.New("--all lists every job, so it takes no address")
	}
	query = jobs.Query{
		Applications: c.Args().Slice(), Everyone: c.Bool("all"), Kind: kind, Users: c.StringSlice("user"),
		Limit: int(c.Uint("limit")),
	}
	for _, statuses := range c.StringSlice("status") {
		query.Statuses = append(query.Statuses, strings.Split(statuses, ",")...)
	}
	query.Since, err = parseTimeOrAge(c, "since")
	if err != nil {
		return query, err
	}
	query.Until, err = parseTimeOrAge(c, "until")
	return query, err
}

func parseTimeOrAge(c *cli.Context, flag string) (time.Time, error) {
	if !c.IsSet(flag) {
		return time.Time{}, nil
	}
	var utc calendar.Zone
	if age, err := calendar.ParseInterval(c.String(flag)); err == nil {
		return utc.Add(time.Now(), -age.Count, age.Unit), nil
	}
	t, err := utc.Parse(c.String(flag))
	if err != nil {
		return t, fmt.Errorf("--%s: %w, or specify an age such as 2h or 7d", flag, err)
	}
	return t, nil
}
