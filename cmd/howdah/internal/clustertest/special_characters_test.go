//go:build cluster

package clustertest

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/magiconair/properties"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

var specialTexts = map[string]string{
	"dollar": "${x}", "hash": "#{x}", "both": "a${b}#{c}$", "dotted": "${user.name}", "ampersand": "a&b",
	"entity": "a&amp;b", "less": "a<b", "greater": "a>b",
	"markup": "<b>x</b>", "cdata": "a]]>b", "quotes": `"it's"`, "backslashes": `C:\new\\${x}\`, "newline": "one\ntwo",
	"tab": "a\tb", "return": "a\rb",
	"cjk": "日本語", "emoji": "a😀b", "spaces": "a  b", "padded": " a ", "control": "a\x01b", "shell": "$HOME `id` *;|",
	"percent": "%d{HH:mm} %%", "equals": "a=b,c:d",
}

// unsupportedTexts lists, for each channel, the texts that must be rejected. All others must arrive unchanged.
var unsupportedTexts = map[string][]string{
	"arg":      {"control", "dotted", "emoji", "padded"},
	"env":      {"control", "dotted", "emoji", "padded"},
	"property": {"control", "dotted", "emoji", "padded"},
	"child":    {"control", "dotted", "emoji", "entity", "markup", "padded", "return"},
	"subject":  {"control", "newline", "return"},
	"body":     {"control"},
	"param":    {"control", "dotted", "emoji", "entity", "markup", "padded", "return"},
}

// recordScript copies what a job receives to a directory. The test cluster runs on this machine.
const recordScript = `#!/bin/bash
out=$1
shift
printf '%s\0' "$@" > "$out/args"
env -0 > "$out/env"
cp "$OOZIE_ACTION_CONF_XML" "$out/conf"
`

// textRoundTrip is a workflow that sends the texts to a program, a sub-workflow and mails.
type textRoundTrip struct {
	name, out string
	// value returns the HCL for a text, and isSupported reports whether to send the text through a channel.
	value       func(text string) string
	isSupported func(channel, text string) bool
}

func (a textRoundTrip) listTexts(channel string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(specialTexts)), func(text string) bool {
		return !a.isSupported(channel, text)
	})
}

// formatHCL returns the workflow. Each use of a text is on its own line, with a comment that names the channel and the
// text.
func (a textRoundTrip) formatHCL(prelude string) string {
	lines := func(channel, format string) (all string) {
		for _, text := range a.listTexts(channel) {
			all += strings.NewReplacer("NAME", text, "VALUE", a.value(text), "TAG",
				"# "+channel+" "+text).Replace(format) + "\n"
		}
		return all
	}
	mail := func(channel, settings string) string {
		return lines(channel, fmt.Sprintf("step \"email\" \"%s_NAME\" {\nto = "+
			"[\"%[1]s-NAME-%s-@UNIQUE@@example.org\"]\n%s\n}", channel, a.name, settings))
	}
	return fmt.Sprintf("workflow %q {\n%s", a.name, prelude) +
		fmt.Sprintf("step \"shell\" \"record\" {\nscript = \"record.sh\"\nargs = [%q,\n%s]\nenv = {\n%s}\nproperties "+
			"= {\n%s}\n}\n", a.out,
			lines("arg", "VALUE, TAG"), lines("env", "SPECIAL_NAME = VALUE TAG"), lines("property",
				`"special.NAME" = VALUE TAG`)) +
		fmt.Sprintf("step \"workflow\" \"call\" {\nuse = workflow.child\nparams = {\n%s}\n}\n",
			lines("child", "NAME_ = VALUE TAG")) +
		mail("subject", "subject = \"[${VALUE}]\" TAG\nbody = \"-\"") + mail("body",
		"subject = \"-\"\nbody = \"[${VALUE}]\" TAG") + "}\n"
}

func (a textRoundTrip) assertTextsArrived(t *testing.T, p *Project, job *oozie.Workflow) {
	if job.Status != oozie.Succeeded {
		t.Fatalf("%s: %s", a.name, requireAction(t, job, "fail").ErrorMessage)
	}
	recorded := func(name string) string {
		data, err := os.ReadFile(filepath.Join(a.out, name))
		RequireNoError(t, err)
		return string(data)
	}
	got := map[string]string{}
	for i, arg := range strings.Split(recorded("args"), "\x00")[:len(a.listTexts("arg"))] {
		got["arg "+a.listTexts("arg")[i]] = arg
	}
	for variable := range strings.SplitSeq(recorded("env"), "\x00") {
		name, value, _ := strings.Cut(variable, "=")
		got["env "+strings.TrimPrefix(name, "SPECIAL_")] = value
	}
	var conf struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	RequireNoError(t, xml.Unmarshal([]byte(recorded("conf")), &conf))
	for _, property := range conf.Properties {
		got["property "+strings.TrimPrefix(property.Name, "special.")] = property.Value
	}
	for key, value := range p.GetWorkflow(requireAction(t, job, "call").ExternalID).Conf {
		got["child "+strings.TrimSuffix(key, "_")] = value
	}
	for text := range specialTexts {
		for _, mail := range p.ListMails(p.Mailbox("subject-" + text + "-" + a.name)) {
			got["subject "+text] = strings.TrimSuffix(strings.TrimPrefix(mail.Subject, "["), "]")
		}
		for _, mail := range p.ListMails(p.Mailbox("body-" + text + "-" + a.name)) {
			got["body "+text] = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(mail.Body), "["), "]")
		}
	}
	for _, channel := range []string{"arg", "env", "property", "child", "subject", "body"} {
		for _, text := range a.listTexts(channel) {
			expected := specialTexts[text]
			if channel == "body" {
				// Mail normalizes line breaks.
				expected = strings.ReplaceAll(expected, "\r", "\n")
			}
			if got[channel+" "+text] != expected {
				t.Errorf("%s as %s: %q arrived as %q", a.name, channel, specialTexts[text], got[channel+" "+text])
			}
		}
	}
}

// listRejectedTexts returns, by channel, the names of the texts in main.hcl that validate rejects.
func listRejectedTexts(t *testing.T, p *Project) map[string][]string {
	var report struct {
		Diagnostics []struct {
			Detail string
			Range  struct{ Start struct{ Line int } }
		}
	}
	RequireNoError(t, json.Unmarshal([]byte(p.RequireFailure("validate", "--format", "json").Stdout), &report))
	rejected, lines := map[string][]string{}, strings.Split(p.Read("main.hcl"), "\n")
	for _, d := range report.Diagnostics {
		message := strings.Fields(lines[d.Range.Start.Line-1])
		channel, text := message[len(message)-2], message[len(message)-1]
		rejected[channel] = slices.Compact(append(rejected[channel], text))
	}
	return rejected
}

func TestSpecialCharactersArriveOrAreRejected(t *testing.T) {
	t.Parallel()
	isSupported := func(channel, text string) bool { return !slices.Contains(unsupportedTexts[channel], text) }
	declared, output := "", properties.NewProperties()
	output.DisableExpansion = true
	for text, value := range specialTexts {
		declared += fmt.Sprintf("param \"%s_\" { default = \"\" }\n", text)
		output.MustSet(text, value)
	}
	var emitted strings.Builder
	_, err := output.Write(&emitted, properties.ISO_8859_1)
	RequireNoError(t, err)
	p := NewProject(t, map[string]string{
		"record.sh": recordScript, "emitted": emitted.String(),
		"child.hcl": "workflow \"child\" {\n" + declared + "step \"fs\" \"nothing\" {}\n}\n",
	})

	written := textRoundTrip{"written", t.TempDir(), func(text string) string {
		return string(hclwrite.TokensForValue(cty.StringVal(specialTexts[text])).Bytes())
	}, func(string, string) bool { return true }}
	p.Write("main.hcl", written.formatHCL(""))
	rejected := listRejectedTexts(t, p)
	for channel, expected := range unsupportedTexts {
		if channel != "param" && !slices.Equal(rejected[channel], expected) {
			t.Errorf("as %s, %v are rejected; expected %v", channel, rejected[channel], expected)
		}
	}
	written.isSupported = isSupported
	provided := textRoundTrip{"given", t.TempDir(), func(text string) string { return "param." + text + "_" },
		func(channel, text string) bool { return isSupported(channel, text) && isSupported("param", text) }}
	captured := textRoundTrip{"captured", t.TempDir(), func(text string) string {
		return fmt.Sprintf("step.emit.captured[%q]", text)
	},
		func(channel, text string) bool {
			return isSupported(channel, text) && text != "return" && text != "emoji"
		}}
	p.Write("main.hcl", written.formatHCL("")+provided.formatHCL(declared)+
		captured.formatHCL("step \"shell\" \"emit\" {\ncommand = \"cat\"\nargs = [\"emitted\"]\nfiles = "+
			"[\"emitted\"]\ncapture_output = true\n}\n"))
	p.Apply()

	var params []string
	for text, value := range specialTexts {
		if param := text + "_=" + value; isSupported("param", text) {
			params = append(params, param)
		} else {
			AssertContains(t, p.RequireFailure("run", "given", "--param", param).Stderr, text+"_")
		}
	}
	ids := []string{p.Start("written"), p.Start("given", params...), p.Start("captured")}
	for i, roundTrip := range []textRoundTrip{written, provided, captured} {
		roundTrip.assertTextsArrived(t, p, p.WaitForWorkflow(ids[i]))
	}
}
