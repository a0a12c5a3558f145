// Package terminal wraps the standard streams with colours and prompts.
package terminal

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Terminal is the process's standard streams. Results go to Stdout; diagnostics, progress and prompts go to Stderr.
type Terminal struct {
	Stdin          *os.File
	Stdout, Stderr Stream
}

// Stream is an output stream with its capabilities.
type Stream struct {
	io.Writer
	Palette
	IsTerminal bool
	// SupportsANSI is true if the stream is a terminal that interprets escape sequences.
	SupportsANSI bool
}

// NewStream returns the Stream for file. terminalType is the value of TERM.
func NewStream(file *os.File, terminalType string, allowColor bool) Stream {
	isTerminal := term.IsTerminal(int(file.Fd()))
	supportsANSI := isTerminal && terminalType != "dumb"
	return Stream{file, Palette(allowColor && supportsANSI), isTerminal, supportsANSI}
}

// Palette styles text with ANSI escape sequences if it is true, and otherwise returns the text unchanged.
type Palette bool

func (p Palette) applyStyle(code, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (p Palette) Bold(text string) string   { return p.applyStyle("1", text) }
func (p Palette) Dim(text string) string    { return p.applyStyle("2", text) }
func (p Palette) Red(text string) string    { return p.applyStyle("31", text) }
func (p Palette) Green(text string) string  { return p.applyStyle("32", text) }
func (p Palette) Yellow(text string) string { return p.applyStyle("33", text) }
