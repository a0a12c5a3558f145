package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler/render"
	"github.com/howdah-hcl/howdah/schema/release"
)

func newRenderCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "render", Usage: "show one run: which steps run, and their evaluated attributes", ArgsUsage: "ADDRESS",
		Description: "ADDRESS is a design, a workflow, a coordinator or a bundle's member. It needs no cluster. Params " +
			"come from --param, then from HOWDAH_PARAM_NAME; a sensitive one needs no value. It exits with 1 if a step " +
			"would fail.\n\nExample:\n  howdah render nightly --at 2027-01-31T02:00",
		Flags: withProjectFlags(
			&cli.StringFlag{
				Name: "at", DefaultText: "the next one",
				Usage: "a coordinator's nominal `TIME`; local to its timezone unless it has Z or an offset",
			},
			newParamFlag(), newFormatFlag("text", "json"),
		),
		Action: s.bind(1, 1, runRender),
	}
}

func runRender(s *session, c *cli.Context) error {
	params, err := parseParams(c)
	if err != nil {
		return err
	}
	result, err := s.compile(c.Context)
	if err != nil {
		return err
	}
	application, instance, err := findRenderedApplication(result.Release, c.Args().First())
	if err != nil {
		return err
	}
	at := parseTimeFlag(c, "at")
	if instance == nil && at.isSet {
		return fmt.Errorf("--at is for a coordinator, and %s has no schedule; set its params with --param",
			application.Address)
	}
	values, err := collectParamValues(application, instance, params)
	if err != nil {
		return err
	}
	renderer, rendering := render.NewRenderer(result.Release, result.Target), view.Rendering{Target: result.Target}
	if instance == nil {
		rendering.Workflow, err = renderer.RenderWorkflow(application, values)
	} else {
		err = renderCoordinator(&rendering, renderer, instance, values, at)
	}
	if err != nil {
		return renderer.ExplainError(application, err)
	}
	if err := view.PrintRendering(s.out, rendering); err != nil {
		return err
	}
	return summarizeStepErrors(renderer, rendering.Workflow)
}

// summarizeStepErrors returns nil unless a step of workflow has an error.
func summarizeStepErrors(renderer *render.Renderer, workflow *render.Workflow) error {
	count := workflow.CountErrors()
	if count == 0 {
		return nil
	}
	summary := humanize.Count(count, "step") + " would fail or cannot be evaluated"
	return errors.New(strings.Join(slices.Insert(renderer.ListRemedies(workflow), 0, summary), "\n"))
}

// findRenderedApplication returns the design or workflow that selector matches, or a coordinator with its instance.
func findRenderedApplication(
	compiled *release.Release, selector string,
) (*release.Application, *release.Coordinator, error) {
	if !strings.Contains(selector, ".member.") {
		application, err := compiled.Find(selector)
		if err != nil || !application.Kind.IsScheduled() {
			return application, nil, err
		}
	}
	instance, err := compiled.FindCoordinator(selector)
	if err != nil {
		return nil, nil, err
	}
	if instance.Address == "" {
		return nil, nil, fmt.Errorf("%s is defined in %s, outside the project", instance, instance.AppPath)
	}
	return compiled.Application(instance.Address), instance, nil
}

// collectParamValues returns, by key, the checked values of params and of the environment. instance may be nil.
func collectParamValues(
	application *release.Application, instance *release.Coordinator, params []param,
) (map[string]string, error) {
	declared, provided, values := application.Params, map[string]string{}, map[string]string{}
	if instance != nil {
		declared, provided = slices.Concat(declared, instance.Secrets), instance.Properties
	}
	set := func(name, value string) error {
		param, err := release.CheckParamValue(string(application.Address), declared, name, value)
		if err == nil {
			values[param.Key] = value
		}
		return err
	}
	if err := setParams(declared, set, params, getEnvWithPrefix(paramEnvPrefix)); err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(declared), func(param release.Param) bool {
		return !param.Required || param.Sensitive || values[param.Key] != "" || provided[param.Key] != ""
	})
	if len(missing) > 0 {
		return nil, newMissingParamsError("cannot render "+string(application.Address)+" yet", missing)
	}
	return values, nil
}

func renderCoordinator(
	rendering *view.Rendering, renderer *render.Renderer, instance *release.Coordinator, values map[string]string,
	at timeFlag,
) error {
	schedule, err := renderer.LoadSchedule(instance, values)
	if err != nil {
		return err
	}
	nominal, err := at.resolve(schedule.Zone)
	if err != nil {
		return err
	}
	if !at.isSet {
		var found bool
		nominal, found = schedule.Next(time.Now())
		if last, hasRun := schedule.Last(schedule.Start, schedule.End); !found && hasRun {
			return fmt.Errorf("%s has no next run; choose an earlier one, such as its last with --at %s", instance,
				humanize.UTCTime(last))
		}
	}
	rendering.Coordinator, rendering.Zone = instance.String(), schedule.Zone
	rendering.Run, rendering.Workflow, err = renderer.RenderCoordinator(instance, values, nominal)
	return err
}
