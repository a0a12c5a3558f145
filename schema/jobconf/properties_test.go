package jobconf

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestEncodingsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tokens := strings.Split(`a| |=|:|#|!|\|\u0041|${a}|&|<|]]>|é|😀|+|`+"\n|\r|\t", "|")
	generateText := func() (text string) {
		for range random.IntN(6) {
			text += tokens[random.IntN(len(tokens))]
		}
		return text
	}
	for range 500 {
		expected := map[string]string{"k" + generateText() + "k": generateText(), "other": generateText()}
		entries, _, err := DecodeProperties(EncodeProperties(expected))
		if err != nil || !maps.Equal(entries.ToMap(), expected) {
			t.Fatalf(".properties: got %q, %v, expected %q", entries.ToMap(), err, expected)
		}
		data, _ := EncodeXML(expected)
		entries, err = DecodeXML(data, nil)
		if err != nil || !maps.Equal(entries.ToMap(), expected) {
			t.Fatalf("XML: got %q, %v, expected %q", entries.ToMap(), err, expected)
		}
	}
	if _, err := EncodeXML(map[string]string{"key": "\x01"}); err == nil {
		t.Error("EncodeXML accepted a control character")
	}
}

func TestDecodePropertiesComments(t *testing.T) {
	entries, fileComment, err := DecodeProperties("# header\r\n\r\n=====\r\n# first\r\na = 1\\\r\n  2\r\n# footer")
	expected := Entries{{Key: "a", Value: "12", Comment: "first"}}
	if err != nil || fileComment != "header\nfooter" || !slices.Equal(entries, expected) {
		t.Errorf("got %v, %q, %v", entries, fileComment, err)
	}
}

func TestDecodeXMLIncludes(t *testing.T) {
	include := func(href string) (Entries, error) {
		if href == "missing" {
			return nil, fs.ErrNotExist
		}
		return Entries{{Key: href}}, nil
	}
	entries, err := DecodeXML([]byte(`<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
		<property name="a" value="1" final="true"/><xi:include href="b"/>
		<xi:include href="missing"><xi:fallback><property><name> c </name></property></xi:fallback></xi:include>
		</configuration>`), include)
	expected := Entries{{Key: "a", Value: "1", Final: true}, {Key: "b"}, {Key: "c"}}
	if err != nil || !slices.Equal(entries, expected) {
		t.Errorf("got %v, %v, expected %v", entries, err, expected)
	}
	if _, err := DecodeXML([]byte(`<configuration><include href="missing"/></configuration>`), include); err == nil {
		t.Error("DecodeXML accepted a missing include without a fallback")
	}
}

func TestSubstituteAll(t *testing.T) {
	actual := SubstituteAll(map[string]string{
		"a": " 1 ", "b": "${a}/${a}", "c": "${b}/${unset}/${a}", "empty": " ", "d": "${empty}", "cycle": "${cycle}",
	})
	expected := map[string]string{"a": "1", "b": "1/1", "c": "1/1/${unset}/${a}", "d": "${empty}", "cycle": "${cycle}"}
	if !maps.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	if keys := ListReferences("${a.b}${x y}$${c}"); !slices.Equal(keys, []string{"a.b", "c"}) {
		t.Errorf("ListReferences = %q", keys)
	}
}
