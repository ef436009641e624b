package client

import (
	"cmp"
	"encoding/base32"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A record is what a later process must know about a run and cannot read from
// its jobs: above all its params. Labels take little and only lowercase text,
// so a record is written as a URL query, in base32, over numbered labels.
//
// A value that is private or too long is kept as a digest instead. It can then
// be checked but not recovered, and the caller has to give it again. If there
// is no room even for those, one digest stands for all the inputs.
type record map[string]string

// The keys of a record.
const (
	// The inputs: each param under paramKey and its name, and the selection.
	paramKey = "p."
	onlyKey  = "only"
	skipKey  = "skip"
	// hiddenKey, before an input's key, holds its digest; alone, that of all.
	hiddenKey = "~"

	// stepsKey is how many steps must have succeeded for the run to be whole.
	stepsKey = "n"
	// stepKey is the step that a batch runs.
	stepKey = "s"
	// sizeKey and rateKey describe a workflow's cluster, which is gone later.
	sizeKey = "c"
	rateKey = "r"
)

// mostRecordLabels holds about 460 bytes.
const mostRecordLabels = 12

func recordEncoding() *base32.Encoding {
	return base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)
}

func (r record) text() string {
	query := url.Values{}
	for key, value := range r {
		query.Set(key, value)
	}
	return query.Encode()
}

// hide replaces an input by its digest, salted with the run's id.
func (r record) hide(key, run string) {
	r[hiddenKey+key] = digest(run, r[key])
	delete(r, key)
}

// private reports whether a param's name suggests that its value should stay
// out of labels, which reach billing exports.
func private(key string) bool {
	key = strings.ToLower(key)
	return strings.HasSuffix(key, "key") || slices.ContainsFunc([]string{"passw", "pwd", "secret", "token", "credential"}, func(word string) bool {
		return strings.Contains(key, word)
	})
}

// pack returns labels that hold the inputs and the facts: at most room, unless
// the least that will do is more. With encrypted set, no param's value is kept.
func pack(run string, inputs, facts record, encrypted bool, room int) map[string]string {
	room = min(room, mostRecordLabels)
	whole := record{}
	maps.Copy(whole, inputs)
	maps.Copy(whole, facts)
	fits := func() bool { return recordEncoding().EncodedLen(len(whole.text())) <= room*longestLabel }
	longestFirst := slices.SortedFunc(maps.Keys(inputs), func(a, b string) int {
		return cmp.Or(len(inputs[b])-len(inputs[a]), strings.Compare(a, b))
	})
	for _, key := range longestFirst {
		if strings.HasPrefix(key, paramKey) && (encrypted || private(key)) {
			whole.hide(key, run)
		}
	}
	for _, key := range longestFirst {
		if _, shown := whole[key]; shown && len(inputs[key]) > len(digest()) && !fits() {
			whole.hide(key, run)
		}
	}
	if !fits() {
		whole = record{hiddenKey: digest(run, inputs.text())}
		maps.Copy(whole, facts)
	}
	if !fits() {
		delete(whole, sizeKey)
		delete(whole, rateKey)
	}
	labels := map[string]string{}
	for part := range slices.Chunk(recordEncoding().AppendEncode(nil, []byte(whole.text())), longestLabel) {
		labels[labelRecord+strconv.Itoa(len(labels)+1)] = string(part)
	}
	return labels
}

// unpack reads the record in an object's labels. Labels that someone has
// edited give an error, never other values.
func unpack(labels map[string]string) (record, error) {
	var packed strings.Builder
	for i := 1; labels[labelRecord+strconv.Itoa(i)] != ""; i++ {
		packed.WriteString(labels[labelRecord+strconv.Itoa(i)])
	}
	text, decodeErr := recordEncoding().DecodeString(packed.String())
	query, parseErr := url.ParseQuery(string(text))
	if decodeErr != nil || parseErr != nil || !query.Has(stepsKey) {
		return nil, errors.New("its " + labelRecord + "* labels are missing or damaged")
	}
	r := record{}
	for key := range query {
		r[key] = query.Get(key)
	}
	return r, nil
}

// params returns the params whose values were kept.
func (r record) params() map[string]string {
	params := map[string]string{}
	for key, value := range r {
		if name, ok := strings.CutPrefix(key, paramKey); ok {
			params[name] = value
		}
	}
	return params
}

// admits reports how inputs differ from those that the run was started with.
// The selection of steps may change, but may not be forgotten.
func (r record) admits(run string, inputs record) error {
	if all, ok := r[hiddenKey]; ok && all != digest(run, inputs.text()) {
		return errors.New("it was started with other params or steps, too many to be kept; give the same ones again")
	}
	var failures []error
	for _, key := range slices.Sorted(maps.Keys(inputs)) {
		name, isParam := strings.CutPrefix(key, paramKey)
		if was, ok := r[key]; ok && isParam && was != inputs[key] {
			failures = append(failures, fmt.Errorf("it was started with param %s = %q, not %q", name, was, inputs[key]))
		}
		if was, ok := r[hiddenKey+key]; ok && isParam && was != digest(run, inputs[key]) {
			failures = append(failures, fmt.Errorf("it was started with another value of param %s, which was too long or private to be kept; give the same one again", name))
		}
	}
	if r[hiddenKey+onlyKey]+r[hiddenKey+skipKey] != "" && inputs[onlyKey]+inputs[skipKey] == "" {
		failures = append(failures, errors.New("it was started with a choice of steps too long to be kept; give it again"))
	}
	return errors.Join(failures...)
}
