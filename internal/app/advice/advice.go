// Package advice says what to do about a crawl in which nothing could be crawled.
package advice

import (
	"crypto/tls"
	"errors"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// ForCommand returns the advice for an error in terms of flags, to be added to
// its text. It is "" if there is none.
func ForCommand(err error) string {
	command, _ := advise(err)
	return command
}

// ForPage is like [ForCommand], in terms of the controls on the page of pipecrawl ui.
func ForPage(err error) string {
	_, page := advise(err)
	return page
}

func advise(err error) (command, page string) {
	o, ok := errors.AsType[*frontier.Obstacle](err)
	if !ok {
		return "", ""
	}
	const down = "; the site may be down: try again later"
	both := func(text string) (string, string) { return text, text }
	var kind stage.Kind
	if o.Err != nil {
		kind = o.Err.Kind
	}
	switch {
	case kind == stage.KindDNS:
		return "; check the spelling of the host (or of the folder), and the network", "; check the spelling of the host, and the network"
	case kind == stage.KindConnect:
		return both("; check the port, and that the server is running")
	case kind == stage.KindTLS && is[*tls.CertificateVerificationError](o.Err):
		return "; if you trust the server all the same, use --insecure", `; if you trust the server all the same, tick "accept any certificate"`
	case kind == stage.KindTLS && is[tls.RecordHeaderError](o.Err):
		return both("; try http://")
	case kind == stage.KindTimeout:
		return down + ", or with a longer --timeout", down
	case o.Status == 401 || o.Status == 403:
		return "; to log in, use --login, user:password@ in the seed, --header or --cookies", "; to log in, put user:password@ before the host"
	case o.Status == 404 && strings.HasSuffix(o.URL, "/"):
		return "; check the path (a folder needs an index.html)", "; check the path"
	case o.Status == 404:
		return both("; check the path")
	case o.Status == 429, o.Status >= 500:
		return both(down)
	case o.Skip == stage.SkipUnavailable:
		return both(down + ", or with a new login if it needs one")
	case o.Skip == stage.SkipRobots:
		return "; if the site is your own, use --ignore-robots", `; if the site is your own, tick "ignore robots.txt"`
	case o.Skip == stage.SkipScope:
		return "; start from there, or widen --scope", "; start from there"
	case o.Skip == stage.SkipAction:
		return "; if the request is harmless, use --follow-actions", "; if the request is harmless, start from there"
	case o.Skip == stage.SkipPrivate:
		return "; if that is meant, use --allow-private", "; if that is meant, start from there"
	}
	return "", ""
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
