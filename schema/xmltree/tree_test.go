package xmltree

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTextRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	tokens := []string{"&", "<", ">", `"`, "'", "]]>", "&amp;", "\r", "\n", "\t", " ", "--", "-", "日", "😀"}
	for range 2000 {
		text := "a"
		for range random.IntN(8) {
			text += tokens[random.IntN(len(tokens))]
		}
		text += "z"
		child := Leaf("p:child", text).WithAttr("attr", text)
		child.Comment = text[:len(text)-1]
		printed := Encode(New("root", child))
		root, err := Parse(printed)
		if err != nil || root.Child("child").Text != text || root.Child("child").Attr("attr") != text {
			t.Fatalf("%q printed as %s: %v", text, printed, err)
		}
	}
}

func TestParse(t *testing.T) {
	for document, expected := range map[string]string{
		"\ufeff<a>\r\n x <![CDATA[<y>]]>\r\n</a>":                "x <y>",
		"<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>": "é",
		"<?xml version='1.0' encoding='GBK'?><a>\xc8\xd5</a>":    "日",
		"<!DOCTYPE a [<!ENTITY e SYSTEM 'e.txt'>]><a>&e;</a>":    "DOCTYPE",
		"<a>\n<b></a>":             "line 2: </a> does not close <b>",
		"<a/><b/>":                 "one element",
		strings.Repeat("<a>", 1e5): "nested more than",
	} {
		root, err := Parse([]byte(document))
		if err != nil && !strings.Contains(err.Error(), expected) || err == nil && root.Text != expected {
			t.Errorf("%.60q gave %v, %v; expected %q", document, root, err, expected)
		}
	}
}
