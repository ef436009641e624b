package spark

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestJobsFitInMemory(t *testing.T) {
	for cores := 1; cores <= 128; cores *= 2 {
		for memory := int64(2 << 30); memory <= 512<<30; memory += memory / 3 {
			s := divide(cores, memory)
			if s.jobs < 1 || s.heap < smallestHeap || int64(s.jobs)*s.heap*3/2 > memory*6/10 || memory >= 8<<30 && s.jobs < 2 {
				t.Errorf("%d cores and %d MB give %+v", cores, memory>>20, s)
			}
		}
	}
}

func TestHeapIsTheLeastOfAskedAndAvailable(t *testing.T) {
	for asked, want := range map[string]string{"": "2g", "200g": "2g", "1g": "1g", "1m": "512m"} {
		if got := (size{2, 1, 2 << 30}).scale(map[string]string{"spark.executor.memory": asked})["spark.driver.memory"]; got != want {
			t.Errorf("%q gives %s, want %s", asked, got, want)
		}
	}
}

func TestFindFollowsEachLayout(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the layouts are those of Unix")
	}
	for _, home := range []string{".", "libexec", "lib/python3.12/site-packages/pyspark"} {
		prefix, _ := filepath.EvalSymlinks(t.TempDir())
		t.Setenv("PATH", filepath.Join(prefix, "bin"))
		for _, name := range []string{"SPARK_HOME", "JAVA_HOME", "PYSPARK_PYTHON"} {
			t.Setenv(name, "")
		}
		add := func(name string) {
			file := filepath.Join(prefix, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o700)); err != nil {
				t.Fatal(err)
			}
		}
		wantError := func(want string) {
			if _, err := Find(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", home, err, want)
			}
		}
		wantError("pip install")
		add("bin/spark-submit")
		add(home + "/jars/spark-core_2.13-4.0.1.jar")
		wantError("no Java")
		add("bin/java")
		if found, err := Find(); err != nil || found.Home != filepath.Join(prefix, home) || found.Version != "4.0.1" {
			t.Errorf("%s: got %+v, %v", home, found, err)
		}
	}
}

func TestTarCannotWriteThroughItsLinks(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, entry := range []*tar.Header{
		{Name: "bin/tool", Typeflag: tar.TypeReg, Mode: 0o755},
		{Name: "same", Typeflag: tar.TypeLink, Linkname: "bin/tool"},
		{Name: "out", Typeflag: tar.TypeSymlink, Linkname: outside},
		{Name: "out/file", Typeflag: tar.TypeReg},
	} {
		if err := archive.WriteHeader(entry); err != nil {
			t.Fatal(err)
		}
	}
	file := filepath.Join(dir, "env.tar")
	if err := errors.Join(archive.Close(), os.WriteFile(file, data.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	err := unpack(file, dir, "env")
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
		t.Errorf("got %v, and %v outside", err, written)
	}
	if _, err := os.Stat(filepath.Join(dir, "env", "same")); err != nil {
		t.Error(err)
	}
}
