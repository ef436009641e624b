package main

import (
	"strings"
	"testing"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	root := newRoot()
	for _, command := range root.Commands() {
		if command.Short == "" || !strings.Contains(command.Example, "dpflow "+command.Name()) {
			t.Errorf("%s lacks a summary, or an example that runs it", command.Name())
		}
	}
}
