package timetable

import (
	"errors"
	"fmt"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// ReadFileFunc returns the content of the file at uri. If its error is ErrLate, the file is skipped.
type ReadFileFunc func(uri string) ([]byte, error)

// loadIncludes adds the datasets of the files that the texts of <include> elements name to datasets.
func (c *Coordinator) loadIncludes(includes []string, readFile ReadFileFunc, datasets map[string]*dataset) error {
	isActive := map[string]bool{}
	var loadFile func(uri string) error
	loadFile = func(uri string) error {
		if isActive[uri] {
			return fmt.Errorf("the included file %s includes itself", uri)
		}
		isActive[uri] = true
		defer delete(isActive, uri)
		content, err := readFile(uri)
		if errors.Is(err, ErrLate) {
			return nil
		} else if err != nil {
			return err
		}
		nested, err := c.loadDatasetFile(content, datasets)
		if err != nil {
			return fmt.Errorf("included file %s: %w", uri, err)
		}
		// Oozie does not evaluate the text of a nested <include>.
		for _, nestedURI := range nested {
			if err := loadFile(nestedURI); err != nil {
				return err
			}
		}
		return nil
	}
	for _, include := range includes {
		uri, err := c.properties.Resolve(include)
		if err == nil {
			err = loadFile(uri)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// loadDatasetFile adds the datasets of one included file to datasets, and returns the files that it includes.
func (c *Coordinator) loadDatasetFile(content []byte, datasets map[string]*dataset) (includes []string, err error) {
	root, err := xmltree.Parse(content)
	if err != nil {
		return nil, err
	}
	// The file's root has the content of a coordinator's <datasets>.
	parsed, _ := definition.FromElement(xmltree.New("coordinator-app", xmltree.New("datasets", root.Children...)))
	file := parsed.(*definition.Coordinator)
	for _, declared := range file.Datasets {
		if datasets[declared.Name] != nil {
			return nil, fmt.Errorf("dataset %s is already declared in an included file", declared.Name)
		}
		datasets[declared.Name], err = c.loadDataset(declared)
		if err != nil {
			return nil, fmt.Errorf("dataset %s: %w", declared.Name, err)
		}
	}
	return file.Includes, nil
}
