package command

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/jobs"
)

func newDoctorCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "connect to the cluster, and compare it with the target block",
		Description: "Checks the root, and Oozie's version, time zone, limits and sharelib. It changes nothing, and " +
			"exits with 1 on an error.\n\nExample:\n  howdah doctor --target prod",
		Flags:  withProjectFlags(newFormatFlag("text", "json")),
		Action: s.bind(0, 0, runDoctor),
	}
}

func runDoctor(s *session, c *cli.Context) error {
	source, err := s.compileOrLoadTarget(c.Context, "the sharelibs that it needs are not checked")
	if err != nil {
		return err
	}
	return withService(source, func(service *jobs.Service) error {
		findings := service.Doctor(c.Context)
		err := view.PrintFindings(s.out, findings)
		if err == nil && slices.ContainsFunc(findings, func(f jobs.Finding) bool { return f.Status == jobs.Fault }) {
			return errReported
		}
		return err
	})
}
