package ui

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const maxRows = 1000 // kept in memory and in the page

// A state is what the page shows of a crawl. The zero value is no crawl.
type state struct {
	ID        string  `json:"id"`
	URL       string  `json:"url"` // without a password
	Choices   choices `json:"choices"`
	Running   bool    `json:"running"`
	Status    string  `json:"status"`
	Note      string  `json:"note"` // why the first page has no links, or what they are
	Error     string  `json:"error"`
	HasReport bool    `json:"hasReport"`
	Found     int     `json:"found"` // rows in all
	Rows      []row   `json:"rows"`  // a site's latest pages, or a page's first links
}

type row struct {
	URL     string `json:"url"`
	Outcome string `json:"outcome,omitempty"`
	Note    string `json:"note,omitempty"`
}

// add adds the rows for a page.
func (s *state) add(p *stage.Page) {
	if p.Type != stage.TypePage {
		return
	}
	if p.Depth == 0 && p.Error == nil && p.Status/100 == 2 && (p.IsHTML() || !s.Choices.Sitemaps || !s.Choices.Recursive) {
		s.Note = s.explainLinks(p)
	}
	if s.Choices.Recursive {
		r := row{p.URL, strconv.Itoa(p.Status), cmp.Or(p.Location, p.Title)}
		if p.Error != nil {
			r.Outcome, r.Note = string(p.Error.Kind), p.Error.Message
		}
		s.Found++
		s.Rows = append(s.Rows[max(len(s.Rows)+1-maxRows, 0):], r)
		return
	}
	if p.Error != nil { // its links may not be all
		s.Error = p.URL + ": " + p.Error.Message
	}
	for i := range p.Links {
		if l := &p.Links[i]; l.Listed() {
			if s.Found++; s.Found <= maxRows {
				s.Rows = append(s.Rows, row{URL: l.URL})
			}
		}
	}
}

// explainLinks says why the page at the address has no links to others, or what its links are.
func (s *state) explainLinks(p *stage.Page) string {
	leadsOn := slices.ContainsFunc(p.Links, func(l stage.Link) bool { return l.Listed() && l.URL != p.URL })
	switch {
	case leadsOn && p.IsHTML():
		return ""
	case leadsOn:
		return "This is a sitemap or a feed: its entries stand for links."
	case !p.IsHTML():
		return fmt.Sprintf("This is %s, not a web page. Links are read from HTML, sitemaps and feeds.", cmp.Or(p.ContentType, "a file of no stated type"))
	case !s.Choices.Render && bytes.Contains(bytes.ToLower(p.UTF8()), []byte("<script")):
		return `The page's HTML has no links to other pages, but it has scripts, which may make them. Tick "run scripts" to see those.`
	}
	return "The page has no links to other pages."
}

// since returns the state without the rows among the first has.
func (s *state) since(has int) state {
	before := 0
	if s.Choices.Recursive {
		before = s.Found - len(s.Rows)
	}
	rest := *s
	rest.Rows = slices.Clone(s.Rows[min(max(has, before)-before, len(s.Rows)):])
	return rest
}

// progress returns the status of a crawl that is running.
func progress(url string, stats pipecrawl.Stats) string {
	if stats.Done == 0 && stats.Elapsed >= time.Second {
		return fmt.Sprintf("No page from %s yet, after %v. It may be slow, or down.", urlx.Host(url), stats.Elapsed.Truncate(time.Second))
	}
	return watch.Progress(stats, float64(stats.Done)/max(stats.Elapsed.Seconds(), 1))
}
