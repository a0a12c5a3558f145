package command

import (
	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
)

func newGraphCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "graph", Usage: "draw an application as Mermaid, DOT or SVG", ArgsUsage: "ADDRESS",
		Description: "Draws a workflow's steps as declared, or with --compiled the nodes that Oozie runs. " +
			"For a coordinator or bundle, it draws the applications that it starts.\n\n" +
			"Example:\n  howdah graph workflow.daily --format svg > daily.svg",
		Flags: withProjectFlags(
			newBoolFlag("compiled", "draw Oozie's nodes, with the generated forks, joins and decisions"),
			newFormatFlag("mermaid", "dot", "svg", "json"),
		),
		Action: s.bind(1, 1, runGraph),
	}
}

func runGraph(s *session, c *cli.Context) error {
	result, err := s.compile(c.Context)
	if err != nil {
		return err
	}
	app, err := result.Release.Find(c.Args().First())
	if err != nil {
		return err
	}
	graph, err := result.Graph(app.Address, c.Bool("compiled"))
	if err != nil {
		return err
	}
	return view.PrintGraph(s.out, graph)
}
