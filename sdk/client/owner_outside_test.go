//go:build outside

package client

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestFileOwnerInARepository(t *testing.T) {
	for name, remote := range map[string]string{"origin": "https://git.example/acme/data.git", "upstream": "git@git.example:acme/data"} {
		root := t.TempDir()
		for _, args := range [][]string{{"init"}, {"remote", "add", name, remote}} {
			if output, err := exec.Command("git", append([]string{"-C", root}, args...)...).CombinedOutput(); err != nil {
				t.Fatalf("git %v: %v\n%s", args, err, output)
			}
		}
		if err := os.Mkdir(filepath.Join(root, "sales"), 0o777); err != nil {
			t.Fatal(err)
		}
		want := Owner{Name: "main--prod", Origin: "git.example/acme/data/sales/"}
		if got := FileOwner(t.Context(), filepath.Join(root, "sales", "main.dpf"), "prod"); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
