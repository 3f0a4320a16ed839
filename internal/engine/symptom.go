package engine

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// maxWall is the size of the largest body that may be a wall in place of a page.
const maxWall = 256 << 10

// A grade says what it takes for an attempt to be an answer.
type grade uint8

const (
	exempt   grade = iota // nothing: no request was made, or none that tells of a host
	served                // a 2xx or 304, which may yet be one wall for all pages
	ordinary              // a 404 or a redirect, of which healthy sites have some
	closed                // a 401, a 403, a way to log in or a lasting error: the rest of the host must be open
	failed                // a 5xx or an error that may pass: the same, and it is retried first
	refused               // a rate limit or a challenge, which is retried and is never an answer
)

// A symptom is what one attempt shows of its host.
type symptom struct {
	grade       grade
	fingerprint uint64 // equal for attempts that came out alike, or 0 for one that is like no other
	cause       string // of anything but served; there it is the title

	status int          // of a failure,
	err    *stage.Error // or its error

	strain   bool // the host may be overloaded
	timeout  bool
	limited  bool // by a 429
	missing  bool
	common   bool // healthy sites have several like it, as they have 404s and moves
	login    bool // it asks to log in
	html     bool
	deadEnd  bool // it says something, and has no link into its site
	untitled bool // it is no dead end and has no title, so that its fingerprint says little
}

// symptomOf judges a response by its head, or the lack of one.
func symptomOf(p *stage.Page) symptom {
	err := p.Error
	switch {
	case p.Zone == urlx.Folder || err != nil && err.Kind == stage.KindFile || p.ReturnsTo() != "":
		return symptom{}
	case err != nil && err.Kind == stage.KindUnavailable:
		return symptom{grade: refused, fingerprint: xxh3.HashString(string(err.Kind)), cause: err.Message}
	case err != nil && err.Temporary:
		return errorSymptom(failed, err)
	case p.Status == 0 && (err == nil || err.Kind == stage.KindStage || err.Kind == stage.KindTooLarge):
		return symptom{}
	case p.Status == 0:
		return errorSymptom(closed, err)
	case p.Status != http.StatusOK && (p.Header().Get("Cf-Mitigated") != "" || p.Header().Get("X-Amzn-Waf-Action") != ""):
		return challengeSymptom()
	case p.Status/100 == 2 || p.Status == http.StatusNotModified:
		return symptom{grade: served, html: p.IsHTML() || p.Status == http.StatusNotModified}
	case p.Location != "":
		return redirectSymptom(p)
	}
	cause := strings.TrimSpace(fmt.Sprintf("status %d %s", p.Status, http.StatusText(p.Status)))
	s := symptom{grade: ordinary, fingerprint: uint64(p.Status), status: p.Status, common: true, cause: cause}
	switch p.Status {
	case http.StatusNotFound, http.StatusGone:
		s.missing = true
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		s.grade, s.login = closed, p.Status == http.StatusUnauthorized
	case http.StatusTooManyRequests:
		s.grade, s.strain, s.limited = refused, true, true
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		s.grade, s.strain = failed, true
	default:
		if p.Status/100 == 5 || p.Status == http.StatusRequestTimeout {
			s.grade = failed
		}
	}
	return s
}

func errorSymptom(g grade, err *stage.Error) symptom {
	return symptom{
		grade: g, fingerprint: xxh3.HashString(string(err.Kind)), cause: fmt.Sprintf("%s error: %s", err.Kind, err.Message),
		err: err, strain: err.Temporary, timeout: err.Kind == stage.KindTimeout,
	}
}

func challengeSymptom() symptom {
	const cause = "a challenge that keeps bots out"
	return symptom{grade: refused, fingerprint: xxh3.HashString(cause), cause: cause}
}

// redirectSymptom leaves the query out of the fingerprint, as that often holds the way back.
func redirectSymptom(p *stage.Page) symptom {
	target := urlx.Origin(p.Location) + urlx.Path(p.Location)
	s := symptom{grade: ordinary, fingerprint: xxh3.HashStringSeed(target, uint64(p.Status)), common: permanent(p.Status), cause: "a redirect to " + target}
	if urlx.IsLogin(p.Location) && !urlx.IsLogin(p.URL) {
		s.grade, s.login, s.fingerprint = closed, true, xxh3.HashString("login")
	}
	return s
}

func permanent(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect
}

var (
	passwordField = regexp.MustCompile(`(?i)<input[^>]+type=["']?password`)
	someText      = regexp.MustCompile(`(^|>)\s*[^<\s]`)
	reference     = regexp.MustCompile(`[0-9A-Za-z-]*[0-9][0-9A-Za-z-]{7,}`) // such as a request's id

	challengeTitles = []string{"Just a moment...", "Making sure you're not a bot!", "DDoS-Guard", "Vercel Security Checkpoint"}
)

// examine adds to the symptom of a served page what its title and links show. Two
// pages look alike if they have one title and as many links.
func (s *symptom) examine(p *stage.Page, loggedIn bool) {
	if !p.IsHTML() || p.Status == http.StatusNotModified || p.Downloaded() > maxWall {
		return
	}
	site := urlx.Site(p.URL)
	deadEnd := !slices.ContainsFunc(p.Links, func(l stage.Link) bool { return leadsInto(site, l.URL) })
	if slices.Contains(challengeTitles, p.Title) || deadEnd && bytes.Contains(p.Body(), []byte("Checking your browser")) {
		*s = challengeSymptom()
		return
	}
	title := p.Title
	if deadEnd && strings.ContainsAny(title, "0123456789") {
		title = reference.ReplaceAllString(title, "")
	}
	s.fingerprint, s.cause = xxh3.HashStringSeed(title, uint64(len(p.Links)))|1, p.Title
	s.deadEnd = deadEnd && (p.Title != "" || someText.Match(p.Body()))
	s.untitled = !s.deadEnd && p.Title == ""
	s.login = loggedIn && bytes.Contains(p.Body(), []byte("password")) && passwordField.Match(p.Body())
}

// leadsInto reports whether a reference, as it is written, leads to another page of the site.
func leadsInto(site, ref string) bool {
	if scheme, _, _ := strings.Cut(ref, "/"); strings.Contains(scheme, ":") || strings.HasPrefix(ref, "//") {
		return strings.Contains(ref, site)
	}
	return ref != "" && ref[0] != '#'
}

// describe says what a host does whose pages all give this symptom.
func (s *symptom) describe() string {
	switch {
	case s.grade != served:
		return s.cause
	case s.login:
		return "a login form in place of its pages"
	}
	return fmt.Sprintf("one page, titled %.80q, in place of all others", s.cause)
}
