package jobs

import (
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema"
)

func TestDoctorSuggestsPlatform(t *testing.T) {
	for _, test := range []struct{ declared, build, sharelibs, suggested string }{
		{"", "5.2.1", "oozie spark", ""},
		{"", "5.2.1", "oozie spark spark3", ""},
		{"", "5.2.1", "oozie spark3", "cloudera-7.1"},
		{"", "5.1.0.7.1.7.0-551", "oozie spark", ""},
		{"", "5.1.0.7.1.9.0-387", "oozie spark spark3", "cloudera-7.1"},
		{"cloudera-7.1", "5.1.0.7.3.1.0-197", "oozie spark3", "cloudera-7.3"},
		{"cloudera-7.3", "5.1.0.7.3.1.0-197", "oozie spark3", ""},
		{"cloudera-7.3", "5.2.1", "oozie spark spark3", ""},
		{"cloudera-7.1", "5.1.0.7.1.7.0-551", "oozie spark", "apache"},
		{"", "5.2.1-amzn-1", "oozie spark", "emr-7"},
		{"emr-7", "5.2.1", "oozie spark", ""},
	} {
		finding := comparePlatform(schema.LookupPlatform(test.declared), test.build, strings.Fields(test.sharelibs))
		_, suggested, _ := strings.Cut(finding.Detail, "set platform = ")
		if strings.Trim(suggested, `"`) != test.suggested || (finding.Status == Healthy) != (test.suggested == "") {
			t.Errorf("%+v: got %+v", test, finding)
		}
	}
}
