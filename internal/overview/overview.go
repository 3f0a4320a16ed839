// Package overview holds what the status command shows of a stored crawl.
package overview

import (
	"time"

	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// Status is how a stored crawl stands, as seen from outside it.
type Status struct {
	frontier.Counts
	Workers []Worker   // those that are running
	Hosts   []HostLoad // those with the most queued, the busiest first
}

// A Worker is a process that is running a crawl.
type Worker struct {
	Name  string
	Hosts int // with work, that it owns
	Seen  time.Time
}

// HostLoad is a host's share of a crawl.
type HostLoad struct {
	Name          string
	Pages, Queued int
}
