// Package ui serves a local page on which to start a crawl, watch it and read
// its report. It uses the pipeline as any embedder could.
package ui

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/report/page"
)

var (
	//go:embed ui.html
	body string
	//go:embed ui.css
	style string
	//go:embed ui.js
	script string
)

const (
	maxForm = 64 << 10
	maxJobs = 8 // crawls that are kept, for the tabs that show them
)

// Options say how a [Server] crawls.
type Options struct {
	// Port is on 127.0.0.1. With 0 the system picks a free one.
	Port int
	// Config is what each crawl starts from. Its seeds and folders are not used.
	Config pipecrawl.Config
	// New makes each crawl's pipeline. With render, that runs the pages' scripts.
	New func(cfg pipecrawl.Config, render bool) (*pipecrawl.Pipeline, error)
}

// A Server runs one crawl at a time, and keeps the last few.
type Server struct {
	options  Options
	listener net.Listener
	token    string

	mu     sync.Mutex
	jobs   []*job // the oldest first
	closed bool
}

// Listen opens the server's port. Call [Server.Serve] next.
func Listen(o Options) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(o.Port)))
	if err != nil {
		return nil, err
	}
	return &Server{options: o, listener: listener, token: rand.Text()}, nil
}

// URL returns the address of the page, with the token that every request needs.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/?token=%s", s.listener.Addr(), s.token) }

// Serve answers until ctx is done. Then it ends the crawl, and removes the files of all.
func (s *Server) Serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.home)
	mux.HandleFunc("GET /state", s.state)
	mux.HandleFunc("POST /go", s.start)
	mux.HandleFunc("POST /stop", s.stop)
	mux.HandleFunc("GET /report.html", s.result("text/html; charset=utf-8", func(j *job) *spool { return j.report }))
	mux.HandleFunc("GET /crawl.ndjson", s.result("application/x-ndjson", func(j *job) *spool { return j.records }))
	server := &http.Server{Handler: s.guard(mux), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // Serve reports a failing listener

	err := server.Serve(s.listener)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, j := range s.jobs {
		j.discard()
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// guard keeps out other users of the machine, by the token, and pages in the
// user's browser, which may also have pointed a name of their own at loopback.
// The Host may have any port, as it does through a tunnel.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'self'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		host, own := (&url.URL{Host: r.Host}).Hostname(), "http://"+r.Host
		switch {
		case host != "127.0.0.1" && host != "localhost":
			http.Error(w, "Refused: the Host is not 127.0.0.1 or localhost.", http.StatusForbidden)
		case cmp.Or(r.Header.Get("Origin"), own) != own:
			http.Error(w, "Refused: the request comes from another Origin.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(s.token)) != 1:
			http.Error(w, "Refused: the token is wrong. Open the whole URL that pipecrawl ui printed.", http.StatusForbidden)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxForm)
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) home(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = page.Page{ // the browser may have gone
		Title: "pipecrawl", Body: body, Style: style, Script: script,
		Allow: "connect-src 'self'; frame-src 'self'",
		Data: struct {
			MaxRows int     `json:"maxRows"`
			Choices choices `json:"choices"`
		}{maxRows, choicesOf(s.options.Config)},
	}.Write(w)
}

// find returns the crawl with an ID, or the latest for "". It is nil if there is none.
func (s *Server) find(id string) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range slices.Backward(s.jobs) {
		if id == "" || j.id == id {
			return j
		}
	}
	return nil
}

const notKept = "This crawl is no longer kept. Press Go to run it again."

// state leaves out the rows that the page says it has: ?crawl=ID&rows=N.
func (s *Server) state(w http.ResponseWriter, r *http.Request) {
	var now state
	if j := s.find(r.FormValue("crawl")); j != nil {
		has, _ := strconv.Atoi(r.FormValue("rows")) // 0 for a page that has none
		now = j.snapshot(has)
	} else if r.FormValue("crawl") != "" {
		now.Error = notKept
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(now) // the browser may have gone
}

// start answers with the ID of the new crawl.
func (s *Server) start(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		http.Error(w, "pipecrawl ui is ending.", http.StatusServiceUnavailable)
		return
	}
	if n := len(s.jobs); n > 0 && !s.jobs[n-1].finished() {
		http.Error(w, fmt.Sprintf("A crawl of %s is running. Stop it first: in its own tab, or at the URL that pipecrawl ui printed.",
			s.jobs[n-1].url), http.StatusConflict)
		return
	}
	j, err := startJob(s.options, r.PostForm.Get("url"), readChoices(r.PostForm))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if len(s.jobs) == maxJobs {
		s.jobs[0].discard()
		s.jobs = slices.Delete(s.jobs, 0, 1)
	}
	s.jobs = append(s.jobs, j)
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, j.id) // the browser may have gone
}

func (s *Server) stop(_ http.ResponseWriter, r *http.Request) {
	if j := s.find(r.FormValue("crawl")); j != nil {
		j.stop()
	}
}

func (s *Server) result(contentType string, file func(*job) *spool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch j := s.find(r.FormValue("crawl")); {
		case j == nil && r.FormValue("crawl") != "":
			http.Error(w, notKept, http.StatusNotFound)
		case j == nil || !j.finished() || file(j).size == 0:
			http.Error(w, "No crawl has finished with any pages.", http.StatusNotFound)
		default:
			w.Header().Set("Content-Type", contentType)
			http.ServeContent(w, r, "", time.Time{}, file(j).reader())
		}
	}
}
