//go:build cluster

package clustertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/templates"
)

// binaryDir is empty until the binary is built.
var binaryDir string

var buildBinary = sync.OnceValues(func() (_ string, err error) {
	binaryDir, err = os.MkdirTemp("", "howdah-live")
	if err != nil {
		return "", err
	}
	binary := filepath.Join(binaryDir, "howdah")
	output, err := exec.Command("go", "build", "-o", binary, "github.com/howdah-hcl/howdah/cmd/howdah").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("cannot build howdah: %w\n%s", err, output)
	}
	return binary, nil
})

// Project is a directory of HCL whose default target is a unique root on the cluster.
type Project struct {
	*Cluster
	Dir string
	// Root is the target's root, as an absolute path on HDFS.
	Root string
	// Env is added to the binary's environment.
	Env []string
}

// NewProject writes files and a generated target.hcl, which files must not contain. Job names get the prefix
// Unique + "-". In the files, @HOME@ is replaced with Home, @NAMENODE@ with NameNode, @UNIQUE@ with Unique and
// @USER@ with User.
func NewProject(t testing.TB, files map[string]string) *Project {
	t.Helper()
	p := &Project{Cluster: Connect(t), Dir: t.TempDir()}
	p.Root = p.Path("apps")
	p.WriteTarget("")
	for name, content := range files {
		p.Write(name, content)
	}
	return p
}

// NewExample returns a project copied from an example, with the test's target instead of the example's.
func NewExample(t testing.TB, name string) *Project {
	t.Helper()
	p := NewProject(t, nil)
	example, err := fs.Sub(templates.Examples, name)
	RequireNoError(t, err)
	RequireNoError(t, os.CopyFS(p.Dir, example))
	RequireNoError(t, os.RemoveAll(filepath.Join(p.Dir, "targets.hcl")))
	return p
}

// WriteTarget rewrites target.hcl, with additional settings in the target block. Unless they set oozie_version or
// platform, oozie_version is the server's.
func (p *Project) WriteTarget(settings string) {
	p.t.Helper()
	if !strings.Contains(settings, "oozie_version") && !strings.Contains(settings, "platform") {
		settings += fmt.Sprintf("\n  oozie_version = %q", p.OozieVersion[:len("5.2")])
	}
	p.Write("target.hcl", fmt.Sprintf(`target "test" {
  default          = true
  root             = %q
  resource_manager = %q
  oozie_url        = %q
  name_prefix      = "@UNIQUE@-"
  %s
}
`, p.URI(p.Root), p.ResourceManager, p.OozieURL, settings))
}

// Write creates or replaces a file of the project, and substitutes the same placeholders as NewProject.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	fill := strings.NewReplacer("@HOME@", p.Home, "@NAMENODE@", p.NameNode, "@UNIQUE@", p.Unique, "@USER@", p.User)
	file := filepath.Join(p.Dir, name)
	RequireNoError(p.t, os.MkdirAll(filepath.Dir(file), 0o755))
	RequireNoError(p.t, os.WriteFile(file, []byte(fill.Replace(content)), 0o644))
}

// Read returns a file of the project.
func (p *Project) Read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.Dir, name))
	RequireNoError(p.t, err)
	return string(data)
}

// Edit replaces old, which the file name must contain.
func (p *Project) Edit(name, old, replacement string) {
	p.t.Helper()
	content := p.Read(name)
	AssertContains(p.t, content, old)
	p.Write(name, strings.ReplaceAll(content, old, replacement))
}

// Command prepares a run of the binary in the project's directory.
func (p *Project) Command(args ...string) *exec.Cmd {
	p.t.Helper()
	binary, err := buildBinary()
	RequireNoError(p.t, err)
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	p.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, binary, args...)
	command.Dir = p.Dir
	command.Env = append(append(os.Environ(), "HADOOP_USER_NAME="+p.User, "HADOOP_CONF_DIR=", "HOWDAH_TARGET="),
		p.Env...)
	return command
}

// Result is the output and exit status of a run of the binary.
type Result struct {
	Stdout, Stderr string
	Status         int
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\n--- stdout\n%s--- stderr\n%s", r.Status, r.Stdout, r.Stderr)
}

// RunCommand runs the binary and accepts any exit status.
func (p *Project) RunCommand(args ...string) Result {
	p.t.Helper()
	var stdout, stderr bytes.Buffer
	command := p.Command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		RequireNoError(p.t, err)
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (p *Project) requireExitStatus(status int, args []string) Result {
	p.t.Helper()
	result := p.RunCommand(args...)
	if result.Status != status {
		p.t.Fatalf("howdah %s: expected exit status %d, got %v", strings.Join(args, " "), status, result)
	}
	return result
}

// RequireSuccess runs the binary, which must succeed, and returns its standard output.
func (p *Project) RequireSuccess(args ...string) string {
	p.t.Helper()
	return p.requireExitStatus(0, args).Stdout
}

// RequireFailure runs the binary, which must exit with status 1.
func (p *Project) RequireFailure(args ...string) Result {
	p.t.Helper()
	return p.requireExitStatus(1, args)
}

// Apply runs apply --auto-approve.
func (p *Project) Apply(args ...string) string {
	p.t.Helper()
	return p.RequireSuccess(append([]string{"apply", "--auto-approve"}, args...)...)
}

func buildRunArguments(address string, params []string, flags ...string) []string {
	args := append([]string{"run", address}, flags...)
	for _, param := range params {
		args = append(args, "--param", param)
	}
	return args
}

// Start submits an application with params of the form name=value, and returns the job's id.
func (p *Project) Start(address string, params ...string) string {
	p.t.Helper()
	return strings.TrimSpace(p.RequireSuccess(buildRunArguments(address, params)...))
}

// Run is Start for a job that must then succeed.
func (p *Project) Run(address string, params ...string) string {
	p.t.Helper()
	return strings.TrimSpace(p.RequireSuccess(buildRunArguments(address, params, "--wait")...))
}

// AssertContains fails the test unless text contains all of parts.
func AssertContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("expected %q in:\n%s", part, text)
		}
	}
}

// AssertNotContains fails the test if text contains any of parts.
func AssertNotContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("unexpected %q in:\n%s", part, text)
		}
	}
}
