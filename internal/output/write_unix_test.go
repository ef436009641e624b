//go:build unix

package output

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWriteFileKeepsModeAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("target", "link"))
	must(t, WriteFile("link", []byte("1")))
	must(t, os.Chmod("target", 0o772))
	must(t, WriteFile("link", []byte("2")))
	info, err := os.Stat("target")
	must(t, err)
	if diff := cmp.Diff(map[string]string{"link": "2", "target": "2"}, tree(t, ".")); diff != "" || info.Mode() != 0o772 {
		t.Error(info.Mode(), diff)
	}
}

// A limit on the size of files makes a write fail part way, as a full disk does.
func TestNoRoom(t *testing.T) {
	dir := t.TempDir()
	must(t, WriteDir(dir, map[string][]byte{"a": []byte("1"), "b": []byte("1"), "old": nil}))
	before := tree(t, dir)
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	large := make([]byte, 2<<20)
	for _, err := range []error{WriteDir(dir, map[string][]byte{"a": []byte("2"), "b": large}), WriteFile(filepath.Join(dir, "b"), large)} {
		if diff := cmp.Diff(before, tree(t, dir)); !errors.Is(err, syscall.EFBIG) || !strings.Contains(err.Error(), "/b:") || diff != "" {
			t.Error(err, diff)
		}
	}
}
