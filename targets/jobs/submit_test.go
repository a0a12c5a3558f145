package jobs

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

const callerProject = touchDesign + `
design "fs" "unrelated" {
  touch { path = "/out/unrelated" }
}
design "fs" "child" {
  lib_layout = "classic"
  touch { path = "/out/child-old" }
}
workflow "parent" {
  step "workflow" "call" { use = design.child }
}
`

func TestInterruptedApplyRejectsTheApplicationsThatItChanges(t *testing.T) {
	service := newTestService(t, nil)
	deployProject(t, service, callerProject)
	updated := strings.ReplaceAll(callerProject, "old", "new")
	failsAtCommit := storetest.Intercept(service.Store, func(call storetest.Call, proceed func() error) error {
		if call == (storetest.Call{Method: "Rename", Name: ".howdah/head.json"}) {
			return errors.New("injected")
		}
		return proceed()
	})
	if err := applyProject(t, failsAtCommit, compileProject(t, updated)); err == nil {
		t.Fatal("the apply was not interrupted")
	}
	for _, address := range []string{"touch", "child", "parent"} {
		_, err := service.PrepareSubmission(t.Context(), address)
		if err == nil || !strings.Contains(err.Error(), "apply by ci@runner was interrupted") {
			t.Errorf("%s: got %v", address, err)
		}
	}
	prepareSubmission(t, service, "unrelated")

	deployProject(t, service, updated)
	if difference := prepareSubmission(t, service, "touch").Difference; difference != "" {
		t.Errorf("after the apply has finished, the difference is %q", difference)
	}
}

func TestApplyBetweenPrepareAndStartKillsTheSubmittedJob(t *testing.T) {
	for address, expected := range map[string]string{"touch": "kill", "parent": "kill", "unrelated": "start"} {
		var actions []string
		service := newTestService(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut {
				actions = append(actions, r.URL.Query().Get("action"))
			}
			fmt.Fprint(w, `{"id":"1-x-W"}`)
		})
		deployProject(t, service, callerProject)
		submission := prepareSubmission(t, service, address)
		requireNoError(t, applyProject(t, service.Store,
			compileProject(t, strings.ReplaceAll(callerProject, "old", "new"))))
		_, err := submission.Start(t.Context())
		isRejected := err != nil && strings.Contains(err.Error(), "release 2 changed")
		if !slices.Equal(actions, []string{expected}) || isRejected != (expected == "kill") {
			t.Errorf("%s: sent %v and got %v, expected %s", address, actions, err, expected)
		}
	}
}
