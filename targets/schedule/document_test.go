package schedule

import (
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/release"
)

// verbatimCoordinator has spellings that only an imported definition has.
const verbatimCoordinator = `<?xml version="1.0" encoding="UTF-8"?>
<coordinator-app xmlns="uri:oozie:coordinator:0.4" xmlns:sla="uri:oozie:sla:0.2" name="${name}" frequency="${f}" ` +
	`start="${start}" end="${end}" timezone="${zone}">
  <parameters/>
  <controls>
    <timeout>${t}</timeout>
    <execution>LAST_ONLY</execution>
  </controls>
  <input-events>
    <data-in name="in" dataset="">
      <instance>${coord:latest(0)}</instance>
    </data-in>
  </input-events>
  <action>
    <workflow>
      <app-path><![CDATA[${a < b && c}/<controls></controls>]]></app-path>
    </workflow>
    <sla:info>
      <sla:nominal-time>${coord:nominalTime()}</sla:nominal-time>
    </sla:info>
  </action>
</coordinator-app>
`

func TestSubmittedCopyChangesOnlyItsOwnSettings(t *testing.T) {
	f := newFixture(t)
	f.writeFile("c/coordinator.xml", []byte(verbatimCoordinator))
	d := &jobDefinition{
		Coordinator: &release.Coordinator{Definition: "c/coordinator.xml", Digest: release.Sum([]byte(verbatimCoordinator))},
	}
	f.requireNoError(f.reconciler.readDefinition(t.Context(), d, nil))
	times := &calendar.Schedule{Frequency: calendar.Frequency{Cron: "0 * * * *"}, Start: atHour(0), End: atHour(2)}
	assertCopy := func(expected string) {
		t.Helper()
		_, err := f.reconciler.uploadDefinition(t.Context(), d, "token", `a&"$`, times)
		f.requireNoError(err)
		if actual := string(f.readFile(documentPath("token"))); actual != expected {
			t.Errorf("the copy is\n%s\nexpected\n%s", actual, expected)
		}
	}
	expected := strings.NewReplacer("${name}", "a&amp;&quot;${'$'}", "${f}", "0 * * * *", "${zone}", "UTC",
		"${start}", "2027-03-10T00:00Z", "${end}", "2027-03-10T02:00Z").Replace(verbatimCoordinator)
	assertCopy(expected)

	d = d.adaptTo(&job{Schedule: times, Backfill: &backfillSettings{Concurrency: 3}})
	slaStart, slaEnd := strings.Index(expected, "    <sla:info>"), strings.Index(expected, "  </action>")
	assertCopy(strings.Replace(expected[:slaStart]+expected[slaEnd:], "<execution>LAST_ONLY</execution>",
		"<concurrency>3</concurrency>\n    <execution>FIFO</execution>\n    <throttle>2</throttle>", 1))
	if !callsLatest(d.root) || callsLatest(d.root.Child("action")) {
		t.Error("expected a call of coord:latest in the input events only")
	}
}
