package dsl

import (
	"strings"
	"testing"
)

func TestFormat(t *testing.T) {
	const (
		untidy = "# top\npipeline \"p\"{\n\ttimeout=\"3h\" # why\nruns_on=cluster.etl /* how */\njob \"hive\" \"a\" {\nqueries=[<<EOT\n  select  $${a:b}\nEOT\n]\nn=007\n}\n}"
		tidy   = "# top\npipeline \"p\" {\n  timeout = \"3h\" # why\n  runs_on = cluster.etl /* how */\n  job \"hive\" \"a\" {\n    queries = [<<EOT\n  select  $${a:b}\nEOT\n    ]\n    n = 007\n  }\n}\n"
	)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for src, want := range map[string]string{
		"":                      "",
		untidy:                  tidy,
		tidy:                    tidy,
		crlf(untidy):            crlf(tidy),
		"\ufeff" + crlf(untidy): "\ufeff" + crlf(tidy),
	} {
		if got, found := Format("a.dpf", []byte(src)); string(got) != want || len(found) > 0 {
			t.Errorf("Format(%q) = %q, %v; want %q", src, got, found, want)
		}
	}
}

func TestFormatRefuses(t *testing.T) {
	times := strings.Repeat
	for name, c := range map[string]struct{ value, rule string }{
		"another language's variable": {`"${hiveconf:x}"`, "syntax"},
		"a missing comma":             {`["a" "b"]`, "syntax"},
		"Latin-1":                     {"\"\xe9\"", "encoding"},
		"deep nesting":                {times("[\n", 1e4) + times("]\n", 1e4), "limit"},
		"vast indentation":            {times("[\n", 190) + times("1,\n", 2e5) + times("]\n", 190), "limit"},
		"vast alignment":              {"{\n" + times("k", 1e5) + " = 1\n" + times("k = 1\n", 1e3) + "}", "limit"},
		"vast comment alignment":      {"[\n" + times("k", 1e5) + ", #\n" + times("k, #\n", 1e3) + "]", "limit"},
	} {
		got, found := Format("a.dpf", []byte("pipeline \"p\" {\njob \"a\" \"b\" {\nx = "+c.value+"\n}\n}\n"))
		if got != nil || len(found) != 1 || found[0].Rule != c.rule {
			t.Errorf("%s: got %d bytes and %v", name, len(got), found)
		}
	}
}
