// Package runrecord keeps named texts in a run's labels. Labels take little and
// only lowercase text, so the texts are written as a URL query, in base32, over
// numbered labels. The client writes them, and the emulator reads a batch's step.
package runrecord

import (
	"encoding/base32"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// StepKey names the id of the step that a batch runs.
const StepKey = "s"

const (
	// label, with a number from 1, holds a part of the record.
	label        = "dpflow-record-"
	longestLabel = 63
)

// ErrDamaged tells of labels that hold no record.
var ErrDamaged = errors.New("its " + label + "* labels are missing or damaged")

func encoding() *base32.Encoding {
	return base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)
}

// Text returns the record as one text, which is equal only for equal records.
func Text(record map[string]string) string {
	query := url.Values{}
	for key, value := range record {
		query.Set(key, value)
	}
	return query.Encode()
}

// Labels returns as many labels as it takes to hold the record.
func Labels(record map[string]string) map[string]string {
	labels := map[string]string{}
	for part := range slices.Chunk(encoding().AppendEncode(nil, []byte(Text(record))), longestLabel) {
		labels[label+strconv.Itoa(len(labels)+1)] = string(part)
	}
	return labels
}

// Read returns the record in an object's labels, which is empty if there is none.
func Read(labels map[string]string) (map[string]string, error) {
	var packed strings.Builder
	for i := 1; labels[label+strconv.Itoa(i)] != ""; i++ {
		packed.WriteString(labels[label+strconv.Itoa(i)])
	}
	text, decodeErr := encoding().DecodeString(packed.String())
	query, parseErr := url.ParseQuery(string(text))
	if decodeErr != nil || parseErr != nil {
		return nil, ErrDamaged
	}
	record := map[string]string{}
	for key := range query {
		record[key] = query.Get(key)
	}
	return record, nil
}
