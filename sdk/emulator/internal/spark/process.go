package spark

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"
)

// runTree runs a command until it exits or ctx ends, and then ends whatever it
// started. scratch is a folder that the caller removes afterwards.
func runTree(ctx context.Context, command *exec.Cmd, scratch string, output io.Writer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// With a pipe of exec's own, Wait would also wait for stray children.
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	command.Stdout, command.Stderr = writer, writer
	kill, err := startTree(command, scratch)
	writer.Close()
	if err != nil {
		return err
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		if _, err := io.Copy(output, reader); err != nil {
			_, _ = io.Copy(io.Discard, reader) // a full pipe would block the job
		}
	}()
	stop := context.AfterFunc(ctx, kill)
	err = command.Wait()
	stop()
	kill()
	select {
	case <-copied:
	case <-time.After(2 * time.Second):
		// Something beyond reach still holds the pipe.
	}
	return err
}
