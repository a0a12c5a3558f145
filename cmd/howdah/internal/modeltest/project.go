package modeltest

import (
	"fmt"
	"strings"
	"time"
)

// subjects are the schedules of a project. A subject keeps its name when its block is renamed.
var subjects = []string{"alpha", "beta"}

// findSubject returns the subject that an address or a job's name belongs to, or "".
func findSubject(name string) string {
	for _, subject := range subjects {
		if strings.Contains(name, subject) {
			return subject
		}
	}
	return ""
}

// grid numbers the periods. Every schedule of a sequence has one nominal time in each, from period 0 on.
type grid struct {
	origin time.Time
	period time.Duration
}

func (g grid) getStart(index int) time.Time { return g.origin.Add(time.Duration(index) * g.period) }

func (g grid) getIndex(t time.Time) int { return int(t.Truncate(g.period).Sub(g.origin) / g.period) }

// block is the source of a subject: a coordinator and its workflow, which both have version.
type block struct {
	subject, bundle                string
	version, concurrency, throttle int
	// offset is the nominal time's distance from the start of its period.
	offset                                   time.Duration
	usesCron, isClassic, isPaused, catchesUp bool
	// isRenamed selects the second of two labels, and omitsMove omits the moved block from the other one.
	isRenamed, omitsMove         bool
	isRemoved, isWorkflowRemoved bool
}

func (b block) getLabel(isRenamed bool) string {
	if isRenamed {
		return b.subject + "_new"
	}
	return b.subject
}

func (b block) getAddress() string { return "coordinator." + b.getLabel(b.isRenamed) }

func (b block) formatWorkflow() string {
	layout := "pinned"
	if b.isClassic {
		layout = "classic"
	}
	return fmt.Sprintf(`workflow %[1]q {
  lib_layout = %[2]q
  param "version" {}
  step "fs" "mark" {
    mkdir { path = "@HOME@/marks/%[1]s_%[3]d_${param.version}_${wf::id()}" }
  }
}
`, b.subject, layout, b.version)
}

func (b block) formatCoordinator(g grid) string {
	every := fmt.Sprintf("every = \"%dh\"", int(g.period.Hours()))
	if g.period == 24*time.Hour {
		every = `every = "1d"`
	}
	frequency, start := every, g.origin.Add(b.offset)
	if b.usesCron && g.period == time.Hour {
		frequency, start = fmt.Sprintf(`cron = "%d * * * *"`, start.Minute()), g.origin
	} else if b.usesCron {
		frequency, start = fmt.Sprintf(`cron = "%d %d * * *"`, start.Minute(), start.Hour()), g.origin
	}
	text := fmt.Sprintf(`coordinator %[1]q {
  workflow = workflow.%[2]s
  %[3]s
  start            = %[4]q
  catch_up         = %[5]t
  paused           = %[6]t
  concurrency      = %[7]d
  throttle         = %[8]d
  oozie_properties = { subject = %[2]q, version = "%[9]d" }
  dataset "input" {
    uri            = "@HOME@/inputs/${instance.year}${instance.month}${instance.day}${instance.hour}"
    first_instance = %[10]q
    %[11]s
  }
  input "input" { dataset = dataset.input }
}
`, b.getLabel(b.isRenamed), b.subject, frequency, formatTime(start), b.catchesUp, b.isPaused, b.concurrency, b.throttle,
		b.version, formatTime(g.getStart(firstInputIndex)), every)
	if !b.omitsMove {
		text += fmt.Sprintf("moved {\nfrom = coordinator.%s\nto = %s\n}\n", b.getLabel(!b.isRenamed), b.getAddress())
	}
	return text
}

// InputLayout formats the start of a period as the name of its directory in @HOME@/inputs.
const InputLayout = "2006010215"

// firstInputIndex is the earliest period that a backfill asks for.
const firstInputIndex = -2

var bundleNames = []string{"first", "second"}

func formatProject(g grid, blocks []*block) string {
	source := "project \"model\" {}\ndesign \"fs\" \"permanent\" {\nmkdir { path = \"@HOME@/unused\" }\n}\n"
	members := map[string][]string{}
	for _, b := range blocks {
		if !b.isWorkflowRemoved {
			source += b.formatWorkflow()
		}
		if !b.isRemoved {
			source += b.formatCoordinator(g)
			members[b.bundle] = append(members[b.bundle], b.getAddress())
		}
	}
	for _, name := range bundleNames {
		if members[name] != nil {
			source += fmt.Sprintf("bundle %q {\ncoordinators = [%s]\n}\n", name, strings.Join(members[name], ", "))
		}
	}
	return source
}
