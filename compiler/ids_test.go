package compiler

import (
	"regexp"
	"testing"

	"pgregory.net/rapid"
)

func TestFit(t *testing.T) {
	for text, want := range map[string]string{"load-public.orders": "load-public-orders", "load-/a//b/": "load-a-b", "Load_A": "Load_A"} {
		if got := templateIDs.fit(text); got != want {
			t.Errorf("fit(%q) = %q, want %q", text, got, want)
		}
	}
	if templateIDs.fit("load-日本") == templateIDs.fit("load-中国") {
		t.Error("keys outside ASCII give one id")
	}
}

func TestMadeNamesAreValid(t *testing.T) {
	valid := map[idRules]*regexp.Regexp{
		templateIDs: regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{1,48}[A-Za-z0-9]$`),
		batchIDs:    regexp.MustCompile(`^[a-z0-9][-a-z0-9]{2,61}[a-z0-9]$`),
	}
	parameter := regexp.MustCompile(`^[A-Z_][A-Z0-9_]{0,39}$`)
	seeded := rapid.StringOfN(rapid.RuneFrom([]rune("aZ9_-./ é")), 0, 90, -1)
	for seed := range 3000 {
		text := seeded.Example(seed)
		for rules, pattern := range valid {
			if id := rules.fit(text); !pattern.MatchString(id) || pattern.MatchString(text) && id != text {
				t.Fatalf("fit(%q) = %q", text, id)
			}
		}
		if name := derivedName(text, 6); !parameter.MatchString(name) {
			t.Fatalf("derivedName(%q) = %q", text, name)
		}
	}
}
