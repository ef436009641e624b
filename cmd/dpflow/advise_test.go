package main

import (
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dpflow/dpflow/sdk/emulator"
)

func init() {
	// "serve-object FILE URI" sets DPFLOW_ENDPOINT to an emulator that holds the file.
	scriptCommands["serve-object"] = func(ts *testscript.TestScript, _ bool, args []string) {
		server, err := emulator.Start(emulator.Options{})
		ts.Check(err)
		ts.Defer(func() { server.Close() })
		ts.Check(server.PutObject(args[1], []byte(ts.ReadFile(args[0]))))
		ts.Setenv("DPFLOW_ENDPOINT", server.URL())
	}
}
