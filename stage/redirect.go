package stage

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Chain is the redirects that led to a page.
type Chain struct {
	Via     []string // the URLs that redirected, in order
	Cookie  bool     // one of them set a cookie
	Revisit bool     // the chain has already gone back to one of them
}

// Onward returns the chain of the page that p redirects to.
func (p *Page) Onward() Chain {
	chain := Chain{Via: p.Chain.Via, Cookie: p.Chain.Cookie || p.Header().Get("Set-Cookie") != "", Revisit: p.Chain.Revisit}
	if p.inChain() {
		chain.Via = append(slices.Clip(chain.Via), p.URL)
	}
	return chain
}

// inChain reports whether p's redirect repeats its request. A form that is posted
// may well redirect to its own URL, which is another page then.
func (p *Page) inChain() bool { return p.Request.redirected(p.Status) == p.Request }

// ReturnsTo returns the URL in p's own chain that p redirects back to after a
// cookie was set, which deserves one more request. Otherwise it returns "".
func (p *Page) ReturnsTo() string {
	if p.Location == "" || p.Error != nil {
		return ""
	}
	target, _ := urlx.CutFragment(p.Location)
	return p.visit(target)
}

// visit returns the URL in p's chain that is url but for a route, or "".
func (p *Page) visit(url string) string {
	for _, via := range p.Onward().Via {
		if requested, _ := urlx.CutFragment(via); requested == url {
			return via
		}
	}
	return ""
}

func isRedirect(resp *http.Response) bool {
	switch resp.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return resp.Header.Get("Location") != ""
	}
	return false
}

// location returns where a redirect from url leads, without credentials.
func location(url string, resp *http.Response) (string, error) {
	// A header is bytes in no charset, so browsers escape them one by one.
	var ref strings.Builder
	for _, c := range []byte(resp.Header.Get("Location")) {
		if c < 0x80 {
			ref.WriteByte(c)
		} else {
			fmt.Fprintf(&ref, "%%%02X", c)
		}
	}
	if ref.Len() > bound.URLLength {
		return "", errTooLong
	}
	base := urlx.NewBase(url)
	target, err := base.Resolve(ref.String())
	target, _, _ = urlx.CutUserinfo(target)
	return target, err
}

// redirect makes a link of the response's Location.
func (p *Page) redirect() error {
	var err error
	if p.Location, err = location(p.URL, p.Response); err != nil {
		return &Error{Kind: KindRedirect, Message: "the redirect's Location is no URL: " + err.Error(), cause: err}
	}
	target, _ := urlx.CutFragment(p.Location)
	switch chain := p.Onward(); {
	case p.visit(target) != "" && chain.Cookie && !chain.Revisit && p.Request.Repeatable():
		return nil // see ReturnsTo
	case p.visit(target) != "":
		return &Error{Kind: KindRedirectLoop, Message: "the redirects lead back to " + target}
	case len(chain.Via) > bound.Redirects:
		return &Error{Kind: KindRedirectLoop, Message: fmt.Sprintf("more than %d redirects from %s", bound.Redirects, chain.Via[0])}
	}
	if target == p.Location { // a browser keeps the fragment that it had
		target += urlx.Route(p.URL)
	}
	p.Links = append(p.Links, Link{URL: target + urlx.Route(p.Location), Tag: TagRedirect, Request: p.Request.redirected(p.Status)})
	return nil
}
