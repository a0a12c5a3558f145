package command

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/replay"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/jobs"
)

// runTestFromJob prints a run block that reproduces the job of --from-job.
func runTestFromJob(s *session, c *cli.Context) error {
	for _, name := range []string{"filter", "junit-xml", "coverage"} {
		if c.IsSet(name) {
			return fmt.Errorf("--from-job executes no test, so it takes no --%s", name)
		}
	}
	ctx := c.Context
	source, err := s.compile(ctx)
	if err != nil {
		return err
	}
	return withInspectionServiceOf(ctx, s, source, func(service *jobs.Service) error {
		id, err := service.Resolve(ctx, c.String("from-job"))
		if err != nil {
			return err
		}
		recording, err := service.Record(ctx, id)
		if err != nil {
			return err
		}
		test, err := replay.BuildTest(source.Release, source.Target, recording)
		if err != nil {
			return err
		}
		if test.Difference != "" {
			view.PrintWarning(s.out, fmt.Errorf("the test does not reproduce the job: %s. The source may have changed, "+
				"the job may have been killed, or the test may need other files", test.Difference))
		}
		return view.PrintGeneratedTest(s.out, test.HCL, test.Difference)
	})
}
