package discovery

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// decodeBOM removes a byte order mark, and converts data from the encoding that it indicates to UTF-8.
func decodeBOM(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

// detectRootName returns the local name of the first element in head, the start of the file name. It uses no XML
// parser, because a malformed document must be recognized in order to be reported.
func detectRootName(name string, head []byte) string {
	head = bytes.TrimSpace(decodeBOM(head))
	if !bytes.HasPrefix(head, []byte("<")) && path.Ext(name) != ".xml" {
		return ""
	}
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-:"
	for len(head) > 0 {
		_, head, _ = bytes.Cut(head, []byte("<"))
		if comment, isComment := bytes.CutPrefix(head, []byte("!--")); isComment {
			_, head, _ = bytes.Cut(comment, []byte("-->"))
		} else if tag := head[:len(head)-len(bytes.TrimLeft(head, nameCharacters))]; len(tag) > 0 {
			return string(tag[bytes.IndexByte(tag, ':')+1:])
		}
	}
	return ""
}

// Parse parses a document. In the result no name has a prefix, and an element has xmlns only if its namespace differs
// from its parent's.
func Parse(data []byte) (*xmltree.Element, error) {
	root, err := xmltree.Parse(decodeBOM(data))
	if err != nil {
		return nil, err
	}
	return root, resolveNames(root, map[string]string{"xml": ""}, "")
}

const schemaInstanceNamespace = "http://www.w3.org/2001/XMLSchema-instance"

// attributeNormalizer applies XML's attribute-value normalization, which encoding/xml omits.
var attributeNormalizer = strings.NewReplacer("\n", " ", "\t", " ")

func resolveNames(e *xmltree.Element, namespaces map[string]string, parentNamespace string) error {
	e.Attrs = slices.DeleteFunc(e.Attrs, func(attr xmltree.Attr) bool {
		isDeclaration := attr.Name == "xmlns" || strings.HasPrefix(attr.Name, "xmlns:")
		if isDeclaration {
			namespaces = maps.Clone(namespaces)
			namespaces[strings.TrimPrefix(attr.Name[len("xmlns"):], ":")] = attr.Value
		}
		return isDeclaration
	})
	prefix := strings.TrimSuffix(strings.TrimSuffix(e.Name, e.Local()), ":")
	namespace, declared := namespaces[prefix]
	if prefix != "" && !declared {
		return &xml.SyntaxError{Line: e.Line, Msg: fmt.Sprintf("the prefix of <%s> is not declared", e.Name)}
	}
	var attrs []xmltree.Attr
	e.Name = e.Local()
	if namespace != parentNamespace {
		attrs = append(attrs, xmltree.Attr{Name: "xmlns", Value: namespace})
	}
	for _, attr := range e.Attrs {
		prefix, _, qualified := strings.Cut(attr.Name, ":")
		if qualified && namespaces[prefix] == schemaInstanceNamespace {
			continue
		}
		if declaration := (xmltree.Attr{Name: "xmlns:" + prefix, Value: namespaces[prefix]}); qualified &&
			declaration.Value != "" && !slices.Contains(attrs, declaration) {
			attrs = append(attrs, declaration)
		}
		attrs = append(attrs, xmltree.Attr{Name: attr.Name, Value: attributeNormalizer.Replace(attr.Value)})
	}
	e.Attrs = attrs
	for _, child := range e.Children {
		if err := resolveNames(child, namespaces, namespace); err != nil {
			return err
		}
	}
	return nil
}
