package main

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["await-file"] = func(ts *testscript.TestScript, _ bool, args []string) {
		awaitService(ts, func() bool {
			_, err := os.Stat(ts.MkAbs(args[0]))
			return err == nil
		})
	}
}
