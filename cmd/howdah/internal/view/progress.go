package view

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

// DeployProgress displays the progress of a deployment. On a terminal it redraws one line. Otherwise it writes a line
// every 30 seconds, so that CI does not time out during a long upload.
type DeployProgress struct {
	w         io.Writer
	canRedraw bool
	now       func() time.Time

	mu        sync.Mutex
	phase     string
	lastWrite time.Time
	isDrawn   bool
}

// NewDeployProgress returns a DeployProgress that writes to stderr.
func NewDeployProgress(out Output, now func() time.Time) *DeployProgress {
	return &DeployProgress{w: out.Stderr, canRedraw: out.Stderr.SupportsANSI, now: now}
}

// Update displays event. It is safe for concurrent use.
func (p *DeployProgress) Update(event deploy.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if event.TotalFiles == 0 {
		p.Clear()
		fmt.Fprintln(p.w, printable.Sanitize(event.Text))
		return
	}
	interval := 30 * time.Second
	if p.canRedraw {
		interval = 100 * time.Millisecond
	}
	isNewPhase := p.phase != event.Text
	switch {
	case event.Files == event.TotalFiles:
		p.Clear()
	case isNewPhase && !p.canRedraw:
		p.phase, p.lastWrite = event.Text, p.now()
	case isNewPhase || p.now().Sub(p.lastWrite) >= interval:
		p.phase, p.lastWrite = event.Text, p.now()
		line := fmt.Sprintf("%s: %d of %s", event.Text, event.Files, humanize.Count(event.TotalFiles, "file"))
		if event.TotalBytes > 0 {
			line += fmt.Sprintf(", %s of %s", humanize.ByteSize(event.Bytes), humanize.ByteSize(event.TotalBytes))
		}
		p.Clear()
		if !p.canRedraw {
			line += "\n"
		}
		p.isDrawn = p.canRedraw
		fmt.Fprint(p.w, line)
	}
}

// Clear erases the progress line, if one is displayed.
func (p *DeployProgress) Clear() {
	if p.isDrawn {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.isDrawn = false
	}
}
