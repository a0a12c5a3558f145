//go:build cluster

package clustertest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/store"
)

// manyDesignsProject is a project of designs whose two scripts both change with var.version.
const manyDesignsProject = `project "fleet" {}
variable "version" { default = "0" }
variable "size" {
  type    = number
  default = 6
}
design "shell" "app" {
  for_each = toset([for n in range(var.size) : "a${n}"])
  script   = inline_file("run.sh", "echo ${each.key} version=${var.version}\n")
  files    = [inline_file("common.txt", "version=${var.version}\n")]
  args     = ["version=${var.version}"]
}
`

func formatVersionFlag[T any](v T) string { return fmt.Sprint("--var=version=", v) }

// openRoot opens a target's root for reading.
func openRoot(t *testing.T, target *release.Target) *deploy.Deployer {
	t.Helper()
	deployer, err := deploy.Open(target)
	RequireNoError(t, err)
	t.Cleanup(func() { _ = deployer.Close() })
	return deployer
}

func (p *Project) openDeployer(t *testing.T) *deploy.Deployer {
	return openRoot(t, &release.Target{Root: p.URI(p.Root), User: p.User})
}

var (
	fileElementPattern = regexp.MustCompile(`<file>([^<#]+)`)
	versionPattern     = regexp.MustCompile(`version=[\w-]+`)
)

// checkConsistency reads each workflow.xml as Oozie would. It must be complete, and reference only files that exist,
// match their digest and have the same version.
func checkConsistency(ctx context.Context, s store.Store, deployed []*release.Application) error {
	for _, application := range deployed {
		definition, err := store.ReadFile(ctx, s, application.Definition)
		if err != nil {
			return err
		}
		files := fileElementPattern.FindAllSubmatch(definition, -1)
		if len(files) != 2 || !bytes.HasSuffix(definition, []byte("</workflow-app>\n")) {
			return fmt.Errorf("%s is incomplete:\n%s", application.Definition, definition)
		}
		for _, file := range files {
			name := path.Join(application.Dir(), string(file[1]))
			content, err := store.ReadFile(ctx, s, name)
			if err != nil {
				return err
			}
			if !strings.HasPrefix(string(release.Sum(content)), path.Base(path.Dir(name))) ||
				!bytes.Equal(versionPattern.Find(content), versionPattern.Find(definition)) {
				return fmt.Errorf("%s references %s, which contains %q", application.Definition, name, content)
			}
		}
	}
	return nil
}

// watchConsistency runs checkConsistency repeatedly until stop is called.
func watchConsistency(t *testing.T, s store.Store) (stop func()) {
	t.Helper()
	manifest, err := deploy.ReadManifest(t.Context(), s)
	RequireNoError(t, err)
	done := make(chan struct{})
	var reader sync.WaitGroup
	reader.Go(func() {
		for rounds, last := 1, false; !last; rounds++ {
			select {
			case <-done:
				last = true
				t.Logf("a reader checked all %d applications %d times", len(manifest.Release.Applications), rounds)
			case <-time.After(50 * time.Millisecond):
			}
			// An interrupted read returns ErrTornRead, so it does not indicate an inconsistent file.
			if err := checkConsistency(context.Background(), s, manifest.Release.Applications); err != nil &&
				(last || !errors.Is(err, store.ErrTornRead)) {
				t.Error(err)
				return
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		reader.Wait()
	})
	t.Cleanup(stop)
	return stop
}

// backgroundRun is an asynchronous run of the binary.
type backgroundRun struct {
	*exec.Cmd
	output bytes.Buffer
	ended  chan struct{}
}

func (p *Project) startInBackground(args ...string) *backgroundRun {
	p.t.Helper()
	b := &backgroundRun{Cmd: p.Command(args...), ended: make(chan struct{})}
	b.Stdout, b.Stderr = &b.output, &b.output
	RequireNoError(p.t, b.Start())
	go func() {
		defer close(b.ended)
		_ = b.Wait()
	}()
	return b
}

func (b *backgroundRun) waitForResult() Result {
	<-b.ended
	return Result{Stdout: b.output.String(), Status: b.ProcessState.ExitCode()}
}

func (b *backgroundRun) isRunning() bool {
	select {
	case <-b.ended:
		return false
	default:
		return true
	}
}

// waitForPath waits until a file or directory of the root exists, and reports false if the run ends first.
func (b *backgroundRun) waitForPath(t *testing.T, s store.Store, name string) bool {
	t.Helper()
	for ; b.isRunning(); time.Sleep(2 * time.Millisecond) {
		if _, err := s.Stat(t.Context(), name); !errors.Is(err, fs.ErrNotExist) {
			RequireNoError(t, err)
			return true
		}
	}
	return false
}

// injectDuringApply starts an apply of a new version, and calls fault once the apply has created triggerPath and still
// has staged files. The process is stopped meanwhile, so it cannot finish first.
func (p *Project) injectDuringApply(
	t *testing.T, s store.Store, size, triggerPath string, fault func(*backgroundRun),
) *backgroundRun {
	t.Helper()
	hasStagedFiles := func() bool {
		staged, _ := s.List(t.Context(), store.StagingDir)
		return len(staged) > 8
	}
	for range 20 {
		apply := p.startInBackground("apply", "--auto-approve", size, formatVersionFlag(rand.Text()))
		if apply.waitForPath(t, s, triggerPath) {
			for apply.isRunning() && !hasStagedFiles() {
				time.Sleep(2 * time.Millisecond)
			}
			_ = apply.Process.Signal(syscall.SIGSTOP)
			intercepted := hasStagedFiles()
			if intercepted {
				fault(apply)
			}
			_ = apply.Process.Signal(syscall.SIGCONT)
			if intercepted {
				return apply
			}
		}
		apply.requireSuccess(t)
	}
	t.Fatalf("no apply was intercepted at %s", triggerPath)
	return nil
}

func (b *backgroundRun) requireSuccess(t *testing.T) {
	t.Helper()
	if result := b.waitForResult(); result.Status != 0 {
		t.Fatal(result)
	}
}

// describeTree describes every file of a root.
func describeTree(t *testing.T, s store.Store, dir string) (listing string) {
	t.Helper()
	entries, err := s.List(t.Context(), dir)
	RequireNoError(t, store.IgnoreMissing(err))
	for _, entry := range entries {
		if entry.Dir {
			listing += describeTree(t, s, path.Join(dir, entry.Name))
		} else {
			listing += fmt.Sprintln(dir, entry)
		}
	}
	return listing
}

// requireFailureWithoutChanges runs the binary, which must fail with message and leave the root unchanged.
func (p *Project) requireFailureWithoutChanges(t *testing.T, s store.Store, message string, args ...string) {
	t.Helper()
	before := describeTree(t, s, ".")
	AssertContains(t, p.RequireFailure(args...).Stderr, message)
	if after := describeTree(t, s, "."); after != before {
		t.Fatalf("the root was\n%s\nand is\n%s", before, after)
	}
}

// setRoot points the project at another cluster, without Oozie.
func (p *Project) setRoot(root, settings string) {
	p.Write("target.hcl", fmt.Sprintf("target \"test\" {\n  root = %q\n  resource_manager = \"localhost:8032\"\n  "+
		"%s\n}\n", root, settings))
	p.Env = append(p.Env, "OOZIE_URL=")
}
