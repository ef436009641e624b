// Package editors holds the set-up for each editor. Its only Go code is their tests.
package editors

import (
	"os"
	"strings"
	"testing"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestTheManualGivesTheSetUpThatIsTested(t *testing.T) {
	for _, name := range []string{"neovim/dpflow.lua", "helix/languages.toml"} {
		if !strings.Contains(read(t, "../docs/editors.md"), "\n"+read(t, name)+"```") {
			t.Errorf("docs/editors.md does not hold %s as it is", name)
		}
	}
}
