package discovery

import "testing"

func TestParseProperties(t *testing.T) {
	p, err := ParseProperties("job.properties",
		[]byte("\ufeff# Top\r\n\r\n! About a\r\na : 1,\\\r\n   2 \r\nb\\ "+
			"c=\\u00e9\\ud83d\\uDE00\\t.\rd=C:\\\\x\nd=last\\"))
	if err != nil {
		t.Fatal(err)
	}
	expected := []Property{{Key: "a", Value: "1,2", Comment: "About a"}, {Key: "b c", Value: "é😀\t."},
		{Key: "d", Value: "last"}}
	if len(p.All()) != len(expected) || p.Comment != "Top" {
		t.Fatalf("%+v", p)
	}
	for i, property := range p.All() {
		if property != expected[i] {
			t.Errorf("got %+v, expected %+v", property, expected[i])
		}
	}
}
