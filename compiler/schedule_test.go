package compiler

import (
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/schema/release"
)

func compileRelease(t *testing.T, files map[string]string, user string) *release.Release {
	t.Helper()
	result := Compile(t.Context(), Input{Dir: writeTree(t, files), User: user})
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	return result.Release
}

const scheduledSource = `
design "shell" "work" {
  param "token" { sensitive = true }
  param "home" {}
  command = "echo"
  args    = [param.token, param.home]
}

coordinator "c" {
  param "key" { sensitive = true }
  param "start" {}
  workflow         = design.work
  every            = "1d"
  start            = param.start
  end              = "2030-01-01"
  oozie_properties = { home = "/user/$${user.name}" }
  params           = { token = param.key }
  dataset "own" {
    uri            = "/user/${coord::user()}/${instance.day}"
    every          = "1d"
    first_instance = param.start
  }
  input "own" { dataset = dataset.own }
}

bundle "b" {
  param "password" { sensitive = true }
  param "year" { default = "2027" }
  param "spare" {
    type    = bool
    default = false
  }
  catch_up = true
  member "main" {
    use    = coordinator.c
    params = { key = param.password, start = "${param.year}-01-01T00:00Z" }
  }
  member "spare" {
    use     = coordinator.c
    enabled = param.spare
    params  = { start = "2028-01-01T00:00Z" }
  }
}
`

func TestMemberInheritsValues(t *testing.T) {
	compiled := compileRelease(t, map[string]string{"main.hcl": scheduledSource}, "ann")
	jobs := compiled.Coordinators()
	if len(jobs) != 1 {
		t.Fatalf("jobs: %v", jobs)
	}
	job := jobs[0]
	if job.String() != "bundle.b.member.main" || job.Schedule.Start.Year() != 2027 ||
		job.CatchUp != release.CatchUpRun ||
		len(job.Secrets) != 1 || job.Secrets[0].Name != "password" || job.Properties["key"] != "${password}" ||
		job.Properties["home"] != "/user/${user.name}" {
		t.Errorf("the job is %+v", *job)
	}
	if other := compileRelease(t, map[string]string{"main.hcl": scheduledSource},
		"bob").Coordinators()[0]; other.Revision != job.Revision || len(other.Inputs) > 0 {
		t.Errorf("the job depends on who compiles it: %+v", *other)
	}
}

func TestRevisionDependsOnlyOnRunContent(t *testing.T) {
	computeRevision := func(old, replacement string) release.Digest {
		return compileRelease(t, map[string]string{"main.hcl": strings.ReplaceAll(scheduledSource, old, replacement)},
			"ann").Coordinators()[0].Revision
	}
	base := computeRevision("echo", "echo")
	if computeRevision("2030-01-01", "2031-01-01") != base ||
		computeRevision(`member "main"`, `member "renamed"`) != base {
		t.Error("a new end or name changes the revision")
	}
	if computeRevision("echo", "true") == base || computeRevision("/user/$$", "/home/$$") == base {
		t.Error("a new workflow or property leaves the revision")
	}
}

func TestMovesFollowChainsAndModules(t *testing.T) {
	compiled := compileRelease(t, map[string]string{
		"m/main.hcl": `
design "fs" "d" {
  for_each = toset(["k"])
  mkdir { path = "/x" }
}
moved {
  from = design.old
  to   = design.d["k"]
}`,
		"main.hcl": `
module "b" { source = "./m" }
moved {
  from = module.a
  to   = module.b
}`,
	}, "ann")
	var former []release.Address
	for _, move := range compiled.Moves {
		if former = append(former, move.From); move.To != `module.b.design.d["k"]` {
			t.Errorf("a move to %s", move.To)
		}
	}
	if slices.Sort(former); !slices.Equal(former,
		[]release.Address{`module.a.design.d["k"]`, "module.a.design.old", "module.b.design.old"}) {
		t.Errorf("former addresses: %v", former)
	}
}

func TestTimesAreWrittenInTheServersZone(t *testing.T) {
	compiled := compileRelease(t, map[string]string{"main.hcl": `
target "t" {
  root = "out"
  server { timezone = "GMT+0530" }
}
coordinator "c" {
  app_path = "/apps/w"
  cron     = "0 6 * * MON"
  start    = "2027-01-01 00:00:00Z"
  timezone = "Asia/Kolkata"
}`}, "ann")
	if document := readDeployedFiles(t, compiled)["coordinators/c/coordinator.xml"]; !strings.Contains(document,
		`start="2027-01-01T05:30+0530" end="2100-01-01T05:30+0530"`) {
		t.Error(document)
	}
	times := compiled.Coordinators()[0].Schedule
	if first, _ := times.Next(times.Start); (calendar.Zone{}).Format(first) != "2027-01-04T00:30Z" {
		t.Errorf("the first run is at %s", first)
	}
}
