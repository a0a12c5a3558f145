//go:build cluster

package clustertest

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// secretPattern matches every planted secret in any encoding, and the label that says where it was planted.
var secretPattern = regexp.MustCompile(`Zq7\w*`)

// paramSecret has characters that HTML, XML, URLs, JSON and .properties encode.
const paramSecret = `Zq7param-ä&<"é=x`

// secretProject has its literal secrets in unshared applications, since a shared definition is readable by design.
const secretProject = `project "secrets" {}
variable "version" { default = "1" }
variable "vault" {
  sensitive = true
  default   = "Zq7variable"
}
design "fs" "leaf" {
  param "pin" { sensitive = true }
  move {
    source      = "@HOME@/absent/${param.pin}"
    destination = "@HOME@/moved"
  }
}
workflow "parent" {
  param "code" { sensitive = true }
  step "workflow" "child" {
    use    = design.leaf
    params = { pin = param.code }
  }
}
design "fs" "private" {
  shared           = false
  oozie_properties = { "api.key" = "Zq7property${var.version}", url = "jdbc:mysql://h/d?password=Zq7url" }
  param "db_password" { default = "Zq7default" }
  mkdir { path = "@HOME@/made/${param.db_password}" }
}
workflow "tools" {
  shared = false
  step "sqoop" "load" {
    command = "import --connect jdbc:mysql://u:Zq7userinfo@h/d --password Zq7option${var.version} --table t"
  }
  step "hive2" "query" {
    jdbc_url   = "jdbc:hive2://h"
    password   = "Zq7element${var.version}"
    query      = "SET fs.s3a.secret.key=Zq7query;"
    properties = { "db.password" = "Zq7hadoop${var.version}" }
  }
  step "shell" "script" {
    script = inline_file("run.sh", "export API_TOKEN='Zq7script${var.version}'\n")
    env    = { DB_PASSWORD = "Zq7env${var.version}" }
  }
}
workflow "caller" {
  step "workflow" "call" { use = design.private }
}
design "fs" "adopted" {
  mkdir { path = "@HOME@/adopted" }
}
design "fs" "retired" {
  for_each = toset(var.version == "1" ? ["x"] : [])
}
coordinator "leaf" {
  workflow = design.leaf
  every    = "1d"
  start    = "@START@"
  catch_up = true
}
coordinator "sibling" {
  workflow = workflow.caller
  every    = "1d"
  start    = "@START@"
  catch_up = true
}
coordinator "private" {
  workflow = design.private
  params   = { db_password = "Zq7argument" }
  every    = "1d"
  start    = "@START@"
  catch_up = true
}
bundle "all" { coordinators = [coordinator.leaf, coordinator.sibling] }
`

const foreignProperties = `nameNode=hdfs://elsewhere
db.password=first \
    Zq7continued
ftp.passwd : Zq7colon
api.token Zq7space
pin=Zq7paramkey
# old.password=Zq7comment
mail.password=${indirect}
indirect=Zq7indirect
oozie.wf.application.path=/apps/old
`

const foreignWorkflow = `<workflow-app xmlns="uri:oozie:workflow:0.5" name="old">
  <global><configuration><property><value>Zq7reversed</value><name>db.password</name></property></configuration></global>
  <start to="a"/>
  <action name="a">
    <sqoop xmlns="uri:oozie:sqoop-action:0.4"><arg>--password</arg><arg>Zq7arg</arg></sqoop>
    <ok to="end"/><error to="end"/>
  </action>
  <end name="end"/>
</workflow-app>
`

// secretAudit runs commands in each of their formats, and fails the test if an output contains a secret.
type secretAudit struct {
	*Project
	// formats has an entry for each command of the CLI; it is empty for a command without --format.
	formats map[string][]string
	ran     map[string]bool
}

var (
	helpCommandPattern = regexp.MustCompile(`(?m)^ +([a-z]+)  +\S`)
	helpFormatsPattern = regexp.MustCompile(`print as FORMAT: ([a-z, ]+) \(`)
)

func (a *secretAudit) discoverCommands(command string) {
	help := a.RequireSuccess(append(strings.Fields(command), "--help")...)
	_, listing, isGroup := strings.Cut(help, "\nCOMMANDS:\n")
	listing, _, _ = strings.Cut(listing, "OPTIONS:")
	for _, match := range helpCommandPattern.FindAllStringSubmatch(listing, -1) {
		a.discoverCommands(strings.TrimSpace(command + " " + match[1]))
	}
	if !isGroup {
		a.formats[command] = nil
	}
	if match := helpFormatsPattern.FindStringSubmatch(help); match != nil {
		a.formats[command] = strings.Split(match[1], ", ")
	}
}

// runFormat runs a command in one format, or without --format if format is empty. It must exit with status.
func (a *secretAudit) runFormat(status int, command, format string, args ...string) string {
	a.t.Helper()
	args = slices.Concat(strings.Fields(command), args)
	if format != "" {
		args = append(args, "--format", format)
	}
	result := a.requireExitStatus(status, args)
	a.ran[command+" "+format] = true
	a.checkText(fmt.Sprint("the output of ", args), result.Stdout+result.Stderr)
	return result.Stdout
}

// run runs a command in every format, and returns the output in the default format.
func (a *secretAudit) run(status int, command string, args ...string) string {
	a.t.Helper()
	var outputs []string
	for _, format := range a.listFormats(command) {
		outputs = append(outputs, a.runFormat(status, command, format, args...))
	}
	return outputs[0]
}

func (a *secretAudit) listFormats(command string) []string {
	if len(a.formats[command]) == 0 {
		return []string{""}
	}
	return a.formats[command]
}

func (a *secretAudit) checkText(description, text string) {
	a.t.Helper()
	for line := range strings.Lines(text) {
		if secret := secretPattern.FindString(line); secret != "" {
			a.t.Errorf("%s contains %s: %.300s", description, secret, line)
			return
		}
	}
}

// checkFile also looks inside a pack, which is gzipped JSON with base64 values.
func (a *secretAudit) checkFile(name string, data []byte) {
	a.t.Helper()
	a.checkText(name, string(data))
	if decompressor, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		var pack map[string][]byte
		RequireNoError(a.t, json.NewDecoder(decompressor).Decode(&pack))
		for _, member := range pack {
			a.checkText("the pack "+name, string(member))
		}
	}
}

func (a *secretAudit) checkReadableFiles() {
	a.t.Helper()
	RequireNoError(a.t, a.HDFS.Walk(a.Root, func(name string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.Mode()&0o044 != 0 {
			a.checkFile(name, []byte(a.ReadHDFSFile(name)))
		}
		return err
	}))
	RequireNoError(a.t, filepath.Walk(a.Dir, func(name string, info fs.FileInfo, err error) error {
		isSource := filepath.Base(name) == "main.hcl" && filepath.Dir(name) == a.Dir
		if err == nil && !info.IsDir() && info.Mode()&0o044 != 0 && !isSource {
			data, err := os.ReadFile(name)
			a.checkFile(name, data)
			return err
		}
		return err
	}))
}

// checkSavedPlan allows only the source's literals, which the plan must upload.
func (a *secretAudit) checkSavedPlan(name string) {
	a.t.Helper()
	archive, err := zip.OpenReader(filepath.Join(a.Dir, name))
	RequireNoError(a.t, err)
	defer archive.Close()
	source := a.Read("main.hcl")
	for _, entry := range archive.File {
		stream, err := entry.Open()
		RequireNoError(a.t, err)
		data, err := io.ReadAll(stream)
		RequireNoError(a.t, err)
		for _, secret := range secretPattern.FindAllString(string(data), -1) {
			if !strings.Contains(source, strings.TrimRight(secret, "0123456789")) || secret == "Zq7variable" {
				a.t.Errorf("%s of the saved plan %s contains %s", entry.Name, name, secret)
			}
		}
	}
}

func (a *secretAudit) inspectJob(job string) {
	a.t.Helper()
	a.run(0, "job show", job, "--full")
	a.run(0, "job definition", job)
	a.run(0, "job log", job)
}

func (a *secretAudit) auditSource() {
	a.run(0, "version")
	a.run(0, "completion", "bash")
	a.run(0, "init", filepath.Join(a.t.TempDir(), "new"))
	a.run(0, "fmt")
	a.run(0, "validate")
	a.run(0, "build")
	a.run(0, "list")
	a.run(0, "graph", "workflow.tools")
	a.run(0, "graph", "workflow.tools", "--compiled")
	a.run(0, "schedule", "coordinator.private")
	a.run(0, "copy", "design.adopted", "copied")
	AssertContains(a.t, a.run(0, "plan", "--against", "build", formatVersionFlag(2)), "DB_PASSWORD",
		"param `api.key` from `(sensitive #")
}

// secretTests fail, so that their assertions print the values that they read.
const secretTests = `run "tools" {
  use = workflow.tools
  assert { condition = step.load.args == [] && step.script.env == {} }
  assert { condition = step.query.password == "" }
  assert { condition = step.query.query == "" }
  assert { condition = step.query.properties == {} }
  assert { condition = step.script.env == {} }
}
run "parent" {
  use    = workflow.parent
  params = { code = "Zq7test" }
  assert { condition = step.child.step.leaf.move == [] }
  assert { condition = job.params == {} }
  assert { condition = step.child.job.message == "" }
}
run "private" {
  use = design.private
  assert { condition = job.files == [] }
}
`

func (a *secretAudit) auditSimulation() {
	for _, address := range []string{"workflow.tools", "workflow.caller", "coordinator.private", "coordinator.leaf"} {
		a.run(0, "render", address)
	}
	a.run(0, "render", "workflow.parent", "--param", "code="+paramSecret)
	a.Write("tests/main.hcl", secretTests)
	AssertContains(a.t, a.run(1, "test", "--junit-xml", "junit.xml"), "step.load.args is [", "job.params is {", "job.files is [")
	a.checkText("the JUnit XML", a.Read("junit.xml"))
	RequireNoError(a.t, os.RemoveAll(filepath.Join(a.Dir, "tests")))
}

func (a *secretAudit) auditImport() {
	a.WriteHDFSFile("legacy/job.properties", foreignProperties+"oozie.wf.application.path="+a.URI("legacy")+"\n")
	a.WriteHDFSFile("legacy/workflow.xml",
		`<workflow-app xmlns="uri:oozie:workflow:0.5" name="old"><start to="end"/><end name="end"/></workflow-app>`)
	for _, format := range a.listFormats("import") {
		out := filepath.Join(a.t.TempDir(), "imported")
		a.runFormat(0, "import", format, a.URI("legacy"), "--out", out)
		RequireNoError(a.t, filepath.Walk(out, func(name string, info fs.FileInfo, err error) error {
			if err != nil || info.IsDir() {
				return err
			}
			data, err := os.ReadFile(name)
			// Only the other project declares pin as sensitive.
			a.checkFile(name, bytes.ReplaceAll(data, []byte("Zq7paramkey"), nil))
			return err
		}))
	}
}

func (a *secretAudit) auditDeployment() {
	a.WriteHDFSFile("apps/workflows/adopted/job.properties", foreignProperties)
	a.WriteHDFSFile("apps/workflows/adopted/workflow.xml", foreignWorkflow)
	AssertContains(a.t, a.run(0, "plan", "--out", "first.plan"), "-ftp.passwd : (sensitive #",
		"-nameNode=hdfs://elsewhere")
	a.checkSavedPlan("first.plan")
	a.run(0, "show", "first.plan")
	a.runFormat(0, "apply", "text", "first.plan")
	a.checkReadableFiles()

	for _, name := range a.ListHDFSDir("apps/workflows") {
		if strings.HasPrefix(name, "retired") || name == "leaf" {
			name = path.Join("apps/workflows", name, "job.properties")
			a.WriteHDFSFile(name, a.ReadHDFSFile(name)+"db.password=Zq7edited\nnote="+paramSecret+"\n")
		}
	}
	a.run(0, "plan", formatVersionFlag(2), "--out", "second.plan")
	a.checkSavedPlan("second.plan")
	a.run(0, "show", "second.plan")
	a.runFormat(0, "apply", "json", formatVersionFlag(2), "--auto-approve")
	a.checkReadableFiles()
	a.run(0, "history")
	a.run(0, "trash list")
	if a.LacksSharelib("hive2") {
		a.run(1, "doctor")
	} else {
		a.run(0, "doctor")
	}
}

func (a *secretAudit) auditJobs() {
	var id string
	for _, format := range a.listFormats("run") {
		a.runFormat(0, "run", format, "workflow.tools", "--dry-run")
		a.runFormat(0, "run", format, "design.private", "--wait")
		if output := a.runFormat(1, "run", format, "workflow.parent", "--wait", "--param",
			"code="+paramSecret); format == "text" {
			id = strings.TrimSpace(output)
		}
	}
	for _, format := range a.listFormats("job rerun") {
		a.runFormat(1, "job rerun", format, id, "--wait", "--param", "code=Zq7rerun"+format)
	}
	for _, coordinator := range []string{"coordinator.leaf", "coordinator.sibling", "coordinator.private"} {
		a.WaitUntil("the run of "+coordinator, func() bool {
			output := a.RequireSuccess("job", "show", coordinator)
			return strings.Contains(output, "SUCCEEDED") || strings.Contains(output, "KILLED")
		})
	}
	AssertContains(a.t, a.RequireSuccess("job", "log", "design.leaf"), "absent/(sensitive)")
	for _, job := range []string{id, "design.leaf", "design.private", "workflow.caller"} {
		a.inspectJob(job)
		a.run(0, "job output", job)
		a.run(0, "test", "--from-job", job)
	}
	for _, job := range []string{"bundle.all", "coordinator.leaf", "coordinator.sibling", "coordinator.private"} {
		a.inspectJob(job)
	}
	a.run(0, "job list")
	a.run(0, "status")
	a.runFormat(0, "job rerun", "", "coordinator.leaf", "--failed")
	for i, format := range a.listFormats("backfill") {
		a.runFormat(0, "backfill", format, "coordinator.private", "--auto-approve",
			"--from", fmt.Sprintf("2020-0%d-01", i+1), "--to", fmt.Sprintf("2020-0%d-02", i+1))
	}
	a.checkReadableFiles()
}

func (a *secretAudit) auditRemoval() {
	var coordinator struct{ ID string }
	for _, format := range a.listFormats("rollback") {
		a.runFormat(0, "rollback", format, "1", "--auto-approve")
		a.Apply(formatVersionFlag(2))
	}
	for _, format := range a.listFormats("trash restore") {
		a.runFormat(0, "trash restore", format, "design.retired", "--auto-approve")
		a.Apply(formatVersionFlag(2))
	}
	a.checkReadableFiles()
	RequireNoError(a.t, json.Unmarshal([]byte(a.RequireSuccess("job", "show", "coordinator.sibling", "--format",
		"json")), &coordinator))
	a.run(0, "job suspend", coordinator.ID)
	a.run(0, "job resume", coordinator.ID)
	a.run(0, "job kill", coordinator.ID)
	a.run(0, "apply", "--destroy", "--auto-approve")
	a.checkReadableFiles()
	a.run(0, "trash empty", "--auto-approve")
	a.run(0, "gc", "--keep", "1")
	a.run(0, "unlock")
}

func TestSecretsReachNoOutputAndNoReadableFile(t *testing.T) {
	t.Parallel()
	start := time.Now().UTC().Add(-2 * time.Minute).Format(oozieTimeLayout)
	p := NewProject(t, map[string]string{"main.hcl": strings.ReplaceAll(secretProject, "@START@", start)})
	p.Env = append(p.Env, "HOWDAH_PARAM_pin="+paramSecret, "HOWDAH_PASSWORD=Zq7gateway")
	a := &secretAudit{Project: p, formats: map[string][]string{}, ran: map[string]bool{}}
	a.discoverCommands("")
	if !slices.Contains(a.formats["plan"], "markdown") || a.formats["job show"] == nil {
		t.Fatalf("cannot parse the help of the CLI: %v", a.formats)
	}
	a.auditSource()
	a.auditSimulation()
	a.auditImport()
	a.auditDeployment()
	a.auditJobs()
	a.auditRemoval()
	a.checkReadableFiles()
	for command := range a.formats {
		for _, format := range a.listFormats(command) {
			if !a.ran[command+" "+format] {
				t.Errorf("this test does not run `howdah %s` with format %q; add it", command, format)
			}
		}
	}
}
