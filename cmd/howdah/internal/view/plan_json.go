package view

import (
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

type jsonPlan struct {
	Operation   string              `json:"operation"`
	Project     string              `json:"project"`
	Target      *jsonPlanTarget     `json:"target,omitempty"`
	BaseRelease int                 `json:"base_release"`
	Commit      string              `json:"commit,omitempty"`
	HasChanges  bool                `json:"has_changes"`
	Summary     deploy.Summary      `json:"summary"`
	Changes     []jsonChange        `json:"changes"`
	Notices     []planreport.Notice `json:"notices"`
}

type jsonPlanTarget struct {
	Name string `json:"name"`
	Root string `json:"root"`
}

type jsonChange struct {
	deploy.Change
	Summary  []planreport.RichText `json:"summary,omitempty"`
	Risks    []planreport.RichText `json:"risks,omitempty"`
	Files    []jsonFileChange      `json:"files"`
	Jobs     []schedule.Change     `json:"jobs,omitempty"`
	NextRuns []planreport.NextRun  `json:"next_runs,omitempty"`
}

type jsonFileChange struct {
	deploy.FileChange
	Diff string `json:"diff,omitempty"`
}

func newJSONPlan(plan *deploy.Plan) jsonPlan {
	r := planreport.New(plan)
	document := jsonPlan{
		Operation: plan.Operation, Project: plan.Release.Project,
		BaseRelease: plan.Base, Commit: plan.Commit, HasChanges: !plan.Empty(),
		Summary: deploy.Summarize(plan.Changes), Changes: []jsonChange{}, Notices: r.ListNotices(),
	}
	if plan.Target != nil {
		document.Target = &jsonPlanTarget{plan.Target.Name, plan.Target.Root}
	}
	diffs := map[[2]release.Digest]string{}
	for _, app := range r.Applications {
		change := app.Change
		files := make([]jsonFileChange, len(change.Files))
		for i, file := range change.Files {
			files[i].FileChange = file
			if file.Action != deploy.Modify {
				continue
			}
			pair := [2]release.Digest{file.Old.Digest, file.New.Digest}
			if _, isCached := diffs[pair]; !isCached {
				diffs[pair] = plan.Diff(file)
			}
			files[i].Diff = diffs[pair]
		}
		document.Changes = append(document.Changes,
			jsonChange{change, app.Summarize(), app.Risks, files, app.Jobs, app.NextRuns})
	}
	return document
}

// jsonApply is the plan that was applied, with the target's resulting release number.
type jsonApply struct {
	jsonPlan
	Release int             `json:"release"`
	Backups []deploy.Backup `json:"rescued,omitempty"`
}

func newJSONApply(plan *deploy.Plan, record *deploy.Record) jsonApply {
	if record == nil {
		return jsonApply{jsonPlan: newJSONPlan(plan), Release: plan.Base}
	}
	return jsonApply{newJSONPlan(plan), record.Number, record.Backups}
}
