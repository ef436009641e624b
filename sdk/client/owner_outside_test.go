//go:build outside

package client

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestFileOwnerInARepository(t *testing.T) {
	for _, remote := range []string{"https://git.example/acme/data.git", "git@git.example:acme/data"} {
		root := t.TempDir()
		for _, args := range [][]string{{"init"}, {"remote", "add", "origin", remote}} {
			if output, err := exec.Command("git", append([]string{"-C", root}, args...)...).CombinedOutput(); err != nil {
				t.Fatalf("git %v: %v\n%s", args, err, output)
			}
		}
		if err := os.Mkdir(filepath.Join(root, "sales"), 0o777); err != nil {
			t.Fatal(err)
		}
		want := Owner{Name: "main--prod", Folder: "/sales/", Origin: "acme/data/sales/"}
		if got := FileOwner(t.Context(), filepath.Join(root, "sales", "main.dpf"), "prod"); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
