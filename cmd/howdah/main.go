// Command howdah compiles HCL to Oozie applications, and deploys them with plan and apply.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/command"
)

// version is replaced by the Makefile when it builds a tagged commit.
var version = "0.1.0"

func main() {
	tuneGarbageCollector()
	// The first signal cancels the context, so that a lock is released; a second one terminates the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	os.Exit(command.Run(ctx, version, os.Args))
}
