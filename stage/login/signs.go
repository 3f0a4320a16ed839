package login

import (
	"bytes"
	"net/http"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// maxExamined is the size of the largest page that is searched for signs.
const maxExamined = 2 << 20

// A sign is how much a page suggests that the session has lapsed.
type sign uint8

const (
	none      sign = iota
	missing        // a 404, as some sites give for what is private
	unmarked       // it has no link to log out, which pages did at first
	offers         // it links to the login, which pages did not at first
	forbidden      // a 403
	asks           // it redirects to the login, or is its form, or a 401
)

func (s *Session) signOf(p *stage.Page) sign {
	switch {
	case s.isLogin(p.URL) && p.URL != s.landing:
		return none
	case p.Status == http.StatusUnauthorized || p.Location != "" && s.isLogin(p.Location) || s.hasForm(p):
		return asks
	case p.Status == http.StatusForbidden:
		return forbidden
	case p.Status == http.StatusNotFound:
		return missing
	case !s.doubtful && s.falseOffers < maxFalseOffers && s.offersLogin(p):
		return offers
	case s.lacksMark(p) && s.credit.Load() >= falseAlarmCost:
		return unmarked
	}
	return none
}

func (s *Session) lacksMark(p *stage.Page) bool {
	return s.marks && p.Status == http.StatusOK && examined(p) && !linksTo(p, urlx.IsLogout)
}

// isLogin reports whether a URL is that of the form, or of another way to log in to its site.
func (s *Session) isLogin(url string) bool {
	if !s.covers(url) {
		return false
	}
	// If the form's URL looks like a login, that may be by its query alone.
	return urlx.IsLogin(url) || !urlx.IsLogin(s.formURL) && named(url) == named(s.formURL)
}

// hasForm reports whether a page shows the login form, and no way to log out.
func (s *Session) hasForm(p *stage.Page) bool {
	if !examined(p) || !bytes.Contains(bytes.ToLower(p.Body()), []byte("password")) {
		return false
	}
	same := func(f *htmlForm) bool { return slices.Equal(f.typed(), s.formNames) }
	// A refusal may add a field to the form, such as a captcha.
	grown := func(f *htmlForm) bool {
		return s.isLogin(p.URL) && !slices.ContainsFunc(s.formNames, func(name string) bool { return !slices.Contains(f.typed(), name) })
	}
	forms := passwordForms(domOf(p))
	return (slices.ContainsFunc(forms, same) || slices.ContainsFunc(forms, grown)) && !linksTo(p, urlx.IsLogout)
}

// offersLogin reports whether a page has a link to log in, and none to log out.
func (s *Session) offersLogin(p *stage.Page) bool {
	return linksTo(p, s.isLogin) && !linksTo(p, urlx.IsLogout)
}

func examined(p *stage.Page) bool { return p.IsHTML() && p.Downloaded() <= maxExamined }

// domOf returns the tree of a page, which is empty unless the page is examined.
func domOf(p *stage.Page) *html.Node {
	if !examined(p) {
		return new(html.Node)
	}
	doc, _ := p.DOM() // it has no error
	return doc
}

// baseOf is like [stage.Page.Resolver], for a page that has not passed the parse step.
func baseOf(p *stage.Page) *urlx.Base {
	if n := dom.Find(domOf(p), func(n *html.Node) bool { return n.DataAtom == atom.Base && has(n, "href") }); n != nil {
		p.Base = dom.Attr(n, "href")
	}
	return p.Resolver()
}

// linksTo reports whether a link, a form or a scripted button of the page leads to a URL that matches.
func linksTo(p *stage.Page, match func(url string) bool) bool {
	base := baseOf(p)
	return dom.Find(domOf(p), func(n *html.Node) bool {
		return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
			if a.Key != "href" && a.Key != "action" && a.Key != "data-url" {
				return false
			}
			url, err := base.Resolve(a.Val)
			return err == nil && urlx.IsHTTP(url) && match(url)
		})
	}) != nil
}
