//go:build cluster

package clustertest

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/faultcluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// hiveCluster is a KDC, Hive's two servers, and an Oozie server with the services for HCatalog, credentials and SLAs.
type hiveCluster struct {
	// settings are the name=value lines of `cluster.sh hive`.
	settings  map[string]string
	principal string
}

func startHiveCluster(t *testing.T) *hiveCluster {
	cluster := Connect(t)
	if !strings.HasPrefix(cluster.OozieVersion, "5.2.") {
		t.Skip("the server for Hive is Oozie 5.2, whichever version is selected")
	}
	kdc, service := faultcluster.Start(t).KDC(), cluster.User+"/localhost"
	c := &hiveCluster{settings: map[string]string{}, principal: service + "@" + faultcluster.Realm}
	t.Cleanup(func() { runClusterScript(t, "stop", "oozie-hive", "hive") })
	for line := range strings.Lines(runClusterScript(t, "hive", c.principal, kdc.Keytab(service), kdc.Conf)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		c.settings[name] = value
	}
	return c
}

// newProject returns a project with the credential hive, whose target is the Oozie server for Hive. In source,
// @METASTORE@, @JDBC_URL@ and @PRINCIPAL@ are replaced.
func (c *hiveCluster) newProject(t *testing.T, source string) *Project {
	p := NewProject(t, map[string]string{"main.hcl": strings.NewReplacer(
		"@METASTORE@", c.settings["metastore"], "@JDBC_URL@", c.settings["jdbc_url"], "@PRINCIPAL@", c.principal,
	).Replace(source + `
credential "hive2" "hive" {
  properties = { "hive2.jdbc.url" = "@JDBC_URL@", "hive2.server.principal" = "@PRINCIPAL@" }
}`)})
	p.OozieURL = c.settings["oozie_url"]
	var err error
	p.Oozie, err = oozie.New(p.OozieURL, p.User, http.DefaultClient)
	RequireNoError(t, err)
	p.WriteTarget("")
	return p
}

// executeDesign runs its param in HiveServer2.
const executeDesign = `
design "hive2" "execute" {
  param "statements" {}
  jdbc_url    = "@JDBC_URL@"
  query       = param.statements
  credentials = [credential.hive]
}
`

func TestHiveAndSLAServices(t *testing.T) {
	t.Parallel()
	c := startHiveCluster(t)
	for name, test := range map[string]func(*testing.T){
		"credentials": c.testCredentials, "hcat dataset": c.testHCatalogDataset, "sla": c.testSLAAlerts,
		"doctor": c.testDoctor,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (c *hiveCluster) testCredentials(t *testing.T) {
	p := c.newProject(t, `
workflow "create" {
  credential "hcat" "metastore" {
    properties = { "hcat.metastore.uri" = "thrift://@METASTORE@", "hcat.metastore.principal" = "@PRINCIPAL@" }
  }
  step "hive2" "table" {
    jdbc_url    = "@JDBC_URL@"
    query       = <<-SQL
      CREATE TABLE @UNIQUE@ (line STRING) PARTITIONED BY (part STRING) LOCATION '@HOME@/tables/lines';
      ALTER TABLE @UNIQUE@ ADD PARTITION (part = 'stale');
    SQL
    credentials = [credential.hive]
  }
  step "hive" "partition" {
    query       = "ALTER TABLE @UNIQUE@ ADD PARTITION (part = 'first');"
    credentials = [credential.metastore]
    sharelib    = ["hive", "hcatalog"]
    prepare { delete = ["hcat://@METASTORE@/default/@UNIQUE@/part=stale"] }
    properties = {
      "hive.metastore.uris"               = "thrift://@METASTORE@"
      "hive.metastore.sasl.enabled"       = "true"
      "hive.metastore.kerberos.principal" = "@PRINCIPAL@"
    }
  }
}

design "hive2" "no_credential" {
  jdbc_url = "@JDBC_URL@"
  query    = "CREATE TABLE @UNIQUE@_denied (line STRING) LOCATION '@HOME@/tables/denied';"
}`)
	p.Apply()
	RequireNoError(t, p.HDFS.Mkdir(p.Path("tables"), os.ModePerm))

	// alice has no principal, so only a delegation token can identify her to Hive.
	p.Env = []string{"HADOOP_USER_NAME=alice"}
	p.Run("create")
	assertEqual(t, "the partitions", strings.Join(p.ListHDFSDir("tables/lines"), " "), "part=first")
	for _, directory := range []string{"tables/lines", "tables/lines/part=first"} {
		info, err := p.HDFS.Stat(p.Path(directory))
		RequireNoError(t, err)
		assertEqual(t, "the owner of "+directory, info.(*hdfs.FileInfo).Owner(), "alice")
	}

	AssertContains(t, p.RequireFailure("run", "no_credential", "--wait").Stderr, "Unsupported mechanism type PLAIN")
	assertEqual(t, "the tables", strings.Join(p.ListHDFSDir("tables"), " "), "lines")
}

func (c *hiveCluster) testHCatalogDataset(t *testing.T) {
	start := hoursAgo(0)
	hour := func(offset int) string { return start.Add(time.Duration(offset) * time.Hour).Format("2006010215") }
	expressions := map[string]string{
		"uris": "input.window", "database_in": "coord::databaseIn(input.window)", "table_in": "coord::tableIn(input.window)",
		"filter":  `coord::dataInPartitionFilter(input.window, "hive")`,
		"minimum": `coord::dataInPartitionMin(input.window, "hour")`, "maximum": `coord::dataInPartitionMax(input.window, "hour")`,
		"partitions_in":     `coord::dataInPartitions(input.newest, "hive-export")`,
		"latest_maximum":    `coord::dataInPartitionMax(input.recent, "hour")`,
		"replicated_filter": `coord::dataInPartitionFilter(input.replicated, "pig")`,
		"database_out":      "coord::databaseOut(output.totals)", "table_out": "coord::tableOut(output.totals)",
		"partitions_out": "coord::dataOutPartitions(output.totals)",
		"hour_out":       `coord::dataOutPartitionValue(output.totals, "hour")`,
	}
	var params strings.Builder
	for name, expression := range expressions {
		fmt.Fprintf(&params, "    %s = %s\n", name, expression)
	}
	p := c.newProject(t, executeDesign+formatReceiverDesign(slices.Collect(maps.Keys(expressions))...)+fmt.Sprintf(`
dataset "table" {
  for_each       = toset(["events", "totals"])
  uri            = "hcat://@METASTORE@/@UNIQUE@/${each.key}/hour=${instance.year}${instance.month}${instance.day}${instance.hour}"
  every          = "1h"
  first_instance = %q
}

dataset "replicated" {
  uri            = "hcat://@METASTORE@,hcat://@METASTORE@/@UNIQUE@/events/hour=${instance.year}${instance.month}${instance.day}${instance.hour}"
  every          = "1h"
  first_instance = %[1]q
}

coordinator "c" {
  workflow = design.receive
  every    = "1h"
  start    = %q
  catch_up = true

  input "window" {
    dataset = dataset.table["events"]
    from    = coord::current(-1)
    to      = coord::current(0)
  }
  input "newest" {
    dataset = dataset.table["events"]
    at      = coord::latest(0)
  }
  input "recent" {
    dataset = dataset.table["events"]
    from    = coord::latest(-1)
    to      = coord::latest(0)
  }
  input "replicated" { dataset = dataset.replicated }
  output "totals" { dataset = dataset.table["totals"] }
  params = {
%s  }
  paused = true
}

design "fs" "probe" {
  param "hour" {}
  mkdir { path = "@HOME@/exists/${param.hour}-${hcat::exists("hcat://@METASTORE@/@UNIQUE@/events/hour=${param.hour}")}" }
}
`, start.Add(-3*time.Hour).Format(oozieTimeLayout), start.Format(oozieTimeLayout), &params))
	uri := func(offset int) string {
		return fmt.Sprintf("hcat://%s/%s/events/hour=%s", c.settings["metastore"], p.Unique, hour(offset))
	}
	addPartition := func(offset int) string {
		return fmt.Sprintf("USE %s; ALTER TABLE events ADD PARTITION (hour = '%s');", p.Unique, hour(offset))
	}
	p.Apply()
	p.Run("execute", fmt.Sprintf("statements=CREATE DATABASE %[1]s LOCATION '%[2]s';\n"+
		"CREATE TABLE %[1]s.events (line STRING) PARTITIONED BY (hour STRING);\n%[3]s",
		p.Unique, p.URI("database"), addPartition(-1)))
	p.Edit("main.hcl", "paused = true", "")
	p.applyAndConverge("start coordinator.c")
	p.waitForMissingInput("c", "window", uri(0))
	p.Run("probe", "hour="+hour(-1))
	p.Run("probe", "hour="+hour(0))
	assertEqual(t, "the results of hcat::exists", strings.Join(p.ListHDFSDir("exists"), " "),
		hour(-1)+"-true "+hour(0)+"-false")

	p.Run("execute", "statements="+addPartition(0))
	p.assertFirstRunParams("c", map[string]string{
		"uris": uri(0) + "," + uri(-1), "database_in": p.Unique, "table_in": "events",
		"filter": fmt.Sprintf("(hour='%s') OR (hour='%s')", hour(0), hour(-1)), "minimum": hour(-1), "maximum": hour(0),
		"partitions_in": fmt.Sprintf("hour='%s'", hour(0)), "latest_maximum": hour(0),
		"database_out": p.Unique, "table_out": "totals", "partitions_out": fmt.Sprintf("'hour=%s'", hour(0)),
		"hour_out": hour(0), "replicated_filter": fmt.Sprintf("(hour=='%s')", hour(0)),
	})
}

func (c *hiveCluster) testSLAAlerts(t *testing.T) {
	start := hoursAgo(0)
	const message = `Late <again> & "unpaid": $5`
	formatSLA := func(name, settings string) string {
		return fmt.Sprintf(`sla {
    contacts = ["%[1]s-@UNIQUE@@example.org", "all-@UNIQUE@@example.org"]
    message  = %[2]q
    %[3]s
  }`, name, message, strings.ReplaceAll(settings, "; ", "\n"))
	}
	p := c.newProject(t, runMarkerDesign+formatGatedCoordinator("c", start, formatSLA("coordinator",
		`should_start = "5m"; should_end = "2h"; alert_on = ["start_miss", "end_miss"]; upstream_apps = ["a", "b"]`,
	))+fmt.Sprintf(`
workflow "late" {
  param "time" {}
  %s
  step "fs" "mark" {
    mkdir { path = "@HOME@/ran" }
    %s
  }
}`, formatSLA("workflow", `nominal_time = param.time; should_end = "10m"`),
		formatSLA("step", `nominal_time = param.time; should_end = "15m"; alert_on = "end_miss"`)))
	p.applyAndConverge("start coordinator.c")
	workflowID := p.Run("late", "time="+start.Format(oozieTimeLayout))

	formatDeadline := func(offset time.Duration) string { return start.Add(offset).Format("Mon Jan 02 15:04:05 MST 2006") }
	for name, expected := range map[string][]string{
		"coordinator": {"SLA START_MISS", "JobID=" + p.getOnlyCoordinatorJob("c").ID + "@1)", "Upstream Apps - a,b",
			"Expected Start Time - " + formatDeadline(5*time.Minute), "Expected End Time - " + formatDeadline(2*time.Hour)},
		"workflow": {"SLA END_MISS", "JobID=" + workflowID + ")", "Expected End Time - " + formatDeadline(10*time.Minute)},
		"step":     {"SLA END_MISS", "JobID=" + workflowID + "@mark)", "Expected End Time - " + formatDeadline(15*time.Minute)},
	} {
		p.WaitUntil("the alert of the "+name, func() bool { return len(p.ListMails(p.Mailbox(name))) > 0 })
		alert := p.ListMails(p.Mailbox(name))[0]
		AssertContains(t, alert.Subject+"\n"+alert.Body, append(expected, "Notification Message - "+message+"\n")...)
	}
	p.WaitUntil("the second contact's alerts", func() bool { return len(p.ListMails(p.Mailbox("all"))) >= 3 })
	for _, alert := range p.ListMails(p.Mailbox("coordinator")) {
		AssertNotContains(t, alert.Subject, "END_MISS")
	}
}

func (c *hiveCluster) testDoctor(t *testing.T) {
	p := c.newProject(t, executeDesign+`
coordinator "c" {
  workflow = design.execute
  every    = "1d"
  start    = "2090-01-01"
  dataset "events" {
    uri            = "hcat://@METASTORE@/shop/events/day=${instance.day}"
    every          = "1d"
    first_instance = "2090-01-01"
  }
  input "events" { dataset = dataset.events }
  params = { statements = "SHOW TABLES;" }
  sla {
    should_end = "1h"
    contacts   = "oncall@example.org"
  }
}`)
	report := p.RequireSuccess("doctor")
	AssertContains(t, report, "hive2", "HCatURIHandler", "SLAService")
	AssertNotContains(t, report, "lacks")

	p.OozieURL = os.Getenv("OOZIE_URL")
	p.WriteTarget("")
	report = p.RequireFailure("doctor").Stdout
	AssertContains(t, report, "lacks hive2", "HCatURIHandler, which coordinator.c", "SLAService, which coordinator.c")
}
