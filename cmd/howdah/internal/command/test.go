package command

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/compiler/testsuite"
	"github.com/howdah-hcl/howdah/targets/cluster"
)

func newTestCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "test", Usage: "run the project's tests on a simulated Oozie, with no cluster",
		Description: "Executes each run block of tests/*.hcl, and exits with 1 if one fails.\n\n" +
			"Example:\n  howdah test --filter pages --coverage --junit-xml report.xml",
		Flags: withProjectFlags(
			&cli.StringFlag{
				Name: "filter",
				Usage: "execute only the runs whose name contains a match of the regular expression `PATTERN`, " +
					"or those of that file",
			},
			&cli.StringFlag{Name: "junit-xml", Usage: "also write the results to `FILE`, as JUnit XML", TakesFile: true},
			newBoolFlag("coverage", "list the steps and branches that no run reached"),
			&cli.StringFlag{
				Name:  "from-job",
				Usage: "execute no test, and print a run block that reproduces the finished `JOB`: an id, ID@NUMBER or an address",
			},
			newFormatFlag("text", "json"),
		),
		Action: s.bind(0, 0, runTest),
	}
}

func runTest(s *session, c *cli.Context) error {
	if c.IsSet("from-job") {
		return runTestFromJob(s, c)
	}
	filter, err := parseFilter(c)
	if err != nil {
		return err
	}
	compiled, err := runCompiler(c.Context, compiler.Compile, s.input)
	if err != nil {
		return err
	}
	suite := testsuite.Load(c.Context, s.input, compiled, filter)
	redactDiagnostics(suite.Diagnostics, suite.Sources)
	report := view.TestReport{Diagnostics: suite.Diagnostics, Sources: suite.Sources}
	if !suite.Diagnostics.HasErrors() {
		report.Runs, err = suite.Execute(c.Context)
	}
	if err != nil || c.Err() != nil {
		return errInterrupted
	}
	if c.Bool("coverage") && !suite.Diagnostics.HasErrors() {
		report.Coverage = suite.MeasureCoverage(report.Runs)
	}
	if err := view.PrintTestReport(s.out, report); err != nil {
		return err
	}
	if c.IsSet("junit-xml") {
		if err := writeJUnitFile(s.resolvePath(c.String("junit-xml")), report); err != nil {
			return fmt.Errorf("cannot write --junit-xml %s: %w", c.String("junit-xml"), source.StripPath(err))
		}
	}
	hasFailed := func(run *testsuite.RunResult) bool { return run.GetStatus() != testsuite.Passed }
	if suite.Diagnostics.HasErrors() || slices.ContainsFunc(report.Runs, hasFailed) {
		return errReported
	}
	return nil
}

// parseFilter returns nil if --filter is not set.
func parseFilter(c *cli.Context) (*regexp.Regexp, error) {
	if !c.IsSet("filter") {
		return nil, nil
	}
	filter, err := regexp.Compile(c.String("filter"))
	if err != nil {
		return nil, fmt.Errorf("--filter is a regular expression, such as ^load_.*fails$: %w", err)
	}
	return filter, nil
}

func writeJUnitFile(name string, report view.TestReport) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return cluster.WriteFileAtomically(name, 0o644, func(w io.Writer) error { return view.WriteJUnit(w, report) })
}
