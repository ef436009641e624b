package starter

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestNothingIsWrittenThroughABrokenLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege there")
	}
	for _, name := range []string{"README.md", "jobs"} {
		dir, elsewhere := t.TempDir(), t.TempDir()
		if err := os.Symlink(filepath.Join(elsewhere, "absent"), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		_, err := Write(t.Context(), dir)
		here, _ := os.ReadDir(dir)
		there, _ := os.ReadDir(elsewhere)
		if err == nil || !strings.Contains(err.Error(), name) || len(here) != 1 || len(there) != 0 {
			t.Errorf("%s: got %v, and the folders hold %v and %v", name, err, here, there)
		}
	}
}
