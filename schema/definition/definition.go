// Package definition is what Oozie runs: typed workflow, coordinator and bundle documents, with one parser and one
// printer. String fields contain the document's text, with its EL unevaluated. Elements that the package has no type
// for remain trees.
package definition

import "github.com/howdah-hcl/howdah/schema/xmltree"

// Document is a *Workflow, a *Coordinator or a *Bundle.
type Document interface {
	// Element returns the document as a tree, which shares the subtrees that the document has no types for.
	Element() *xmltree.Element
	GetHeader() *Header
}

// EncodeXML prints a document.
func EncodeXML(document Document) []byte { return xmltree.Encode(document.Element()) }

// Header is what all documents start with.
type Header struct {
	// Comment precedes the root element.
	Comment    string
	Namespace  string
	Name       string
	Parameters []Parameter
	// Prefixes are the root element's xmlns:* attributes, which untyped subtrees may depend on.
	Prefixes []xmltree.Attr
	// Unknown are the children of the root element that no schema defines. They are printed last.
	Unknown []*xmltree.Element
}

// GetHeader implements Document.
func (h *Header) GetHeader() *Header { return h }

// Parameter is a job property that a document declares.
type Parameter struct {
	Name string
	// Default is nil if the parameter is required.
	Default     *string
	Description string
}

// Property is an entry of a Hadoop configuration.
type Property struct{ Name, Value string }

// Call starts another application: a coordinator's workflow, a bundle's coordinator or a sub-workflow.
type Call struct {
	AppPath       string
	Configuration []Property
}

func (h *Header) buildRoot(tag string) *xmltree.Element {
	parameters := make([]*xmltree.Element, len(h.Parameters))
	for i, parameter := range h.Parameters {
		parameters[i] = xmltree.New("property", xmltree.Leaf("name", parameter.Name),
			buildOptional("value", parameter.Default), xmltree.Optional("description", parameter.Description))
	}
	root := xmltree.New(tag, xmltree.Group("parameters", parameters...)).WithAttr("xmlns", h.Namespace).
		WithAttr("name", h.Name)
	root.Comment = h.Comment
	return root
}

// finishRoot appends Prefixes and Unknown, and the name attribute if it is empty, since the XSDs require it.
func (h *Header) finishRoot(root *xmltree.Element) *xmltree.Element {
	if h.Name == "" {
		root.Attrs = append(root.Attrs, xmltree.Attr{Name: "name"})
	}
	root.Attrs = append(root.Attrs, h.Prefixes...)
	return root.Add(h.Unknown...)
}

func buildOptional(tag string, text *string) *xmltree.Element {
	if text == nil {
		return nil
	}
	return xmltree.Leaf(tag, *text)
}

func buildLeaves(tag string, texts []string) []*xmltree.Element {
	return buildAll(texts, func(text string) *xmltree.Element { return xmltree.Leaf(tag, text) })
}

func buildAll[T any](items []T, build func(T) *xmltree.Element) []*xmltree.Element {
	elements := make([]*xmltree.Element, len(items))
	for i, item := range items {
		elements[i] = build(item)
	}
	return elements
}

func (p Property) buildElement() *xmltree.Element { return xmltree.Property(p.Name, p.Value) }

// BuildConfiguration returns the <configuration> of properties, or nil if there are none.
func BuildConfiguration(properties []Property) *xmltree.Element {
	return xmltree.Group("configuration", buildAll(properties, Property.buildElement)...)
}

func (c Call) buildElement(tag string) *xmltree.Element {
	return xmltree.New(tag, xmltree.Leaf("app-path", c.AppPath), BuildConfiguration(c.Configuration))
}
