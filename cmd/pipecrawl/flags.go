package main

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/internal/format/cookiefile"
	"github.com/pipecrawl/pipecrawl/urlx"
)

type reachFlags struct {
	scope choice
	depth int
}

func (f *reachFlags) define(cmd *cobra.Command, cfg *pipecrawl.Config) {
	f.scope, f.depth = oneOf("host", "domain", "path", "any"), -1
	flagGroup(cmd, "Reach", func(fs *pflag.FlagSet) {
		fs.Var(&f.scope, "scope", "how far from a seed to go: host, domain, path or any")
		fs.StringArrayVar(&cfg.Prefixes, "prefix", nil, "stay under the directory at `URL`, in place of --scope; repeatable")
		fs.Var((*patterns)(&cfg.Include), "include", "follow only URLs that match a regular expression; repeatable")
		fs.Var((*patterns)(&cfg.Exclude), "exclude", "skip URLs that match a regular expression; repeatable")
		fs.VarP(number{&f.depth, 0}, "max-depth", "d", "go at most N links from a seed; 0 is the seeds alone")
		fs.VarP(number{&cfg.MaxPages, 1}, "max-pages", "n", "request at most N pages")
		fs.Var(number{&cfg.MaxPagesPerHost, 1}, "max-pages-per-host", "request at most N pages of each host")
		fs.Var(duration{&cfg.MaxTime, time.Millisecond}, "max-time", "stop after this time, such as 10m")
		fs.BoolVar(&cfg.Assets, "assets", false, "fetch each page's images, scripts, styles and media, from any host")
		fs.BoolVar(&cfg.Sitemaps, "sitemaps", false, "find pages in the sites' sitemaps too")
		fs.BoolVar(&cfg.FollowTraps, "follow-traps", false, "go on with filters and calendars that give nothing new")
	})
}

func (f *reachFlags) apply(c *crawl) error {
	if c.Scope = urlx.ScopeMode(f.scope.word); f.depth >= 0 {
		c.MaxDepth = &f.depth
	}
	return nil
}

type paceFlags struct{ workers []string }

func (f *paceFlags) define(cmd *cobra.Command, cfg *pipecrawl.Config) {
	cfg.Concurrency, cfg.Retries = pipecrawl.DefaultConcurrency, new(pipecrawl.DefaultRetries)
	cfg.Timeout, cfg.MaxBody, cfg.Patience = bound.DefaultTimeout, bound.DefaultBody, new(pipecrawl.DefaultPatience)
	flagGroup(cmd, "Pace", func(fs *pflag.FlagSet) {
		fs.VarP(number{&cfg.Concurrency, 1}, "concurrency", "c", "make at most N requests at once")
		fs.Var(number{&cfg.PerHost, 1}, "per-host", "make at most N requests at once to a host (default 1 to 16, as it keeps up)")
		fs.Var(duration{&cfg.Delay, 0}, "delay", "wait between requests to a host, such as 500ms")
		fs.Var(duration{&cfg.Timeout, time.Millisecond}, "timeout", "give up on a request and its body after this time")
		fs.Var(number{cfg.Retries, 0}, "retries", "try again N times after a timeout, reset, 429 or 5xx")
		fs.Var(duration{cfg.Patience, 0}, "patience", "wait this long for a host that goes down or shuts the crawl out")
		fs.Var((*size)(&cfg.MaxBody), "max-body", "cut a body at this size, once decompressed")
		fs.StringSliceVar(&f.workers, "workers", nil, "run a stage with N workers, as `STAGE=N`, such as parse=4; repeatable")
	})
}

func (f *paceFlags) apply(c *crawl) error {
	if !c.cmd.Flags().Changed("concurrency") {
		c.Concurrency = 0 // the default, which leaves room for requests that are overdue
	}
	for _, setting := range f.workers {
		name, count, _ := strings.Cut(setting, "=")
		n, err := strconv.Atoi(count)
		if err != nil {
			return usagef("--workers %s: want STAGE=N, such as parse=4", setting)
		}
		c.workers = append(c.workers, stepWorkers{name, n})
	}
	return nil
}

type identityFlags struct {
	headers        []string
	cookies, proxy string
	insecure       bool
	alwaysObeys    bool // the command has no --ignore-robots
	login          loginFlags
}

func (f *identityFlags) define(cmd *cobra.Command, cfg *pipecrawl.Config) {
	flagGroup(cmd, "Identity", func(fs *pflag.FlagSet) {
		fs.StringVar(&cfg.UserAgent, "user-agent", pipecrawl.DefaultUserAgent, "crawl under `NAME`, in robots.txt too")
		fs.StringArrayVarP(&f.headers, "header", "H", nil, "send `'NAME: VALUE'` to the seeds' origins only; repeatable")
		fs.StringVar(&f.cookies, "cookies", "", "start with the cookies in a Netscape cookies.txt `FILE`")
		f.login.define(fs)
		fs.BoolVar(&cfg.FollowActions, "follow-actions", false, "when logged in, follow links that may change something")
		fs.StringVar(&f.proxy, "proxy", "", "use the proxy at `URL`: http, https, socks5 or socks5h")
		if !f.alwaysObeys {
			fs.BoolVar(&cfg.IgnoreRobots, "ignore-robots", false, "ignore robots.txt and nofollow, on a site of your own")
		}
		fs.BoolVar(&f.insecure, "insecure", false, "do not verify TLS certificates")
		fs.BoolVar(&cfg.AllowPrivate, "allow-private", false, "let public pages and folders lead to private addresses")
	})
}

// apply never repeats a header's value or a proxy's URL, which may be secret.
func (f *identityFlags) apply(c *crawl) error {
	if !httpguts.ValidHeaderFieldValue(c.UserAgent) {
		return usagef("--user-agent holds a control character")
	}
	c.Header = http.Header{}
	for i, header := range f.headers {
		name, value, found := strings.Cut(header, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return usagef("--header number %d is not like 'Name: value'", i+1)
		}
		c.Header.Add(name, value)
	}
	if f.insecure {
		c.TLS = &tls.Config{InsecureSkipVerify: true}
	}
	if f.proxy != "" {
		if !strings.Contains(f.proxy, "://") {
			f.proxy = "http://" + f.proxy
		}
		u, err := url.Parse(f.proxy)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
			return usagef("--proxy is not like http://host:port or socks5://host:port")
		}
		c.Proxy = u
	}
	if f.cookies != "" {
		file, err := os.Open(f.cookies)
		if err != nil {
			return fmt.Errorf("--cookies: %w", err)
		}
		defer file.Close() //nolint:errcheck // only read from
		var warnings []string
		if c.Jar, warnings, err = cookiefile.Load(file); err != nil {
			return fmt.Errorf("--cookies %s: %w", f.cookies, err)
		}
		for _, warning := range warnings {
			c.say("--cookies %s: %s", f.cookies, warning)
		}
		c.reads = append(c.reads, f.cookies)
	}
	return f.login.apply(c)
}

type urlFlags struct{ dedup, aboveRoot choice }

func (f *urlFlags) define(cmd *cobra.Command, cfg *pipecrawl.Config) {
	f.dedup = oneOf("exact", "loose")
	flagGroup(cmd, "URLs", func(fs *pflag.FlagSet) {
		fs.Var(&f.dedup, "dedup", "exact, or loose: ignore scheme, case and a final slash")
		fs.StringSliceVar(&cfg.DropParams, "drop-param", nil, "remove query parameters that match a `GLOB`, such as 'utm_*'")
		defineAboveRoot(fs, &f.aboveRoot)
	})
}

func defineAboveRoot(fs *pflag.FlagSet, value *choice) {
	*value = oneOf("clamp", "skip")
	fs.Var(value, "above-root", `clamp or skip a link whose ".." climbs above the root`)
}

func (f *urlFlags) apply(c *crawl) error {
	c.LooseDedup, c.SkipAboveRoot = f.dedup.word == "loose", f.aboveRoot.word == "skip"
	return nil
}
