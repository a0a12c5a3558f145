package jobconf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// xmlElement is <configuration>, <property>, <xi:include> or <xi:fallback>. It is not an xmltree.Element, because
// values keep their white space and Hadoop accepts a DOCTYPE.
type xmlElement struct {
	XMLName   xml.Name
	Href      string       `xml:"href,attr"`
	NameAttr  string       `xml:"name,attr"`
	ValueAttr string       `xml:"value,attr"`
	FinalAttr string       `xml:"final,attr"`
	Name      string       `xml:"name"`
	Value     string       `xml:"value"`
	Final     string       `xml:"final"`
	Children  []xmlElement `xml:",any"`
}

// IncludeFunc returns the entries of the file that an <xi:include> names. If its error is fs.ErrNotExist, the
// element's <xi:fallback> applies.
type IncludeFunc func(href string) (Entries, error)

// DecodeXML decodes Hadoop's <configuration>. If include is nil, <xi:include> yields only its fallback.
func DecodeXML(data []byte, include IncludeFunc) (Entries, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = charset.NewReaderLabel
	var root xmlElement
	if err := decoder.Decode(&root); err != nil {
		return nil, err
	}
	return root.appendEntries(nil, include)
}

func (e *xmlElement) appendEntries(entries Entries, include IncludeFunc) (Entries, error) {
	switch tag := e.XMLName.Local; {
	case tag == "property":
		return append(entries, Entry{
			Key:   strings.TrimSpace(cmp.Or(e.Name, e.NameAttr)),
			Value: cmp.Or(e.Value, e.ValueAttr),
			Final: strings.TrimSpace(cmp.Or(e.Final, e.FinalAttr)) == "true",
		}), nil
	case tag == "include" && include != nil:
		included, err := include(e.Href)
		if !errors.Is(err, fs.ErrNotExist) || len(e.Children) == 0 {
			return append(entries, included...), err
		}
	}
	for i := range e.Children {
		var err error
		entries, err = e.Children[i].appendEntries(entries, include)
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// EncodeXML encodes Hadoop's <configuration>, sorted by key.
func EncodeXML(values map[string]string) ([]byte, error) {
	root := xmltree.New("configuration")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// The error omits the invalid character, which may be part of a secret.
		if xmltree.CheckText(key) != nil || xmltree.CheckText(values[key]) != nil {
			return nil, fmt.Errorf("property %q contains a character that is not valid in XML", key)
		}
		root.Add(xmltree.Property(key, values[key]))
	}
	return xmltree.EncodeUnindented(root), nil
}
