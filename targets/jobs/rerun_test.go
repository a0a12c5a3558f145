package jobs

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// rerunServer serves one killed workflow job, 1-x-W, and its parent, and records the properties of a rerun.
type rerunServer struct {
	conf               map[string]string
	parentID, document string
	request            map[string]string
}

func (s *rerunServer) serveRequest(w http.ResponseWriter, r *http.Request) {
	encodeConf := func(conf map[string]string) string {
		encoded, _ := jobconf.EncodeXML(conf)
		return string(encoded)
	}
	var response map[string]any
	switch id := path.Base(r.URL.Path); {
	case r.Method == http.MethodPut:
		body, _ := io.ReadAll(r.Body)
		entries, _ := jobconf.DecodeXML(body, nil)
		s.request = entries.ToMap()
	case r.URL.Query().Get("show") == "definition":
		fmt.Fprint(w, s.document)
		return
	case id == "1-x-W":
		response = map[string]any{
			"id": id, "appName": "w", "status": "KILLED", "user": "etl", "conf": encodeConf(s.conf),
			"appPath": s.conf[release.KindWorkflow.PathProperty()], "parentId": s.parentID, "run": len(s.request),
		}
	case id == "2-x-W":
		response = map[string]any{"id": id, "actions": []map[string]string{{
			"externalId": "1-x-W",
			"conf": "<sub-workflow><configuration><property><name>a</name><value>1</value></property>" +
				"</configuration></sub-workflow>",
		}}}
	case id == "3-x-C":
		response = map[string]any{
			"coordJobId": id, "coordJobPath": "hdfs://nn/apps/.howdah/ledger.d/c.xml",
			"conf": encodeConf(map[string]string{jobconf.ApplicationPathProperty: "hdfs://nn/apps/coordinators/c"}),
		}
	default:
		response = map[string]any{"id": id, "externalId": "1-x-W", "nominalTime": "Tue, 01 Jan 2030 00:00:00 GMT"}
	}
	_ = json.NewEncoder(w).Encode(response)
}

func formatRerunWorkflow(params string) string {
	return "workflow \"w\" {\n" + params + "\nstep \"fs\" \"s\" {\ntouch { path = \"/out/x\" }\n}\n}\n"
}

func TestRerunSendsTheDeployedDefaultsAndParams(t *testing.T) {
	const (
		defaults    = "param \"a\" { default = \"2\" }\nparam \"b\" { default = \"2\" }"
		oldDocument = `<workflow-app name="w"><parameters><property><name>a</name><value>1</value></property>` +
			`<property><name>b</name><value>1</value></property></parameters></workflow-app>`
		coordinator = `coordinator "c" {
  workflow = workflow.w
  every    = "1d"
  start    = "2030-01-01"
  params   = { a = %s }
}`
	)
	pathKey, ownPath := release.KindWorkflow.PathProperty(), "hdfs://nn/apps/workflows/w"
	for name, test := range map[string]struct {
		source, parentID string
		conf, expected   map[string]string
		expectedError    string
	}{
		"a provided value that equals the old default is kept": {
			source: formatRerunWorkflow(defaults), conf: map[string]string{providedProperty: `["a"]`},
			expected: map[string]string{"a": "", "b": "2", providedProperty: `["a"]`},
		},
		"without a record, a value that differs from the old default is kept": {
			source: formatRerunWorkflow(defaults), conf: map[string]string{"b": "set"},
			expected: map[string]string{"a": "2", "b": "", providedProperty: `["b"]`},
		},
		"a sub-workflow keeps its arguments and ignores an inherited record": {
			source: formatRerunWorkflow(defaults), parentID: "2-x-W",
			conf:     map[string]string{providedProperty: `["b"]`, pathKey: "hdfs://nn/apps/lib/removed"},
			expected: map[string]string{"a": "", "b": "2"},
		},
		"a coordinator's run is evaluated again": {
			source:   formatRerunWorkflow(defaults) + fmt.Sprintf(coordinator, `nominal_time("yyyy-MM")`),
			parentID: "3-x-C@1",
			conf:     map[string]string{"b": "passed by the old coordinator", pathKey: "hdfs://nn/apps/lib/removed"},
			expected: map[string]string{"a": "2030-01", "b": "2"},
		},
		"a value that only Oozie can evaluate is kept": {
			source: formatRerunWorkflow(defaults) + fmt.Sprintf(coordinator, `coord::actualTime()`), parentID: "3-x-C@1",
			conf:     map[string]string{"a": "2030-01-01T00:05Z"},
			expected: map[string]string{"a": "", "b": "2", providedProperty + ".1-x-W": "[]"},
		},
		"an old default does not replace a value that only Oozie can evaluate": {
			source:   formatRerunWorkflow(defaults) + fmt.Sprintf(coordinator, `coord::actualTime()`),
			parentID: "3-x-C@1", expectedError: "pass --param a=VALUE",
		},
		"Oozie's choice of nodes is reset if the job has it": {
			source: formatRerunWorkflow(defaults), conf: map[string]string{oozie.RerunFailedNodesProperty: "true"},
			expected: map[string]string{oozie.RerunFailedNodesProperty: "false"},
		},
		"Oozie's choice of nodes is otherwise not sent, because Oozie 4 rejects it": {
			source: formatRerunWorkflow(defaults), expected: map[string]string{oozie.RerunFailedNodesProperty: ""},
		},
		"a removed default": {
			source: formatRerunWorkflow(`param "a" {}`), expectedError: "pass --param a=VALUE",
		},
		"a default that became empty": {
			source: formatRerunWorkflow(`param "a" { default = "" }`), expectedError: "`howdah run workflow.w`",
		},
		"a run-time default in a coordinator's run": {
			source: formatRerunWorkflow("param \"a\" {}\nparam \"b\" { default = wf::id() }") +
				fmt.Sprintf(coordinator, `"x"`),
			parentID: "3-x-C@1", expectedError: "`howdah job rerun 3-x-C --at 2030-01-01T00:00Z`",
		},
		"a removed coordinator": {
			source: formatRerunWorkflow(defaults), parentID: "3-x-C@1", expectedError: "no longer deployed",
		},
		"a removed workflow": {
			source: touchDesign, conf: map[string]string{pathKey: "hdfs://nn/apps/lib/removed"},
			expectedError: "belongs to no deployed application",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := &rerunServer{
				conf:     map[string]string{"a": "1", "b": "1", pathKey: ownPath},
				parentID: test.parentID, document: oldDocument,
			}
			maps.Copy(server.conf, test.conf)
			service := newTestService(t, server.serveRequest)
			deployProject(t, service, test.source)
			rerun, err := service.PrepareRerun(t.Context(), "1-x-W", false)
			if err == nil {
				err = rerun.Start(t.Context())
			}
			if test.expectedError != "" {
				if err == nil || !strings.Contains(err.Error(), test.expectedError) || server.request != nil {
					t.Fatalf("got %v and sent %v, expected an error with %q", err, server.request, test.expectedError)
				}
				return
			}
			requireNoError(t, err)
			if actual := jobconf.SubstituteAll(server.request)[pathKey]; actual != ownPath {
				t.Errorf("sent the path %q, expected %q", actual, ownPath)
			}
			for key, expected := range test.expected {
				if actual := server.request[key]; actual != expected {
					t.Errorf("sent %s = %q, expected %q", key, actual, expected)
				}
			}
		})
	}
}

func TestRerunRejectsAPropertyOfOozieThatTheReleaseNoLongerSets(t *testing.T) {
	const key = "oozie.action.sharelib.for.java"
	const coordinator = "coordinator \"c\" {\nworkflow = workflow.w\nevery = \"1d\"\nstart = \"2030-01-01\"\n}\n"
	for _, parentID := range []string{"", "3-x-C@1"} {
		server := &rerunServer{
			conf:     map[string]string{key: "hive", release.KindWorkflow.PathProperty(): "hdfs://nn/apps/workflows/w"},
			document: `<workflow-app name="w"/>`, parentID: parentID,
		}
		service := newTestService(t, server.serveRequest)
		deployProject(t, service, coordinator+formatRerunWorkflow(fmt.Sprintf(`oozie_properties = { %q = "hive" }`, key)))
		_, err := service.PrepareRerun(t.Context(), "1-x-W", false)
		requireNoError(t, err)
		deployProject(t, service, coordinator+formatRerunWorkflow(""))
		if _, err = service.PrepareRerun(t.Context(), "1-x-W", false); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("parent %q: got %v, expected an error that names %s", parentID, err, key)
		}
	}
}
