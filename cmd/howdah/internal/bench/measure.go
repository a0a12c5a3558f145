package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

// command is a process to time. Its output is read and discarded.
type command struct {
	label     string
	dir       string
	args, env []string
	// before, if set, prepares each run and is not timed.
	before func()
	// network, if set, counts the calls of each run.
	network *latencyProxy
}

func (b *bench) howdahCommand(dir string, args ...string) command {
	return command{label: "howdah " + strings.Join(args, " "), dir: dir,
		args: append([]string{filepath.Join(b.bin, "howdah")}, args...)}
}

func (c command) withLabel(label string) command { c.label = label; return c }

func (c command) withSetup(before func()) command { c.before = before; return c }

func (c command) withNetwork(n *latencyProxy) command { c.network = n; return c }

type sample struct {
	wall, cpu time.Duration
	// peakMemory is the maximum resident set size in kB.
	peakMemory       int64
	calls, transfers int64
}

// exec runs a command once, which must succeed.
func (b *bench) exec(c command, stdout io.Writer) sample {
	if c.before != nil {
		c.before()
	}
	ctx, cancel := context.WithTimeout(b.ctx, 10*time.Minute)
	defer cancel()
	process := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	var stderr bytes.Buffer
	process.Dir, process.Env, process.Stdout, process.Stderr = c.dir, append(os.Environ(), c.env...), stdout, &stderr
	// Linux initializes a child's peak RSS from its parent's, so the parent's is reset first.
	debug.FreeOSMemory()
	check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	c.network.resetCounts()
	start := time.Now()
	if err := process.Run(); err != nil {
		check(fmt.Errorf("%s: %w\n%.2000s", strings.Join(c.args, " "), err, &stderr))
	}
	state := process.ProcessState
	s := sample{wall: time.Since(start), cpu: state.UserTime() + state.SystemTime(),
		peakMemory: state.SysUsage().(*syscall.Rusage).Maxrss}
	s.calls, s.transfers = c.network.resetCounts()
	return s
}

func (b *bench) runCommand(c command) sample { return b.exec(c, io.Discard) }

func (b *bench) captureOutput(c command) string {
	var stdout strings.Builder
	b.exec(c, &stdout)
	return stdout.String()
}

// selectFastest tries each configuration of a peer, and returns the fastest. A short run is repeated, with warm caches.
func (b *bench) selectFastest(settings ...command) command {
	best, bestTime := settings[0], time.Duration(1<<62)
	if b.skipPeers {
		return best
	}
	for _, c := range settings {
		wall := b.runCommand(c).wall
		if wall < 2*time.Second {
			wall = min(wall, b.runCommand(c).wall, b.runCommand(c).wall)
		}
		if wall < bestTime {
			best, bestTime = c, wall
		}
	}
	return best
}

// measureInterleaved runs commands in interleaved rounds, and prints and returns their medians. Fast commands get
// additional rounds, because their times vary most.
func (b *bench) measureInterleaved(commands ...command) []sample {
	const minDuration, maxRounds = time.Second, 100
	samples := make([][]sample, len(commands))
	start := time.Now()
	for round := 0; round < b.runs || round < maxRounds && time.Since(start) < minDuration; round++ {
		for i, c := range commands {
			samples[i] = append(samples[i], b.runCommand(c))
		}
	}
	medians := make([]sample, len(commands))
	for i, c := range commands {
		medians[i] = c.printMedian(samples[i])
	}
	return medians
}

// printMedian prints and returns the median run, with the highest peak memory of all runs.
func (c command) printMedian(all []sample) sample {
	slices.SortFunc(all, func(x, y sample) int { return cmp.Compare(x.wall, y.wall) })
	m := all[len(all)/2]
	m.peakMemory = slices.MaxFunc(all, func(x, y sample) int {
		return cmp.Compare(x.peakMemory, y.peakMemory)
	}).peakMemory
	fmt.Printf("  %-50s %7.3f s (%.3f to %.3f) %7.3f s CPU %5d MB", c.label, m.wall.Seconds(), all[0].wall.Seconds(),
		all[len(all)-1].wall.Seconds(), m.cpu.Seconds(), m.peakMemory>>10)
	if c.network != nil {
		fmt.Printf(" %5d NameNode calls, %d DataNode connections", m.calls, m.transfers)
	}
	fmt.Println()
	return m
}

// compare times Howdah against a peer.
func (b *bench) compare(ours, peer command, goal string) {
	if b.skipPeers {
		b.measureInterleaved(ours)
		return
	}
	m := b.measureInterleaved(ours, peer)
	speed := m[1].wall.Seconds() / m[0].wall.Seconds()
	fmt.Printf("  = %.2fx as fast (%.2fx the time), %.2fx the memory; goal: %s\n", speed, 1/speed,
		float64(m[0].peakMemory)/float64(m[1].peakMemory), goal)
}

// compareSizes times the same work at two sizes, the second ten times the first.
func (b *bench) compareSizes(small, large command) {
	m := b.measureInterleaved(small, large)
	fmt.Printf("  = %.1fx the time, %.1fx the memory; goal: at most 10x\n", m[1].wall.Seconds()/m[0].wall.Seconds(),
		float64(m[1].peakMemory)/float64(m[0].peakMemory))
}
