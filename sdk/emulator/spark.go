package emulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dpflow/dpflow/sdk/emulator/internal/enrich"
	"github.com/dpflow/dpflow/sdk/emulator/internal/gcs"
	"github.com/dpflow/dpflow/sdk/emulator/internal/spark"
	"github.com/dpflow/dpflow/sdk/emulator/internal/state"
	"github.com/dpflow/dpflow/sdk/emulator/internal/workload"
)

// ErrStateInUse is matched by Start's error while another emulator, in any
// process, holds the same state folder.
var ErrStateInUse = state.ErrInUse

// Spark is an installation of Apache Spark.
type Spark struct{ installed spark.Installation }

// FindSpark finds Spark through SPARK_HOME or PATH, and the Java that it needs.
// The error says how to install what is missing.
func FindSpark() (*Spark, error) {
	installed, err := spark.Find()
	if err != nil {
		return nil, err
	}
	return &Spark{installed}, nil
}

// Check returns why jobs of a kind, as .dpf names it, cannot run on this Spark,
// or nil. A nil Spark judges by the kind alone.
func (s *Spark) Check(kind string) error {
	if s == nil {
		return spark.CheckKind(kind)
	}
	return s.installed.Check(kind)
}

// openFolders puts the objects in DataDir, and takes up the runs in StateDir.
func (s *Server) openFolders() (err error) {
	opts := &s.opts
	if opts.DataDir == "" {
		if opts.Spark != nil || opts.StateDir != "" {
			return errors.New("an emulator with Spark or a StateDir needs a DataDir")
		}
		return nil
	}
	if opts.DataDir, err = filepath.Abs(opts.DataDir); err != nil {
		return err
	}
	if err := os.MkdirAll(opts.DataDir, 0o777); err != nil {
		return fmt.Errorf("making the data folder: %w", err)
	}
	if opts.StateDir, err = filepath.Abs(cmp.Or(opts.StateDir, filepath.Join(opts.DataDir, ".state"))); err != nil {
		return err
	}
	if s.history, err = state.Open(opts.StateDir); err != nil {
		return err
	}
	s.objects = gcs.Folder{Dir: opts.DataDir, Elsewhere: map[string]string{enrich.StagingBucket: opts.StateDir}}
	s.restore()
	if opts.Spark != nil {
		s.runner = spark.NewRunner(opts.Spark.installed, spark.Places{
			Data: opts.DataDir, State: opts.StateDir, Objects: s.objects, StorageEndpoint: s.Endpoint(),
		})
	}
	return nil
}

// Summary says what becomes of jobs: with Spark, where their data is and how
// they are sized.
func (s *Server) Summary() string {
	if s.runner == nil {
		return "Jobs succeed without running."
	}
	return s.runner.Summary()
}

func (s *Server) note(format string, args ...any) {
	if s.opts.Notes != nil {
		fmt.Fprintf(s.opts.Notes, format+"\n", args...)
	}
}

// runOnSpark executes a task's workload, outside the lock.
func (s *Server) runOnSpark(t *task, id string, spec workload.Spec) {
	if s.life.Err() != nil {
		s.interrupt(t, ending{Failed, cutShort})
		return
	}
	ctx, cancel := context.WithCancel(s.life)
	t.kill = cancel
	s.processes.Go(func() {
		defer cancel()
		err := s.runner.Run(ctx, id, spec, t.output)
		s.clock.After(0, func() {
			switch {
			case err == nil:
				// It did its work, even if it was about to be stopped.
				s.end(t, ending{state: Succeeded})
			case t.interruption != nil:
				s.end(t, *t.interruption)
			case s.life.Err() != nil:
				s.end(t, ending{Failed, cutShort})
			default:
				s.end(t, ending{Failed, err.Error()})
			}
		})
	})
}
