package jobs

import (
	"errors"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/store"
)

const touchDesign = `design "fs" "touch" {
  touch { path = "/out/old" }
}
`

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// compileProject compiles source for a target whose root is hdfs://nn/apps.
func compileProject(t *testing.T, source string) *compiler.Result {
	t.Helper()
	result := compiler.Compile(t.Context(), compiler.Input{Dir: t.TempDir(), User: "etl", Sources: map[string][]byte{
		"main.hcl": []byte(source),
		"target.hcl": []byte(`project "test" {}
target "test" {
  root             = "hdfs://nn/apps"
  resource_manager = "rm:8032"
}`),
	}})
	requireNoError(t, errors.Join(result.Diagnostics.Errs()...))
	return result
}

// applyProject deploys the files of a compiled project to root. It starts no jobs.
func applyProject(t *testing.T, root store.Store, project *compiler.Result) error {
	t.Helper()
	deployer := &deploy.Deployer{Target: project.Target, Store: root, Now: time.Now, Author: "ci@runner"}
	plan, err := deployer.Plan(t.Context(), project.Release, deploy.Scope{})
	requireNoError(t, err)
	_, err = deployer.Apply(t.Context(), plan, cluster.AllowRunning)
	return err
}

// deployProject applies source, and has service read the new release as a command would.
func deployProject(t *testing.T, service *Service, source string) {
	t.Helper()
	project := compileProject(t, source)
	requireNoError(t, applyProject(t, service.Store, project))
	manifest, err := deploy.ReadManifest(t.Context(), service.Store)
	requireNoError(t, err)
	service.Source, service.Deployed, service.owners = project.Release, manifest.Release, ownerCache{}
	service.Root = deploy.Snapshot{Target: service.Target, Store: service.Store, Manifest: manifest}
}

func prepareSubmission(t *testing.T, service *Service, address string) *Submission {
	t.Helper()
	submission, err := service.PrepareSubmission(t.Context(), address)
	requireNoError(t, err)
	return submission
}
