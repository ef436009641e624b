package gcs

import (
	"fmt"
	"io/fs"
	"sync"
)

// partSize is small, so that readers often have to move on to the next part.
const partSize = 256 << 10

// Series writes driver output as Dataproc does: to the objects
// <Prefix>.000000000, <Prefix>.000000001 and so on. The last one may grow, and
// an empty one ends the series.
type Series struct {
	Store          Store
	Bucket, Prefix string

	mu         sync.Mutex
	part, size int
	closed     bool
}

// URI returns the series' address, as a job or batch gives it.
func (s *Series) URI() string { return "gs://" + s.Bucket + "/" + s.Prefix }

func (s *Series) name() string { return fmt.Sprintf("%s.%09d", s.Prefix, s.part) }

// Write implements io.Writer.
func (s *Series) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return 0, fs.ErrClosed
	}
	for written := 0; written < len(text); {
		n := min(len(text)-written, partSize-s.size)
		if err := s.Store.Append(s.Bucket, s.name(), text[written:written+n]); err != nil {
			return written, err
		}
		written += n
		if s.size += n; s.size == partSize {
			s.part, s.size = s.part+1, 0
		}
	}
	return len(text), nil
}

// Close ends the series, after any parts that an earlier process wrote.
func (s *Series) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for ; ; s.part++ {
		content, info, err := s.Store.Open(s.Bucket, s.name())
		if err != nil {
			return s.Store.Append(s.Bucket, s.name(), nil)
		}
		if err := content.Close(); err != nil || info.Size == 0 {
			return err
		}
	}
}
