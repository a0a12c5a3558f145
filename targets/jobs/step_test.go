package jobs

import (
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

func TestActionsOfOneSecondFollowTheGraph(t *testing.T) {
	var actions []oozie.Action
	for _, edge := range []string{"last>end", "a>join", "join>last", "fork>*", "z>fork", ":start:>z"} {
		name, next, _ := strings.Cut(edge, ">")
		actions = append(actions, oozie.Action{Name: name, Transition: next})
	}
	var actual []string
	for _, action := range sortActions(actions) {
		actual = append(actual, action.Name)
	}
	if strings.Join(actual, " ") != ":start: z fork a join last" {
		t.Error(actual)
	}
}

func TestFormatActionXML(t *testing.T) {
	const merged = "<pig xmlns=\"uri:w\">\r\n<configuration xmlns=\"\">" +
		"<property><name>a</name><source>job</source></property></configuration><source>kept</source></pig>"
	const expected = `<pig xmlns="uri:w">
  <configuration>
    <property>
      <name>a</name>
    </property>
  </configuration>
  <source>kept</source>
</pig>`
	for text, expected := range map[string]string{merged: expected, "": "", "not XML": "not XML"} {
		if actual := formatActionXML(text); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
