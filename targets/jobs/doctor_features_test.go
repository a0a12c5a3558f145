package jobs

import (
	"maps"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
)

func TestDoctorChecksTheFeaturesThatAProjectUses(t *testing.T) {
	source := &release.Release{}
	for address, document := range map[release.Address]string{
		"workflow.w": `<workflow-app xmlns="uri:oozie:workflow:1.0" xmlns:sla="uri:oozie:sla:0.2" name="w">
			<credentials><credential name="c" type="hive2"/></credentials><start to="a"/>
			<action name="a"><map-reduce/><ok to="b"/><error to="b"/><sla:info/></action>
			<action name="b"><spark3 xmlns="uri:oozie:spark3-action:1.0"/><ok to="e"/><error to="e"/></action>
			<end name="e"/></workflow-app>`,
		"coordinator.c": `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c"><datasets><dataset name="d">
			<uri-template>${store}/db/table/day=${DAY}</uri-template></dataset></datasets></coordinator-app>`,
	} {
		source.Applications = append(source.Applications, &release.Application{
			Address: address, Definition: "x.xml", Properties: map[string]string{"store": "hcat://metastore:9083"},
			Files: []release.File{{Path: "x.xml", Content: release.Bytes(document)}},
		})
	}
	server := serverSettings{
		"oozie.service.ActionService.executor.classes": "a.MapReduceActionExecutor, a.SparkActionExecutor",
		"oozie.credentials.credentialclasses":          "hcat=a.HCatCredentials",
	}
	assertFindings := func(status CheckStatus, expected ...string) {
		t.Helper()
		findings := checkFeatures(source, server)
		if len(findings) != len(expected) {
			t.Fatalf("got %+v", findings)
		}
		for i, finding := range findings {
			if finding.Status != status || !strings.Contains(finding.Detail, expected[i]) {
				t.Errorf("got %+v, expected %s with %q", finding, status, expected[i])
			}
		}
	}
	assertFindings(Fault, "lacks spark3, which workflow.w needs;", "lacks hive2,", "which coordinator.c needs",
		"lacks HCatAccessorService, which coordinator.c needs; PartitionDependencyManagerService,", "lacks SLAService")
	maps.Copy(server, serverSettings{
		"oozie.service.ActionService.executor.ext.classes": "a.Spark3ActionExecutor",
		"oozie.credentials.credentialclasses":              "hcat=a.HCatCredentials,\n hive2=a.Hive2Credentials",
		"oozie.service.URIHandlerService.uri.handlers":     "a.FSURIHandler,a.HCatURIHandler",
		"oozie.services.ext": "a.EventHandlerService,a.SLAService," +
			"a.PartitionDependencyManagerService,a.HCatAccessorService",
	})
	assertFindings(Healthy, "map-reduce, spark3", "hive2", "HCatURIHandler", "HCatAccessorService", "SLAService")
	if findings := checkFeatures(&release.Release{}, serverSettings{}); len(findings) > 0 {
		t.Errorf("a project that uses no feature has the findings %+v", findings)
	}
}

func TestDoctorChecksSLAContactsAndHCatalogExpressions(t *testing.T) {
	source := &release.Release{Applications: []*release.Application{{
		Address: "workflow.w", Definition: "x.xml", Files: []release.File{{Path: "x.xml", Content: release.Bytes(
			`<workflow-app xmlns="uri:oozie:workflow:1.0" xmlns:sla="uri:oozie:sla:0.2" name="w"><start to="d"/>
			<decision name="d"><switch><case to="e">${hcat:exists(partition)}</case><default to="e"/></switch></decision>
			<end name="e"/><sla:info><sla:alert-contact>oncall@example.org</sla:alert-contact></sla:info></workflow-app>`,
		)}},
	}}}
	actual := map[string]CheckStatus{}
	for _, finding := range checkFeatures(source, serverSettings{"oozie.services.ext": "a.SLAService"}) {
		actual[finding.Subject] = finding.Status
	}
	expected := map[string]CheckStatus{"URI handlers": Fault, "HCatalog": Fault, "SLA": Healthy, "SLA alerts": Warning}
	if !maps.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}
