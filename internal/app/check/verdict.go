package check

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"

	"golang.org/x/net/publicsuffix"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Verdict says how bad a link is. A good link has none.
type Verdict string

// The verdicts.
const (
	Broken     Verdict = "broken"     // a visitor would find it so
	Unverified Verdict = "unverified" // the check could not tell
	Moved      Verdict = "moved"      // it works, by a permanent redirect
)

// A Finding is what is wrong with a link.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"` // one word
	Status  int     `json:"status,omitempty"`
	Detail  string  `json:"detail,omitempty"`
}

func broken(reason, detail string) Finding     { return Finding{Broken, reason, 0, detail} }
func unverified(reason, detail string) Finding { return Finding{Unverified, reason, 0, detail} }

// An arrival is where the redirects from a target end.
type arrival struct {
	*target
	fragment string  // the last that a redirect gave, which replaces the link's
	loop     Finding // if they do not end
}

func (t *target) follow() arrival {
	at := arrival{target: t}
	var cookie, proven bool
	for range bound.Redirects + 1 {
		if at.next == nil {
			return at
		}
		cookie, proven = cookie || at.cookie, proven || at.err != nil
		at.target, at.fragment = at.next, cmp.Or(at.target.fragment, at.fragment)
	}
	// Members of a loop that are each linked to are requested once, so without the cookie.
	if cookie && !proven {
		return arrival{target: t, loop: unverified("redirect_loop", "the redirects set a cookie and lead back")}
	}
	return arrival{target: t, loop: broken("redirect_loop", "the redirects do not end")}
}

// movedTo returns where the permanent redirects from t end, or "" if it begins with none.
func (t *target) movedTo() string {
	var url, fragment string
	for range bound.Redirects {
		if t.next == nil || t.status != http.StatusMovedPermanently && t.status != http.StatusPermanentRedirect {
			break
		}
		t, url, fragment = t.next, t.next.url, cmp.Or(t.fragment, fragment)
	}
	return withFragment(url, fragment)
}

// A judge gives verdicts when the crawl is over.
type judge struct {
	*Checker
	noDNS bool
}

// reach says what is wrong with the end of a link, anchors aside.
func (j judge) reach(at arrival) Finding {
	switch {
	case at.loop.Verdict != "":
		return at.loop
	case at.skip == stage.SkipInvalid:
		return broken("invalid_url", "invalid URL: "+at.detail)
	case at.skip == faultScheme || at.skip == faultLocalFile || at.skip == faultBasePath:
		return broken(string(at.skip), at.detail)
	case at.skip == stage.SkipRobots:
		return unverified("robots", "robots.txt forbids it: "+at.detail)
	case at.skip == stage.SkipUnavailable:
		return j.unavailable(at.detail)
	case at.skip != "":
		return unverified(string(at.skip), at.detail)
	case at.err != nil && at.status < 400:
		return j.failure(at.target)
	case at.status/100 == 2 || j.opts.Accept.has(at.status):
		return Finding{}
	case at.status == http.StatusNotFound && j.site.inFolder(at.url):
		return broken("missing_file", j.site.whyMissing(at.url))
	}
	f := unverified("status", statusLine(at.status))
	switch f.Status = at.status; {
	case at.status == http.StatusNotFound:
		f.Verdict, f.Reason = Broken, "not_found"
	case at.status == http.StatusGone:
		f.Verdict, f.Reason = Broken, "gone"
	case at.status == http.StatusUnauthorized || at.status == http.StatusForbidden:
		f.Reason = "forbidden"
	case at.status/100 == 5 && at.internal:
		f.Verdict, f.Reason = Broken, "server_error"
	case at.status/100 == 5:
		f.Reason = "server_error"
	}
	return f
}

// unavailable judges a URL that was left unread. If its host answered with a status,
// the cause begins with that, as docs/records.md has it.
func (j judge) unavailable(cause string) Finding {
	f := unverified(string(stage.SkipUnavailable), cause)
	_, _ = fmt.Sscanf(cause, "status %d", &f.Status) // it stays 0 for another cause
	switch {
	case j.opts.Accept.has(f.Status):
		return Finding{}
	case f.Status == http.StatusTooManyRequests:
		f.Reason, f.Detail = "rate_limited", statusLine(f.Status)
	}
	return f
}

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
}

// failure is broken only for a cause that lies with the link, and not with this machine or its proxy.
func (j judge) failure(t *target) Finding {
	switch {
	case t.cause == noSuchHost && j.noDNS && isInternetName(t.url):
		return unverified("dns", "no name at all resolves here, so the network seems to be down")
	case t.cause != "":
		return broken(t.cause, t.err.Message)
	}
	return unverified(string(t.err.Kind), t.err.Message)
}

const noSuchHost = "no_such_host"

// causeOf returns the reason for which a request's error makes a link broken, if
// it does. A record does not keep what tells it.
func causeOf(err *stage.Error) string {
	switch {
	case err == nil:
	case notFound(err):
		return noSuchHost
	case refused(err):
		return "refused"
	case err.Kind == stage.KindTLS && badCertificate(err):
		return "bad_certificate"
	case err.Kind == stage.KindRedirect:
		return "invalid_url"
	}
	return ""
}

func notFound(err *stage.Error) bool {
	cause, ok := errors.AsType[*net.DNSError](err)
	return err.Kind == stage.KindDNS && ok && cause.IsNotFound
}

func refused(err *stage.Error) bool {
	const onWindows = syscall.Errno(10061) // WSAECONNREFUSED, which package syscall lacks
	return err.Kind == stage.KindConnect && (errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, onWindows))
}

func badCertificate(err error) bool {
	rejected, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if _, noRoots := errors.AsType[x509.SystemRootsError](err); !ok || noRoots {
		return false
	}
	// A browser fetches a missing intermediate certificate from where the last one says.
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	chain := rejected.UnverifiedCertificates
	return !unknown || len(chain) == 0 || len(chain[len(chain)-1].IssuingCertificateURL) == 0
}

// isInternetName reports whether url's host is under a top-level domain that exists.
func isInternetName(url string) bool {
	host := urlx.Hostname(url)
	_, icann := publicsuffix.PublicSuffix(host[strings.LastIndexByte(host, '.')+1:])
	return icann
}

// lacksDNS reports whether the resolver denies every name, as some do when they
// are cut off from the internet.
func (c *Checker) lacksDNS() bool {
	const enough = 3
	denied := map[string]bool{}
	for _, t := range c.targets {
		switch {
		case !t.answered() || c.site.inFolder(t.url) || !isInternetName(t.url):
		case t.cause == noSuchHost:
			denied[urlx.Hostname(t.url)] = true
		case t.err == nil || t.err.Kind != stage.KindDNS:
			return false
		}
	}
	return len(denied) >= enough
}
