package main

import (
	"crypto/tls"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/watch"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// hintAtScope points out a seed that looks like a directory, and is not read as one.
func (c *crawl) hintAtScope() {
	if c.quiet || c.Scope != urlx.ScopePath || len(c.Prefixes) > 0 || len(c.Seeds) != 1 {
		return
	}
	seed, _ := urlx.Seed(c.Seeds[0]) // the pipeline has accepted it
	if dir, name := path.Split(urlx.Path(seed)); name != "" && !strings.Contains(name, ".") {
		c.say("the scope is %s; to stay under %s/, end the seed with a slash", dir, dir+name)
	}
}

// hintAtEnd says why a crawl may have got no further than its seed.
func (c *crawl) hintAtEnd(s pipecrawl.Stats) {
	switch {
	case s.End != frontier.EndComplete || s.Pages["200"] != 1 || s.Done == 0 || c.MaxDepth != nil:
	case len(c.Include) > 0 && s.Skips[stage.SkipExcluded] > 0:
		c.say("only one page was read; --include must also match the pages that lead to those you want")
	case s.TotalPages() == 1 && len(s.Skips) == 0 && !c.cmd.Flags().Changed("render"):
		c.say("the seed has no links to other pages; if scripts make them, use --render")
	}
}

// explainUnread says why a crawl is incomplete, and what to do.
func (c *crawl) explainUnread(s pipecrawl.Stats) string {
	text := "the crawl is incomplete, with " + watch.Unread(s) + "; "
	if slices.ContainsFunc(s.Trouble, func(w frontier.Wait) bool { return w.Login }) {
		text += "log in anew and renew --cookies or --header, then "
	} else {
		text += "when the trouble is over, "
	}
	if c.openStore != nil {
		return text + "run the same command again to get the rest"
	}
	return text + "crawl again (with --state, a second run gets only the rest; --patience sets the wait)"
}

// advice says what to do about a crawl in which nothing could be crawled.
func advice(err error) string {
	o, ok := errors.AsType[*frontier.Obstacle](err)
	if !ok {
		return ""
	}
	var kind stage.Kind
	if o.Err != nil {
		kind = o.Err.Kind
	}
	switch {
	case kind == stage.KindDNS:
		return "; check the spelling of the host (or of the folder), and the network"
	case kind == stage.KindConnect:
		return "; check the port, and that the server is running"
	case kind == stage.KindTLS && is[*tls.CertificateVerificationError](o.Err):
		return "; if you trust the server all the same, use --insecure"
	case kind == stage.KindTLS && is[tls.RecordHeaderError](o.Err):
		return "; try http://"
	case kind == stage.KindTimeout:
		return "; try a longer --timeout"
	case o.Status == 401 || o.Status == 403:
		return "; to log in, use user:password@ in the seed, --header or --cookies"
	case o.Status == 404 && strings.HasSuffix(o.URL, "/"):
		return "; check the path (a folder needs an index.html)"
	case o.Status == 404:
		return "; check the path"
	case o.Skip == stage.SkipUnavailable:
		return "; try again later, or with a new login if the site needs one"
	case o.Skip == stage.SkipRobots:
		return "; if the site is your own, use --ignore-robots"
	case o.Skip == stage.SkipScope:
		return "; start from there, or widen --scope"
	case o.Skip == stage.SkipAction:
		return "; if the request is harmless, use --follow-actions"
	case o.Skip == stage.SkipPrivate:
		return "; if that is meant, use --allow-private"
	}
	return ""
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
