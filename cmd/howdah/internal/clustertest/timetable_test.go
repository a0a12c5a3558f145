//go:build cluster

package clustertest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// transitionDates are dates of daylight saving transitions and month ends. Any server's time zone data has them.
var transitionDates = map[string][]string{
	"UTC":                 {"2016-02-29", "2015-12-31"},
	"Europe/Berlin":       {"2016-03-27", "2016-10-30", "2013-03-31"},
	"America/New_York":    {"2016-03-13", "2015-11-01"},
	"America/Sao_Paulo":   {"2015-10-18", "2016-02-21"},
	"Australia/Lord_Howe": {"2016-04-03", "2016-10-02"},
	"Asia/Kathmandu":      {"2016-01-31", "2015-08-31"},
}

func randomCron(r *rand.Rand) string {
	days := pick(r, "* * *", "L * ?", "LW * *", "L-2 * *", "1W * *", "15W 1-6/2 *", "31 * *", "29 FEB,MAR *",
		"*/10 * *", "28-3 * *", "? * MON-FRI", "* * FRI-MON",
		"* * SUN", "* NOV-FEB WED#2", "* * FRI#5", "* * THUL", "13 * FRI", "1,15 */3 SAT,SUN")
	return pick(r, "0", "59", "*/25", "10/20", "5,50", "58-1") + " " + pick(r, "0", "2", "23", "*/9", "22-1",
		"9-17/4") + " " + days
}

// randomCoordinator starts a few runs before a daylight saving transition or a month's end. Its runs wait forever.
func randomCoordinator(r *rand.Rand, label string) string {
	zone := pick(r, "UTC", "Europe/Berlin", "America/New_York", "America/Sao_Paulo", "Australia/Lord_Howe",
		"Asia/Kathmandu")
	location, _ := time.LoadLocation(zone)
	day, _ := time.Parse(time.DateOnly, pick(r, transitionDates[zone]...))
	type period struct {
		every              string
		months, days, mins int
	}
	p := pick(r, period{`"45m"`, 0, 0, 45}, period{`"7h"`, 0, 0, 420}, period{`"24h"`, 0, 1, 0},
		period{`"1d"`, 0, 1, 0}, period{`"1d"`, 0, 1, 0}, period{`"1w"`, 0, 7, 0},
		period{`"1mo"`, 1, 0, 0}, period{`"1mo"`, 1, 0, 0}, period{`"3mo"`, 3, 0, 0},
		period{"coord::endOfDays(1)", 0, 1, 0}, period{"coord::endOfWeeks(1)", 0, 7, 0},
		period{"coord::endOfMonths(1)", 1, 0, 0})
	back := 1 + r.IntN(3)
	start := time.Date(day.Year(), day.Month()-time.Month(back*p.months), day.Day()-back*p.days, r.IntN(4),
		30*r.IntN(2)-back*p.mins, 0, 0, location)
	if p.months > 0 && r.IntN(2) == 0 {
		start = time.Date(day.Year()-1, 12, 29+r.IntN(3), r.IntN(24), 0, 0, 0, location)
	}
	when := "every = " + p.every
	end := start.AddDate(0, 6*p.months, 6*p.days).Add(time.Duration(6*p.mins) * time.Minute)
	if r.IntN(3) == 0 {
		when, zone, end = fmt.Sprintf("cron = %q", randomCron(r)), "UTC", start.AddDate(5, 0, 0)
	}
	every, instances := pick(r, `"1h"`, `"1d"`, `"1d"`, `"1mo"`, `"90m"`, "coord::endOfDays(1)"), pick(r,
		"at = coord::current(0)", "at = [coord::current(-2), coord::current(1)]",
		"from = coord::current(-3)\n to = coord::current(0)",
		"from = coord::current(1 - coord::hoursInDay(0))\n to = coord::current(-20)",
		"at = coord::current(-coord::daysInMonth(-1) % 7)",
		"at = coord::current(coord::tzOffset() / 600 > 0 ? 1 : -1)", "offset", "offset range")
	first := time.Date(2010, 1, pick(r, 1, 15, 31), r.IntN(4), 0, 0, 0, location)
	if strings.HasPrefix(instances, "offset") {
		// Oozie iterates from the first instance to find an offset, and fails across a daylight saving transition or a
		// short month.
		every, first = pick(r, `"1h"`, `"90m"`), start.AddDate(0, -1, 0)
		instances = map[string]string{
			"offset":       `at = coord::offset(-100, "MINUTE")`,
			"offset range": "from = coord::offset(-4, \"HOUR\")\n to = coord::offset(-1, \"HOUR\")",
		}[instances]
	}
	return fmt.Sprintf(`
coordinator %q {
  workflow    = design.nothing
  %s
  start       = %q
  end         = %q
  timezone    = %q
  throttle    = 6
  catch_up    = true
  dataset "d" {
    uri            = "@HOME@/absent/${instance.year}/${instance.month_number}/${instance.day}/${instance.hour_number}-${instance.minute}"
    every          = %s
    first_instance = %q
    timezone       = %q
    done_flag      = ""
  }
  input "in" {
    dataset = dataset.d
    %s
  }
}
`, label, when, start.Format(time.RFC3339), end.Format(time.RFC3339), zone, every, first.Format(time.RFC3339), location, instances)
}

// TestScheduleAgreesWithOozie compares the first times and input paths of random coordinators with those that the
// server materializes.
func TestScheduleAgreesWithOozie(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(20, 27))
	// One bundle at a time, because the server polls the inputs of every waiting run.
	for batch := range 6 {
		t.Run(fmt.Sprint(batch), func(t *testing.T) { compareTimetables(t, r, 20) })
	}
}

func compareTimetables(t *testing.T, r *rand.Rand, coordinators int) {
	const runs = 6
	sources, labels := map[string]string{}, make([]string, coordinators)
	for i := range labels {
		labels[i] = fmt.Sprint("c", i)
		sources[labels[i]+".hcl"] = randomCoordinator(r, labels[i])
	}
	sources["main.hcl"] = fmt.Sprintf(`
design "fs" "nothing" {
  mkdir { path = "@HOME@/ran" }
}
bundle "all" {
  coordinators = [coordinator.%s]
}`, strings.Join(labels, ", coordinator."))
	p := NewProject(t, sources)
	if p.IsOozie4() {
		for name, source := range sources {
			p.Write(name, strings.ReplaceAll(source, "coord::endOfWeeks(1)", "coord::endOfDays(7)"))
		}
	}
	var listing struct {
		Schedules []struct {
			Job  string
			Runs []struct {
				Time   time.Time `json:"nominal_time"`
				Inputs []struct{ URIs []string }
			}
		}
	}
	RequireNoError(t, json.Unmarshal([]byte(p.RequireSuccess("schedule", "bundle.all", "--from", "2000-01-01",
		"--count", fmt.Sprint(runs), "--format", "json")), &listing))
	p.Apply()
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")

	compared := 0
	for _, schedule := range listing.Schedules {
		label := strings.TrimPrefix(schedule.Job, "coordinator.")
		job := p.getOnlyCoordinatorJob(label)
		p.WaitUntil("the runs of "+label, func() bool {
			job = p.getCoordinator(job.ID)
			return len(job.Actions) >= len(schedule.Runs) || job.Status.IsFinished()
		})
		RequireNoError(t, p.Oozie.Kill(t.Context(), job.ID))
		var got, expected []string
		for _, run := range schedule.Runs {
			got = append(got, run.Time.Format(time.RFC3339)+" "+strings.Join(run.Inputs[0].URIs, "#"))
		}
		for _, action := range job.Actions {
			expected = append(expected, action.Nominal.Format(time.RFC3339)+" "+action.Missing)
		}
		compared += len(expected)
		if !slices.Equal(got, expected) {
			t.Errorf("%s\nschedule printed\n%s\nOozie (%s) materialized\n%s", sources[label+".hcl"],
				strings.Join(got, "\n"), job.Status, strings.Join(expected, "\n"))
		}
	}
	t.Logf("compared %d runs of %d coordinators", compared, len(listing.Schedules))
	if len(listing.Schedules) != coordinators {
		t.Errorf("expected %d coordinators", coordinators)
	}
}

// listCoordinatorJobs returns the jobs that have had a name, oldest first.
func (p *Project) listCoordinatorJobs(name string) []oozie.Coordinator {
	p.t.Helper()
	jobs, err := p.Oozie.ListCoordinators(p.t.Context(), oozie.Filter{Names: []string{p.Unique + "-" + name}})
	RequireNoError(p.t, err)
	slices.SortFunc(jobs, func(a, b oozie.Coordinator) int { return strings.Compare(a.ID, b.ID) })
	return jobs
}

// getOnlyCoordinatorJob returns the only job that has had a name.
func (p *Project) getOnlyCoordinatorJob(name string) *oozie.Coordinator {
	p.t.Helper()
	jobs := p.listCoordinatorJobs(name)
	if len(jobs) != 1 {
		p.t.Fatalf("%s has %d jobs, expected 1", name, len(jobs))
	}
	return p.getCoordinator(jobs[0].ID)
}

func (p *Project) getCoordinator(id string) *oozie.Coordinator {
	p.t.Helper()
	job, err := p.Oozie.GetCoordinator(p.t.Context(), id, oozie.ActionQuery{Limit: oozie.AllActions})
	RequireNoError(p.t, err)
	return job
}
