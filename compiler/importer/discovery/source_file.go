package discovery

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// sourceFile is one entry of the tree, with its parsed content.
type sourceFile struct {
	path, rootName string
	root           *xmltree.Element
	size           int
	// invalidLine is the first line of a document that is not UTF-8, or 0.
	invalidLine int
	properties  *Properties
	err         *DocumentError
	// skipReason is set for an entry that is neither a file nor a directory that can be listed.
	skipReason string
}

func readFiles(source fs.FS, excludedDirectory string) ([]*sourceFile, error) {
	root, err := fs.Stat(source, ".")
	if err != nil {
		return nil, err
	}
	w := walker{source: source, excludedDirectory: excludedDirectory}
	if err := w.walkDirectory(".", []fs.FileInfo{root}); err != nil {
		return nil, err
	}
	const maxConcurrentReads = 8
	var group errgroup.Group
	group.SetLimit(maxConcurrentReads)
	for _, f := range w.files {
		if f.skipReason != "" || f.err != nil {
			continue
		}
		group.Go(func() error {
			if err := f.read(source); err != nil {
				f.err = newDocumentError(f.path, err)
			}
			return nil
		})
	}
	_ = group.Wait()
	slices.SortFunc(w.files, func(a, b *sourceFile) int { return cmp.Compare(a.path, b.path) })
	return w.files, nil
}

var (
	binaryNamePattern     = regexp.MustCompile(`\.(jar|zip|gz|tgz|so|class|avro|parquet|orc|png)$`)
	defaultNamePattern    = regexp.MustCompile(`^(workflow|coordinator|bundle)\.xml$`)
	propertiesNamePattern = regexp.MustCompile(`\.properties($|\.)`)
)

func (f *sourceFile) read(source fs.FS) error {
	if binaryNamePattern.MatchString(f.path) {
		return nil
	}
	file, err := source.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	const headBytes = 64 << 10
	data, err := io.ReadAll(io.LimitReader(file, headBytes))
	f.rootName = detectRootName(f.path, data)
	isDocument := rootKinds[f.rootName] != "" || f.rootName == "datasets" || f.rootName == "" &&
		defaultNamePattern.MatchString(path.Base(f.path))
	isProperties := f.rootName == "" && propertiesNamePattern.MatchString(path.Base(f.path))
	if err != nil || !isDocument && !isProperties && f.rootName != "configuration" {
		return err
	}
	rest, err := io.ReadAll(io.LimitReader(file, schema.MaxBlockBytes))
	if err != nil {
		return err
	}
	data = append(data, rest...)
	f.size = len(data)
	switch {
	case f.size > schema.MaxBlockBytes && isDocument:
		return fmt.Errorf("it is larger than %d MiB", schema.MaxBlockBytes>>20)
	case isDocument && f.rootName == "":
		return errors.New("it contains no XML element")
	case rootKinds[f.rootName] != "" && !bytes.Equal(decodeBOM(data), data):
		return errors.New("it starts with a byte order mark, so Oozie rejects the document (E0701); save it as UTF-8 " +
			"without one")
	case isDocument:
		f.root, err = Parse(data)
		f.invalidLine = findInvalidLine(data)
	case isProperties:
		// Another program's properties file is deployed unchanged, even if it does not parse.
		f.properties, err = ParseProperties(f.path, data)
		if path.Base(f.path) != "job.properties" && !mentionsApplicationPath(data) {
			return nil
		}
	default:
		if root, err := Parse(data); err == nil {
			f.properties = parseXMLProperties(f.path, root)
		}
	}
	return err
}

// mentionsApplicationPath ignores NUL bytes, so that it also recognizes a file in UTF-16.
func mentionsApplicationPath(data []byte) bool {
	return bytes.Contains(bytes.ReplaceAll(data, []byte{0}, nil), []byte(".application.path"))
}
