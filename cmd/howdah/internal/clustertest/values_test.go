//go:build cluster

package clustertest

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

func TestRunTimeNumbersArePrintedAsHCLPrintsThem(t *testing.T) {
	t.Parallel()
	expressions := [][2]string{
		{"param.rows * param.ratio", "30000000"}, {"param.ratio / 10000", "0.00015"},
		{"-param.ratio / 10000", "-0.00015"},
		{"param.rows + param.ratio", "20000001.5"}, {"param.rows + 1", "20000001"}, {"param.rows / 2", "10000000"},
		{"param.rows % 7", "6"}, {"param.ratio * 0", "0"}, {"-param.ratio * 0", "0"},
		{"param.one / 3", "0.3333333333333333"},
		{"param.one * 3 * 0.1", "0.3"}, {"param.one * 0.7 + 0.1", "0.8"}, {"param.one - 0.9", "0.1"},
		{"0.9 - param.one", "-0.1"},
		{"param.one * 100.1 - 100", "0.1"}, {"param.one * 4.35 * 100", "435"}, {"param.one * 0.57 * 100 + 43", "100"},
		{"param.one * 1700000000000001 / 1000000", "1700000000.000001"},
		{"param.one + 9007199254740992", "9007199254740993"},
		{"param.one * 999999999999999999", "999999999999999999"},
		{"param.one > 0 ? 0.0001 : 1", "0.0001"}, {"param.one > 0 ? 30000000.5 : 1", "30000000.5"},
		{"param.half", "10000000"},
		{`el::firstNotNull(param.rows / 1, 0)`, "20000000"}, {`el::trim(param.rows / 1)`, "20000000"},
		{`el("rows / 1")`, "20000000"},
	}
	random := rand.New(rand.NewPCG(12, 12))
	for exponent := -40; exponent <= 40; exponent++ {
		value, _ := new(big.Rat).SetString(fmt.Sprintf("%de%d", random.IntN(20000)-10000, exponent))
		decimals, _ := value.FloatPrec()
		expected := value.FloatString(decimals)
		expressions = append(expressions,
			[2]string{fmt.Sprintf(`tonumber(param.one > 0 ? "%s" : "") / 1`, value.FloatString(decimals+1)), expected})
	}
	var lines []string
	for _, expression := range expressions {
		lines = append(lines, `"${`+expression[0]+`};"`)
	}
	p := NewProject(t, map[string]string{"main.hcl": `
workflow "numbers" {
  param "to" {}
  param "rows" { type = number }
  param "ratio" { type = number }
  param "one" { type = number }
  param "half" {
    type    = number
    default = param.rows / 2
  }
  step "fs" "mark" {
    touch { path = "@HOME@/numbers/${param.rows * param.ratio}_${param.ratio / 10000}_${param.rows / param.one}" }
  }
  step "email" "show" {
    to      = [param.to]
    subject = "numbers"
    body    = join("\n", [` + strings.Join(lines, ",\n") + `])
  }
}`})
	p.Apply()
	to := p.Mailbox("numbers")
	p.Run("numbers", "to="+to, "rows=20000000", "ratio=1.5", "one=1")
	actual := strings.Fields(p.ListMails(to)[0].Body)
	for i, expression := range expressions {
		if actual[i] != expression[1]+";" {
			t.Errorf("%s evaluates to %s, expected %s", expression[0], actual[i], expression[1])
		}
	}
	p.WaitForWorkflow(p.Start("numbers", "to="+to, "rows=1", "ratio=1", "one=0"))
	if names := p.ListHDFSDir("numbers"); len(names) != 1 || names[0] != "30000000_0.00015_20000000" {
		t.Errorf("the paths are %v, expected one, and none after a division by zero", names)
	}
}

func TestDefaultsReachExternalReaders(t *testing.T) {
	t.Parallel()
	start := time.Now().UTC().Truncate(time.Hour).Add(-time.Hour)
	p := NewProject(t, map[string]string{
		"datasets.xml": `<datasets><dataset name="d" frequency="60" initial-instance="2020-01-01T00:00Z" timezone="UTC">
<uri-template>${nameNode}${dir}${suffix}</uri-template><done-flag/></dataset></datasets>`,
		"main.hcl": fmt.Sprintf(`
design "fs" "mark" {
  param "name" { default = "first" }
  param "derived" { default = "${param.name}-second" }
  param "empty_suffix" { default = "" }
  oozie_properties = { label = "$${derived}$${empty_suffix}-third" }
  mkdir { path = "@HOME@/marks/${wf::conf("label")}" }
}
coordinator "c" {
  param "base" { default = "@HOME@" }
  param "dir" { default = "${param.base}/views" }
  param "suffix" { default = "" }
  workflow = design.mark
  every    = "1h"
  start    = %q
  end      = %q
  catch_up = true
  include  = ship("datasets.xml")
  input "i" { dataset = "d" }
}`, start.Format(oozieTimeLayout), start.Add(time.Minute).Format(oozieTimeLayout)),
	})
	p.WriteHDFSFile("views/part", "")
	p.Apply()
	p.WaitUntil("the run finds its input", func() bool { return p.Exists("marks") })
	if names := p.ListHDFSDir("marks"); len(names) != 1 || names[0] != "first-second-third" {
		t.Errorf("the job wrote %v", names)
	}

	// Oozie's command line gets the default from job.properties, and it follows -D.
	p.RequireSuccess("build")
	output, err := exec.CommandContext(t.Context(), storetest.RequireEnv(t, "HOWDAH_TEST_OOZIE_CLI"), "job", "-oozie",
		p.OozieURL, "-dryrun",
		"-config", filepath.Join(p.Dir, "build/coordinators/c/job.properties"), "-Dbase=/other").CombinedOutput()
	RequireNoError(t, err)
	AssertContains(t, string(output), "<uri-template>"+p.NameNode+"/other/views</uri-template>")
}
