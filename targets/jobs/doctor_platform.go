package jobs

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
)

// clouderaBuildPattern matches Oozie's version followed by that of Cloudera Runtime 7, as in 5.1.0.7.1.9.0-387.
var clouderaBuildPattern = regexp.MustCompile(`^\d+\.\d+\.\d+\.7\.(\d+)\.`)

// detectPlatform returns the platform that a server's build version and sharelibs indicate.
func detectPlatform(build string, sharelibs []string) *schema.Platform {
	hasSpark3 := slices.Contains(sharelibs, schema.Spark3Action.Sharelib)
	switch match := clouderaBuildPattern.FindStringSubmatch(build); {
	case match != nil && match[1] != "1" && match[1] != "2":
		return schema.LookupPlatform(schema.Cloudera73)
	case hasSpark3 && (match != nil || !slices.Contains(sharelibs, "spark")):
		return schema.LookupPlatform(schema.Cloudera71)
	case strings.Contains(build, "amzn") && !slices.Contains(sharelibs, "sqoop"):
		return schema.LookupPlatform(schema.EMR7)
	default:
		return schema.LookupPlatform(schema.Apache)
	}
}

// checkPlatform returns no finding if the server does not list its sharelibs, which checkSharelibs reports.
func (s *Service) checkPlatform(ctx context.Context, build string) []Finding {
	sharelibs, err := s.Oozie.ListSharelibs(ctx)
	if err != nil {
		return nil
	}
	return []Finding{comparePlatform(schema.LookupPlatform(s.Target.Platform), build, sharelibs)}
}

func comparePlatform(declared *schema.Platform, build string, sharelibs []string) Finding {
	detected := detectPlatform(build, sharelibs)
	// A distribution may report Apache's version, so only a missing sharelib contradicts the declared platform.
	isPlausible := detected.Name == schema.Apache &&
		(!declared.HasSpark3 || slices.Contains(sharelibs, schema.Spark3Action.Sharelib))
	if declared == detected || isPlausible {
		return Finding{"platform", Healthy, declared.Name}
	}
	return Finding{"platform", Warning, fmt.Sprintf(
		"the target has %s, and the server's version (%s) and sharelib indicate %s; set platform = %[3]q",
		declared.Name, build, detected.Name)}
}
