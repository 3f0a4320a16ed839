package pipecrawl

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/internal/format/robots"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func logsIn(seed string) bool {
	url, _ := urlx.Seed(seed) // New has checked it
	rest, _, _ := urlx.CutUserinfo(url)
	return rest != url
}

// settings returns what a resumed crawl must not change. The pace and the budgets
// that only end a crawl early are not among them. Of secrets it holds only that
// there are some, so they can be renewed but not forgotten. The names are part of
// the stores' formats.
func (c *Config) settings() frontier.Settings {
	s := frontier.Settings{}
	set := func(name, value, standard string) {
		if value != standard {
			s[name] = value
		}
	}
	list := func(name string, values []string) {
		set(name, strings.Join(slices.Sorted(slices.Values(values)), " "), "")
	}
	patterns := func(res []*regexp.Regexp) (sources []string) {
		for _, re := range res {
			sources = append(sources, re.String())
		}
		return sources
	}
	var prefixes []string
	for _, prefix := range c.Prefixes {
		prefix, _ = urlx.Seed(prefix) // New has checked it
		prefixes = append(prefixes, urlx.Normalizer{}.Clean(prefix))
	}
	set("--scope", string(cmp.Or(c.Scope, urlx.ScopeHost)), string(urlx.ScopeHost))
	set("--max-pages-per-host", strconv.Itoa(c.MaxPagesPerHost), "0")
	set("--max-body", strconv.FormatInt(c.MaxBody, 10), strconv.Itoa(bound.DefaultBody))
	set("--user-agent", robots.Token(c.UserAgent), robots.Token(DefaultUserAgent))
	list("--prefix", prefixes)
	list("--include", patterns(c.Include))
	list("--exclude", patterns(c.Exclude))
	list("--header", c.headerNames())
	list("--base-url", slices.Collect(maps.Keys(c.Folders)))
	for name, on := range map[string]bool{
		"--cookies": c.Jar != nil, "--login": c.Login != nil, "user:password@ in a seed": slices.ContainsFunc(c.Seeds, logsIn),
		"--sitemaps": c.Sitemaps, "--ignore-robots": c.IgnoreRobots, "--allow-private": c.AllowPrivate,
		"--dedup loose": c.LooseDedup, "--follow-actions": c.FollowActions, "--replay": c.Replay != nil,
	} {
		set(name, strconv.FormatBool(on), "false")
	}
	return s
}
