package client

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dpflow/dpflow/compiler/plan"
	"github.com/dpflow/dpflow/internal/secret"
	"github.com/dpflow/dpflow/model"
)

// Labels reach billing exports, so two kinds of param are kept out of them. Of
// a private one they hold a digest. Of a secret they hold nothing, since a
// password can be guessed from its digest.

// secretParams returns the names of the params that are secrets: by their name,
// by their value, or by the place that a binding gives them in bound.
func secretParams(pipeline, bound *plan.Pipeline, params map[string]string) map[string]bool {
	secrets := map[string]bool{}
	for name, value := range params {
		if isSecret(name, value) {
			secrets[name] = true
		}
	}
	for i, stage := range pipeline.Stages {
		if len(secrets) == len(params) || len(stage.Bindings) == 0 {
			continue
		}
		holdSecret := secret.Fields(bound.Stages[i].Object())
		for _, binding := range stage.Bindings {
			if !holdSecret(binding.Fields) {
				continue
			}
			for name := range params {
				if strings.Contains(binding.Text, model.ParamRef(name)) {
					secrets[name] = true
				}
			}
		}
	}
	return secrets
}

func isSecret(name, value string) bool {
	return value != "" && mentions(name, "passw", "passphrase", "pwd", "secret", "credential") || secret.Is(name, value)
}

// withoutSecrets rewords an error that quotes a secret param.
func withoutSecrets(err error, params map[string]string) error {
	for name, value := range params {
		if err != nil && isSecret(name, value) {
			err = errors.New(strings.ReplaceAll(err.Error(), strconv.Quote(value), "(secret)"))
		}
	}
	return err
}

// private reports whether a param might be a key or a token that no rule knows.
func private(name, value string) bool {
	return strings.HasSuffix(strings.ToLower(name), "key") || mentions(name, "token", "auth", "pass") || looksRandom(value)
}

func mentions(name string, words ...string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// looksRandom finds a long run of letters and digits that is neither a number
// nor made of words in one case.
func looksRandom(value string) bool {
	const shortestKey = 12
	runs := strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(runs, func(run string) bool {
		has := func(class func(rune) bool) bool { return strings.ContainsFunc(run, class) }
		return len(run) >= shortestKey && (has(unicode.IsDigit) && has(unicode.IsLetter) || has(unicode.IsUpper) && has(unicode.IsLower))
	})
}
