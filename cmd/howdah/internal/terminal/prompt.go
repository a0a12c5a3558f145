package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/term"
)

// ErrNoTerminal is returned by Prompt if stdin is not a terminal. The caller names the flag to use instead.
var ErrNoTerminal = errors.New("cannot prompt: stdin is not a terminal")

// Prompt writes prompt to stderr and reads one line from stdin. If isSecret is true, the input is not echoed.
func (t *Terminal) Prompt(ctx context.Context, prompt string, isSecret bool) (string, error) {
	fd := int(t.Stdin.Fd())
	if !term.IsTerminal(fd) {
		return "", ErrNoTerminal
	}
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(t.Stderr, prompt)
	type answer struct {
		line []byte
		err  error
	}
	answers := make(chan answer, 1)
	go func() {
		var a answer
		if isSecret {
			a.line, a.err = term.ReadPassword(fd)
			fmt.Fprintln(t.Stderr)
		} else {
			a.line, a.err = readLine(t.Stdin)
		}
		answers <- a
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(t.Stderr)
		return "", errors.Join(errors.New("interrupted"), term.Restore(fd, state))
	case a := <-answers:
		if errors.Is(a.err, io.EOF) {
			return "", errors.New("cannot read the answer: stdin is closed")
		}
		return strings.TrimSuffix(string(a.line), "\r"), a.err
	}
}

// readLine reads one byte at a time, so that the next line remains available to the next prompt.
func readLine(r io.Reader) ([]byte, error) {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(r, next); err != nil || next[0] == '\n' {
			return line, err
		}
	}
}

// Confirm prompts with question, and returns an error unless the answer is "yes".
func (t *Terminal) Confirm(ctx context.Context, question string) error {
	answer, err := t.Prompt(ctx, "\n"+t.Stderr.Bold(question)+" Only 'yes' is accepted: ", false)
	if err == nil && strings.TrimSpace(answer) != "yes" {
		return errors.New("cancelled; nothing was changed")
	}
	return err
}
