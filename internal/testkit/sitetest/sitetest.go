// Package sitetest serves small sites on loopback for tests, and logs what
// they are asked.
package sitetest

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Routes answer requests by their target, as it was sent. "*" answers the
// rest, except for /robots.txt. Without it, those get a 404.
type Routes map[string]http.HandlerFunc

// A Request is one that a site has received.
type Request struct {
	Target string
	Header http.Header
	At     time.Time
}

// A Site is a running server.
type Site struct {
	*httptest.Server

	mu           sync.Mutex
	log          []Request
	active, peak int
}

// Serve starts a site, which ends with the test.
func Serve(t testing.TB, routes Routes) *Site {
	s := newSite(t, routes)
	s.Start()
	return s
}

// ServeTLS is like Serve, with TLS and HTTP/2.
func ServeTLS(t testing.TB, routes Routes) *Site {
	s := newSite(t, routes)
	s.EnableHTTP2, s.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	s.StartTLS()
	return s
}

func newSite(t testing.TB, routes Routes) *Site {
	s := new(Site)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.log = append(s.log, Request{r.RequestURI, r.Header, time.Now()})
		s.active++
		s.peak = max(s.peak, s.active)
		s.mu.Unlock()
		defer func() {
			s.mu.Lock()
			s.active--
			s.mu.Unlock()
		}()
		route := routes[r.RequestURI]
		if route == nil && r.RequestURI != "/robots.txt" {
			route = routes["*"]
		}
		if route == nil {
			route = http.NotFound
		}
		route(w, r)
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// Log returns every request so far, in order.
func (s *Site) Log() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

// Fetched returns the targets of the requests so far, robots.txt aside, sorted.
func (s *Site) Fetched() (targets []string) {
	for _, r := range s.Log() {
		if r.Target != "/robots.txt" {
			targets = append(targets, r.Target)
		}
	}
	slices.Sort(targets)
	return targets
}

// Times returns when the targets were requested, or all but robots.txt if none is named.
func (s *Site) Times(targets ...string) (times []time.Time) {
	for _, r := range s.Log() {
		if slices.Contains(targets, r.Target) || len(targets) == 0 && r.Target != "/robots.txt" {
			times = append(times, r.At)
		}
	}
	return times
}

// Peak returns the most requests that the site has handled at once.
func (s *Site) Peak() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peak
}

// Reply answers with a body, in which {origin} stands for the site's own.
// header holds names and values in turn.
func Reply(status int, contentType, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fill := strings.NewReplacer("{origin}", "http://"+r.Host).Replace
		w.Header().Set("Content-Type", contentType)
		for pair := range slices.Chunk(header, 2) {
			w.Header().Add(pair[0], fill(pair[1]))
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, fill(body)) // the client may have had enough
	}
}

// HTML answers with markup.
func HTML(body string, header ...string) http.HandlerFunc {
	return Reply(http.StatusOK, "text/html; charset=utf-8", body, header...)
}

// Text answers with plain text.
func Text(body string) http.HandlerFunc { return Reply(http.StatusOK, "text/plain", body) }

// Status answers with a status and no body.
func Status(status int, header ...string) http.HandlerFunc {
	return Reply(status, "text/plain", "", header...)
}

// Redirect answers with a redirect.
func Redirect(status int, location string, header ...string) http.HandlerFunc {
	return Status(status, append(header, "Location", location)...)
}

// Links answers with a page that links to each reference.
func Links(refs ...string) http.HandlerFunc {
	var b strings.Builder
	for _, ref := range refs {
		fmt.Fprintf(&b, `<a href="%s">link</a>`, ref)
	}
	return HTML(b.String())
}

// Tree answers as a site of n pages, / and /1 to /n-1, each with links to
// three more and back to the root.
func Tree(n int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Path[1:]) // the root is 0
		refs := []string{"/"}
		for child := 3*page + 1; child <= 3*page+3 && child < n; child++ {
			refs = append(refs, "/"+strconv.Itoa(child))
		}
		Links(refs...)(w, r)
	}
}

// Titled answers as h does, with the request's target as the title of the page.
func Titled(h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h(w, r)
		_, _ = fmt.Fprintf(w, "<title>Page %s</title>", r.URL.RequestURI())
	}
}

// Slow answers as h does after a wait, unless the client has gone by then.
func Slow(wait time.Duration, h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(wait):
			h(w, r)
		case <-r.Context().Done():
		}
	}
}

// InTurn answers with each handler once, and then with the last for good.
func InTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		h := handlers[0]
		handlers = handlers[min(1, len(handlers)-1):]
		mu.Unlock()
		h(w, r)
	}
}

// Missing skips a test that needs a program which is not installed. In CI, which
// installs all of them, it fails the test instead.
func Missing(t testing.TB, program string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", program)
	}
	t.Skipf("%s is not installed", program)
}
