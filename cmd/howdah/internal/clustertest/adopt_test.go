//go:build cluster

package clustertest

import (
	"fmt"
	"testing"
)

// An imported coordinator was started with overrides, and its concurrency was changed since.
func TestAdoptionKeepsOverrides(t *testing.T) {
	t.Parallel()
	p := NewProject(t, nil)
	p.WriteHDFSFile("apps/load/workflow.xml", `<workflow-app xmlns="uri:oozie:workflow:0.5" name="load"><start to="a"/>
<action name="a"><fs><mkdir path="${home}/out/${table}"/></fs><ok to="end"/><error to="fail"/></action>
<kill name="fail"><message>failed</message></kill><end name="end"/></workflow-app>`)
	p.WriteHDFSFile("apps/load/coordinator.xml", `<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="${who}"
frequency="${coord:days(1)}" start="2090-01-01T00:00Z" end="2091-01-01T00:00Z" timezone="UTC">
<action><workflow><app-path>${home}/apps/load</app-path></workflow></action></coordinator-app>`)
	p.WriteHDFSFile("apps/load/job.properties", fmt.Sprintf(
		"home=%s\nwho=%s\ntable=orders\noozie.coord.application.path=${home}/apps/load\n", p.URI(p.Home), p.Unique))
	id, err := p.Oozie.Submit(t.Context(), map[string]string{
		"home": p.URI(p.Home), "who": p.Unique, "oozie.coord.application.path": "${home}/apps/load",
		"table": "orders_v2", "password": "Zq7live",
	})
	RequireNoError(t, err)
	RequireNoError(t, p.Oozie.Change(t.Context(), id, "concurrency=3"))
	p.importOwnRoot()
	p.Write("adopt.hcl", fmt.Sprintf("adopt {\n  to = coordinator.load\n  id = %q\n}\n", id))

	rejection := p.RequireFailure("plan").Stderr
	AssertContains(t, rejection, `property table is "orders_v2" in the job, and "orders" in the source`,
		`value = "orders_v2"`, "concurrency = 3", `param "password" {`, "sensitive = true")
	AssertNotContains(t, rejection, "Zq7live")

	p.Edit("load.coordinator.hcl", `"orders"`, `"orders_v2"`)
	p.Edit("load.coordinator.hcl", "autostart = false", "concurrency = 3\nparam \"password\" { sensitive = true }")
	p.applyAndConverge("adopts the job")
	if job := p.getCoordinator(id); job.Conf["table"] != "orders_v2" || job.Conf["password"] != "Zq7live" ||
		job.Concurrency != 3 {
		t.Errorf("after the adoption, the job has the concurrency %d and the properties %v", job.Concurrency, job.Conf)
	}
	p.Edit("load.coordinator.hcl", `"orders_v2"`, `"orders_v3"`)
	p.applyAndConverge("orders_v3")
	if table := p.getCoordinator(id).Conf["table"]; table != "orders_v3" {
		t.Errorf("after a change, table is %q, expected orders_v3", table)
	}
}
