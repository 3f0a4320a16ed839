package ui

import (
	"fmt"
	"io"
	"os"
)

// A spool is a temporary file that is written once, and then read by many.
type spool struct {
	file *os.File
	size int64
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "pipecrawl-ui-")
	if err != nil {
		return nil, fmt.Errorf("cannot keep the crawl in the temporary folder: %w", err)
	}
	_ = os.Remove(file.Name()) // where an open file can be removed, not even a kill leaves it behind
	return &spool{file: file}, nil
}

func (s *spool) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.size += int64(n)
	return n, err
}

func (s *spool) reader() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

// discard makes further reads and writes fail.
func (s *spool) discard() {
	_ = s.file.Close() // nothing in it is wanted
	_ = os.Remove(s.file.Name())
}
