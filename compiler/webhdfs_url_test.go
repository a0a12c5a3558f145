package compiler

import (
	"slices"
	"testing"
)

func TestWebHDFSURLIsAStringOrAList(t *testing.T) {
	for value, expected := range map[string][]string{
		`"http://a:9870"`:                    {"http://a:9870"},
		`["http://a:9870", "http://b:9870"]`: {"http://a:9870", "http://b:9870"},
	} {
		result := Compile(t.Context(), Input{User: "tester", Dir: writeTree(t, map[string]string{
			"main.hcl": "target \"t\" {\nroot = \"hdfs://nn/apps\"\nwebhdfs_url = " + value + "\n}\n",
		})})
		requireValid(t, result)
		if actual := result.Target.ListWebHDFSURLs(); !slices.Equal(actual, expected) {
			t.Errorf("webhdfs_url = %s gives %q, expected %q", value, actual, expected)
		}
	}
}
