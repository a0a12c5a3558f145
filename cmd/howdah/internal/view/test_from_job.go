package view

import "io"

// PrintGeneratedTest prints the HCL of a test. difference is how it fails to reproduce its job, or empty.
func PrintGeneratedTest(out Output, source, difference string) error {
	if out.Format == JSON {
		return printJSON(out, struct {
			HCL        string `json:"hcl"`
			Difference string `json:"difference,omitempty"`
		}{source, difference})
	}
	_, err := io.WriteString(out.Stdout, source)
	return err
}
