// Package xsdtest validates documents against Oozie's XML schemas, for tests. The schemas are stored in the directory
// that HOWDAH_TEST_XSD names. It requires a JDK.
package xsdtest

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema"
)

//go:embed Validate.java
var validator []byte

// Validate returns the first validation error of each document that is invalid for version, by document name.
// siteSchemas are the texts of XSD files to load in addition to Oozie's.
func Validate(t testing.TB, version schema.Version, documents map[string][]byte,
	siteSchemas ...string) map[string]string {
	t.Helper()
	schemas, _ := filepath.Glob(filepath.Join(os.Getenv("HOWDAH_TEST_XSD"), "*.xsd"))
	if len(schemas) == 0 {
		t.Fatal("HOWDAH_TEST_XSD names no directory of Oozie's schemas; `make test-cluster` sets it")
	}
	schemas = slices.DeleteFunc(schemas, func(name string) bool {
		// The other schemas include oozie-common, and Oozie 5 introduced the 1.0 namespaces.
		return strings.HasPrefix(filepath.Base(name), "oozie-common") ||
			version < schema.Oozie51 && strings.HasSuffix(name, "-1.0.xsd")
	})
	dir := t.TempDir()
	writeFile := func(name string, data []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for i, text := range siteSchemas {
		schemas = append(schemas, writeFile("site"+strconv.Itoa(i)+".xsd", []byte(text)))
	}
	var names, paths []string
	for name, document := range documents {
		names, paths = append(names, name), append(paths, writeFile(strconv.Itoa(len(paths))+".xml", document))
	}
	javac := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", writeFile("Validate.java", validator))
	if out, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("cannot compile Validate.java: %v\n%s", err, out)
	}
	java := exec.Command("java", append([]string{"-XX:TieredStopAtLevel=1", "-cp", dir, "Validate"}, schemas...)...)
	java.Stdin, java.Stderr = strings.NewReader(strings.Join(paths, "\n")), os.Stderr
	out, err := java.Output()
	results := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(results) != len(names) {
		t.Fatalf("cannot validate %d documents: %v\n%s", len(names), err, out)
	}
	errorsByName := map[string]string{}
	for i, result := range results {
		if result != "ok" {
			errorsByName[names[i]] = result
		}
	}
	return errorsByName
}
