package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"dpflow": main})
}

// scriptCommands holds the commands that scripts have beyond testscript's own.
// Other test files add to it.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){"exits": exits}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true, Cmds: scriptCommands,
		UpdateScripts: os.Getenv("DPFLOW_UPDATE") != "",
	})
}

// exits is exec with the exact status: "exits 2 dpflow nonsense".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if failure, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = failure.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
