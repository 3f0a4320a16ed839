// Package login logs a crawl in through a site's password form, and again when the
// session lapses. A crawl uses it when its Config has a Login.
//
// Its requests go through the fetch stage alone, so they get no record, and no
// other step or output sees them. Its errors leave the queries out of the URLs that a site gave.
package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const maxRedirects = 20

// A Form says how to log in.
type Form struct {
	// URL is the page that has the form, or one that redirects to it. The form is
	// posted only to this origin, or to its upgrade to https.
	URL string
	// Fields are the values to fill in, by the names of the form's controls. The
	// others, hidden ones included, are sent as the page has them.
	Fields map[string]string
}

// An Error is a login that cannot work. It ends the crawl, and is not tried again.
type Error struct {
	URL string
	Err error
}

func (e *Error) Error() string { return fmt.Sprintf("cannot log in at %s: %v", e.URL, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// ErrRefused is the cause of an [Error] if the site did not take what was posted.
var ErrRefused = errors.New("the site did not accept the login")

func refused(format string, args ...any) error {
	return fmt.Errorf("%w (%s); check the name and the password", ErrRefused, fmt.Sprintf(format, args...))
}

// A visit is the requests that a session makes on the turn of one page.
type visit struct {
	*Session
	ctx   context.Context
	delay time.Duration
}

// logIn fills in the form and posts it. A [*stage.Error] is trouble that may pass.
func (v visit) logIn() error {
	page, _, err := v.open(v.form.URL, nil)
	if err != nil {
		return err
	}
	forms := passwordForms(domOf(page))
	switch {
	case page.Status >= http.StatusBadRequest:
		return fmt.Errorf("%s has status %d", named(page.URL), page.Status)
	case len(forms) == 0 && linksTo(page, urlx.IsLogout): // the session is alive
		v.begin(page)
		return nil
	case len(forms) == 0:
		return fmt.Errorf("%s has no form with a password field; if a script makes it, log in with a browser and use its cookies", named(page.URL))
	}
	form := choose(forms, v.form.Fields)
	if err := form.check(v.form.Fields); err != nil {
		return err
	}
	target, request, err := form.submit(page, v.form.Fields)
	if err != nil {
		return err
	}
	v.formURL, v.formNames = page.URL, form.typed()
	answer, cookie, err := v.open(target, request, "Origin", urlx.Origin(page.URL), "Referer", page.URL)
	if err != nil {
		return err
	}
	if err := v.verify(answer, cookie); err != nil {
		return err
	}
	v.begin(answer)
	return nil
}

// verify judges the page that posting the form has led to. cookie says that one was set on the way.
func (v visit) verify(answer *stage.Page, cookie bool) error {
	redirected := !answer.Request.Sends()
	switch {
	case answer.Status >= http.StatusBadRequest && (!redirected || answer.Status == http.StatusUnauthorized):
		return refused("status %d", answer.Status)
	case v.hasForm(answer):
		return refused("the form came back")
	case cookie || linksTo(answer, urlx.IsLogout) || redirected && !v.offersLogin(answer):
		return nil
	}
	again, _, err := v.open(v.form.URL, nil)
	if err == nil && v.hasForm(again) {
		return refused("it set no cookie, and still shows the form")
	}
	return err
}

// open makes a request and follows its redirects. It reports whether they set a cookie.
func (v visit) open(url string, request *stage.Request, header ...string) (p *stage.Page, cookie bool, err error) {
	reach := urlx.Anywhere
	for range maxRedirects {
		if request.Sends() && !v.ownsOrigin(url) {
			return nil, false, fmt.Errorf("the form goes to %s, which is another origin; if that is right, name its login page", named(url))
		}
		p = newPage(url, reach)
		p.Request = request
		for pair := range slices.Chunk(header, 2) {
			p.RequestHeader.Set(pair[0], pair[1])
		}
		if err := v.get(p); err != nil {
			return nil, false, err
		}
		if cookie = cookie || p.Header().Get("Set-Cookie") != ""; p.Location == "" {
			return p, cookie, nil
		}
		if p.Status != http.StatusTemporaryRedirect && p.Status != http.StatusPermanentRedirect {
			request, header = nil, nil
		}
		if url, _ = urlx.CutFragment(p.Location); !v.ownsOrigin(url) || reach != urlx.Anywhere {
			reach = p.LinkReach(url)
		}
	}
	return nil, false, fmt.Errorf("more than %d redirects", maxRedirects)
}

func newPage(url string, reach urlx.Zone) *stage.Page {
	return &stage.Page{Record: stage.Record{Type: stage.TypePage, URL: url, Depth: 1}, Reach: reach, RequestHeader: http.Header{}, MaxBody: maxExamined}
}

// get fetches a page of the session's own. It fails if that says nothing of the login.
func (v visit) get(p *stage.Page) error {
	if err := v.pause(); err != nil {
		return err
	}
	err := v.fetch.Process(v.ctx, p)
	p.Body() // so that it outlasts the release
	p.Release()
	switch e, _ := errors.AsType[*stage.Error](err); {
	case p.Status >= http.StatusInternalServerError || p.Status == http.StatusTooManyRequests && !p.Request.Sends():
		return stage.Retry(fmt.Errorf("to log in, %s has status %d", named(p.URL), p.Status), 0)
	case p.Location != "" || e != nil && e.Kind == stage.KindTooLarge:
		return nil
	case e != nil && !e.Temporary:
		return fmt.Errorf("%s: %s", named(p.URL), e.Message)
	}
	return err
}

// pause keeps the host's delay.
func (v visit) pause() error {
	select {
	case <-time.After(v.delay):
		return nil
	case <-v.ctx.Done():
		return v.ctx.Err()
	}
}

func (s *Session) ownsOrigin(url string) bool {
	origin := urlx.Origin(url)
	return origin == urlx.Origin(s.form.URL) || origin == "https://"+urlx.Host(s.form.URL)
}

// named returns a URL without its query, in which a site may repeat what was posted.
func named(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return url
}
