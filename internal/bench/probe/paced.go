package main

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"
)

const (
	latency     = 50 * time.Millisecond
	weakWorkers = 2
	tokenRate   = 10 // a second, and also the most that are saved
)

// A pacedSite is a tree whose pages take 50 ms. Of the kind "weak" it serves two
// at once, and of the kind "bucket" it answers 429 when it is out of tokens.
type pacedSite struct {
	workers chan struct{}

	mu     sync.Mutex
	owed   float64 // tokens
	last   time.Time
	totals struct{ Requests, Refused, Seconds float64 }
}

func (s *pacedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, kind := time.Now(), r.PathValue("kind")
	refused := kind == "bucket" && !s.takeToken()
	if kind == "weak" {
		s.workers <- struct{}{}
		defer func() { <-s.workers }()
	}
	time.Sleep(latency)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.totals.Requests++
	if s.totals.Seconds += time.Since(start).Seconds(); refused {
		s.totals.Refused++
		w.WriteHeader(http.StatusTooManyRequests)
	} else {
		_, _ = w.Write(tree(r))
	}
}

func (s *pacedSite) takeToken() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.owed, s.last = max(s.owed-tokenRate*time.Since(s.last).Seconds(), 0), time.Now(); s.owed+1 > tokenRate {
		return false
	}
	s.owed++
	return true
}

// report gives the totals, and starts afresh.
func (s *pacedSite) report(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = json.NewEncoder(w).Encode(s.totals)
	s.owed, s.totals.Requests, s.totals.Refused, s.totals.Seconds = 0, 0, 0, 0
}
