// Package gcs holds Cloud Storage objects, in memory or in a folder, and
// serves the part of the JSON API that reads and writes them.
package gcs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"
)

// ErrName marks a bucket or object name that cannot be used.
var ErrName = errors.New("invalid name")

// Info describes an object. Its generation is Updated in microseconds.
type Info struct {
	Name    string
	Size    int64
	Updated time.Time
}

// Store holds objects. Every bucket exists. A missing object gives
// fs.ErrNotExist.
type Store interface {
	Open(bucket, name string) (io.ReadSeekCloser, Info, error)
	// Put makes the object appear whole, or not at all.
	Put(bucket, name string, content io.Reader) error
	Append(bucket, name string, content []byte) error
	Delete(bucket, name string) error
	// List returns the objects whose names start with prefix, sorted by name.
	List(bucket, prefix string) ([]Info, error)
}

// Split returns the bucket and the object that a gs:// URI names.
func Split(uri string) (bucket, name string, err error) {
	rest, ok := strings.CutPrefix(uri, "gs://")
	if bucket, name, _ = strings.Cut(rest, "/"); !ok || bucket == "" {
		return "", "", fmt.Errorf("%w: %q is not of the form gs://bucket/object", ErrName, uri)
	}
	return bucket, name, nil
}

// Memory is a Store that keeps nothing on disk. Its zero value is empty.
type Memory struct {
	mu      sync.Mutex
	buckets map[string]map[string]object
}

type object struct {
	content []byte
	updated time.Time
}

type nopCloser struct{ io.ReadSeeker }

func (nopCloser) Close() error { return nil }

// Open implements Store.
func (m *Memory) Open(bucket, name string) (io.ReadSeekCloser, Info, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	found, ok := m.buckets[bucket][name]
	if !ok {
		return nil, Info{}, fs.ErrNotExist
	}
	return nopCloser{bytes.NewReader(found.content)}, Info{name, int64(len(found.content)), found.updated}, nil
}

// Put implements Store.
func (m *Memory) Put(bucket, name string, content io.Reader) error {
	data, err := io.ReadAll(content)
	if err == nil {
		m.change(bucket, name, func([]byte) []byte { return data })
	}
	return err
}

// Append implements Store.
func (m *Memory) Append(bucket, name string, content []byte) error {
	m.change(bucket, name, func(old []byte) []byte { return append(old, content...) })
	return nil
}

func (m *Memory) change(bucket, name string, edit func([]byte) []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.buckets == nil {
		m.buckets = map[string]map[string]object{}
	}
	if m.buckets[bucket] == nil {
		m.buckets[bucket] = map[string]object{}
	}
	m.buckets[bucket][name] = object{edit(m.buckets[bucket][name].content), time.Now()}
}

// Delete implements Store.
func (m *Memory) Delete(bucket, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, ok := m.buckets[bucket][name]; !ok {
		return fs.ErrNotExist
	}
	delete(m.buckets[bucket], name)
	return nil
}

// List implements Store.
func (m *Memory) List(bucket, prefix string) ([]Info, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var infos []Info
	for name, found := range m.buckets[bucket] {
		if strings.HasPrefix(name, prefix) {
			infos = append(infos, Info{name, int64(len(found.content)), found.updated})
		}
	}
	return sorted(infos), nil
}

func sorted(infos []Info) []Info {
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Name, b.Name) })
	return infos
}
