package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

// repository is a git repository with a project in pipelines/, on which recipes' shell steps run.
type repository struct {
	*testing.T
	dir, tempDir string
	env          []string
}

func newRepository(t *testing.T) *repository {
	t.Parallel()
	r := &repository{T: t, dir: t.TempDir(), tempDir: t.TempDir()}
	r.env = append(os.Environ(), "PROJECT=pipelines", "HOWDAH_TARGET=prod", "ROOT="+t.TempDir(),
		"GIT_CONFIG_GLOBAL=/dev/null",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.org", "GIT_COMMITTER_NAME=test",
		"GIT_COMMITTER_EMAIL=test@example.org")
	r.mustRun("git init -q -b main", "howdah init pipelines",
		`printf 'target "prod" {\n  root = "%s"\n}\n' "$ROOT" > pipelines/target.hcl`, "git add .",
		"git commit -qm start")
	return r
}

func (r *repository) runScript(script string) (string, error) {
	command := exec.Command("bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env = r.dir, r.env
	out, err := command.CombinedOutput()
	return string(out), err
}

func (r *repository) mustRun(scripts ...string) string {
	r.Helper()
	if len(scripts) == 0 {
		r.Fatal("the recipe has no such steps")
	}
	out, err := r.runScript(strings.Join(scripts, "\n"))
	if err != nil {
		r.Fatalf("%s\n%v: %s", scripts, err, out)
	}
	return out
}

func (r *repository) assertOutputContains(script, expected string) {
	r.Helper()
	if out := r.mustRun(script); !strings.Contains(out, expected) {
		r.Errorf("%s printed\n%s\nexpected %q", script, out, expected)
	}
}

func (r *repository) assertDeployed() {
	r.Helper()
	r.assertOutputContains("howdah -C pipelines plan", "No changes.")
}

func readRecipe[T any](t *testing.T, name string) (recipe T) {
	t.Helper()
	data, err := os.ReadFile("../../docs/recipes/" + name)
	if err == nil {
		err = yaml.Unmarshal(data, &recipe)
	}
	if err != nil {
		t.Fatal(err)
	}
	return recipe
}

// fakeGitHubCLI replaces gh. It stores one pull request's comment, and the artifacts, in $HOST.
const fakeGitHubCLI = `#!/bin/bash
case "$*" in
  *--paginate*) if [ -f "$HOST/comment" ] && [ "$(head -n 1 "$HOST/comment")" = "$MARKER" ]; then echo 7; fi ;;
  *"-X POST"*|*"-X PATCH"*/comments/7*) last=${*: -1}; cp "${last#body=@}" "$HOST/comment"; echo "$4" >> "$HOST/calls" ;;
  *artifacts*) if [ -d "$HOST/${2#*name=}" ]; then echo 42; fi ;;
  "run download 42"*) mkdir -p "$7"; cp "$HOST/$5"/* "$7" ;;
  *) exit 9 ;;
esac
`

func TestGitHubRecipe(t *testing.T) {
	r := newRepository(t)
	recipe := readRecipe[struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}](t, "github-actions.yml")
	listScripts := func(name string) (scripts []string) {
		for _, step := range recipe.Jobs[name].Steps {
			scripts = append(scripts, step.Run)
		}
		return scripts
	}
	if err := os.WriteFile(filepath.Join(r.tempDir, "gh"), []byte(fakeGitHubCLI), 0o700); err != nil {
		t.Fatal(err)
	}
	r.env = append(r.env, "PATH="+r.tempDir+":"+os.Getenv("PATH"), "HOST="+r.tempDir, "RUNNER_TEMP="+t.TempDir(),
		"GITHUB_REPOSITORY=o/r", "PR=1", "PLAN_PATHS=pipelines", "BEFORE=HEAD^1",
		"GITHUB_OUTPUT="+r.tempDir+"/output", "GITHUB_STEP_SUMMARY="+r.tempDir+"/summary")
	const upload = `name=$(tail -n 1 "$GITHUB_OUTPUT" | cut -d= -f2)
		mkdir -p "$HOST/$name"; mv "$RUNNER_TEMP/plan.out" "$HOST/$name"`

	r.mustRun("git checkout -qb change")
	for _, greeting := range []string{"Hi", "Howdy"} {
		r.mustRun("echo 'echo greeting="+greeting+"' > pipelines/scripts/hello.sh", "git commit -qam change")
		r.mustRun(append(listScripts("plan"), upload)...)
	}
	r.assertOutputContains(`cat "$HOST/calls"`, "POST\nPATCH\n")
	r.assertOutputContains(`cat "$HOST/comment"`, "Plan: 1 to add")

	detectChanges := strings.Join(listScripts("changes"), "\n") + `tail -n 1 "$GITHUB_OUTPUT"`
	r.mustRun("git checkout -q main", "touch unrelated", "git add unrelated", "git commit -qm unrelated")
	r.assertOutputContains(detectChanges, "changed=false")
	r.mustRun("git merge -q --no-ff change -m merge")
	r.assertOutputContains(detectChanges, "changed=true")
	r.mustRun(listScripts("preview")...)
	r.assertOutputContains(`cat "$GITHUB_STEP_SUMMARY"`, "+echo greeting=Howdy")
	r.mustRun(listScripts("apply")...)
	r.assertDeployed()

	r.mustRun("echo 'echo greeting=unreviewed' > pipelines/scripts/hello.sh", "git commit -qam direct")
	if out, err := r.runScript(strings.Join(listScripts("apply"), "\n")); err == nil ||
		!strings.Contains(out, "No pull request has planned these files") {
		t.Errorf("an unreviewed tree: got %v: %s", err, out)
	}
}

func TestGitLabRecipe(t *testing.T) {
	r := newRepository(t)
	recipe := readRecipe[struct{ Plan, Apply struct{ Script []string } }](t, "gitlab-ci.yml")
	r.env = append(r.env, "CI_PROJECT_DIR="+r.dir)
	r.mustRun(recipe.Plan.Script...)
	r.assertOutputContains("cat plan.md", "Plan: 1 to add")
	r.assertOutputContains("cat howdah-tests.xml", `<testsuites tests="1" failures="0" errors="0">`)
	r.mustRun(recipe.Apply.Script...)
	r.assertDeployed()
}

func TestJenkinsRecipe(t *testing.T) {
	r := newRepository(t)
	recipe, err := os.ReadFile("../../docs/recipes/Jenkinsfile")
	if err != nil {
		t.Fatal(err)
	}
	r.env = append(r.env, "WORKSPACE="+r.dir)
	for _, step := range regexp.MustCompile(`sh '(.*)'`).FindAllStringSubmatch(string(recipe), -1) {
		r.mustRun(step[1])
	}
	r.assertDeployed()
}

func TestAtlantisRecipe(t *testing.T) {
	r := newRepository(t)
	type stage struct{ Steps []struct{ Run string } }
	workflow := readRecipe[struct {
		Workflows map[string]struct{ Plan, Apply stage }
	}](t, "atlantis.yaml").Workflows["howdah"]
	r.env = append(r.env, "PLANFILE="+r.dir+"/pipelines/pipelines-default.tfplan")
	for _, step := range slices.Concat(workflow.Plan.Steps, workflow.Apply.Steps) {
		r.mustRun("cd pipelines", step.Run)
	}
	r.assertDeployed()
}

func TestPreCommitRecipe(t *testing.T) {
	r := newRepository(t)
	hooks := readRecipe[struct {
		Repos []struct{ Hooks []struct{ Entry string } }
	}](t, "pre-commit-config.yaml").Repos[0].Hooks
	r.assertOutputContains(hooks[2].Entry, "1 passed, 0 failed.")
	r.mustRun(`echo 'locals {a=var.absent}' > pipelines/new.hcl`, hooks[0].Entry+" pipelines/new.hcl")
	r.assertOutputContains("cat pipelines/new.hcl", "locals { a = var.absent }")
	if out, err := r.runScript(hooks[1].Entry); err == nil || !strings.Contains(out, "new.hcl:1") {
		t.Errorf("got %v: %s", err, out)
	}
}
