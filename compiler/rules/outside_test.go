//go:build outside

package rules_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dpflow/dpflow/internal/outside"
	"github.com/dpflow/dpflow/model"
)

// mistake is a sample with one fault, and the nearest file without it.
type mistake struct {
	name     string
	bad, ok  []byte
	line     int
	severity model.Severity
}

func mistakes(t *testing.T) []mistake {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(outside.Shared(t, "mistakes"), "*.bad.yaml"))
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	var all []mistake
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".bad.yaml")
		m := mistake{name: filepath.Base(stem), bad: read(t, path), ok: read(t, stem+".ok.yaml")}
		for i, line := range strings.Split(string(m.bad), "\n") {
			if _, severity, marked := strings.Cut(line, "# want: "); marked {
				m.line, m.severity = i+1, model.Severity(strings.TrimSpace(severity))
			}
		}
		all = append(all, m)
	}
	return all
}

func TestMistakes(t *testing.T) {
	for _, m := range mistakes(t) {
		t.Run(m.name, func(t *testing.T) {
			found := checkFile("bad.yaml", m.bad, model.Env{})
			if len(found) != 1 || found[0].Range.Start.Line != m.line || found[0].Severity != m.severity {
				t.Errorf("want one %s, on line %d; got:\n%v", m.severity, m.line, found)
			}
			for _, d := range checkFile("ok.yaml", m.ok, model.Env{}) {
				t.Errorf("in the correct file: %v", d)
			}
		})
	}
}

// Real files that fit the schema draw errors only for an image that has been
// withdrawn since, and in one file for a parameter that names a whole list.
func TestCorpus(t *testing.T) {
	root := outside.Shared(t, "corpus")
	rows := strings.Split(strings.TrimSpace(string(read(t, filepath.Join(root, "MANIFEST.tsv")))), "\n")
	for _, row := range rows[1:] {
		cells := strings.Split(row, "\t")
		src, err := os.ReadFile(filepath.Join(root, cells[0]))
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range checkFile(cells[0], src, model.Env{}) {
			if strings.HasPrefix(d.Rule, "api-") {
				continue
			}
			t.Log(d)
			if slices.Contains(cells, "valid") && d.Severity == model.Error && d.Rule != "version-retired" && !strings.Contains(d.Message, "is a whole list") {
				t.Errorf("in a valid file: %v", d)
			}
		}
	}
}
