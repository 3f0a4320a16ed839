package pipecrawl

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/internal/engine"
	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/login"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Version is the version of the library and the command.
const Version = "0.2.0"

// Defaults of [Config].
const (
	DefaultConcurrency = 64
	DefaultPerHost     = engine.MaxLimit // the most, for a host that stays quick
	DefaultRetries     = 2
	DefaultPatience    = 5 * time.Minute
	DefaultUserAgent   = "pipecrawl/" + Version
)

// Config describes a crawl. Only seeds are needed: each zero value is a default
// that is polite and safe.
type Config struct {
	// Seeds are where the crawl starts: URLs, or hosts that get http://. One
	// with user:password@ logs in to its origin.
	Seeds []string
	// MoreSeeds, if set, is read while the crawl runs, and the crawl is not
	// complete until it is closed. A bad seed in it is reported to OnError.
	MoreSeeds <-chan string
	// Folders serves files in place of the network, each under a base URL that
	// ends in a slash. Only seeds and the folders' own pages can lead there.
	Folders map[string]fs.FS

	// Reach.
	Scope            urlx.ScopeMode   // how far from a seed the crawl goes; default its host
	Prefixes         []string         // directories that are the scope, in place of the seeds'
	Include, Exclude []*regexp.Regexp // a link must match one Include, if any, and no Exclude
	MaxDepth         *int             // new(0) is the seeds alone; nil is no limit
	MaxPages         int
	MaxPagesPerHost  int
	MaxTime          time.Duration
	Assets           bool // fetch the images, scripts, styles, media and frames of each page, wherever they are
	Sitemaps         bool // read the sitemaps of the seeds' origins
	FollowTraps      bool // follow URLs that the site seems to make up, also those that an earlier run skipped

	// Pace.
	Concurrency int            // requests at once; the default of 64 does not count those that are overdue
	PerHost     int            // requests at once to one host; by default 1 to 16, as its response times allow
	Delay       time.Duration  // between the starts of two requests to one host
	Timeout     time.Duration  // for one request with its body; default 30s
	Retries     *int           // new(0) is none
	Patience    *time.Duration // how long to wait for a host that had been answering; default 5m
	MaxBody     int64          // bytes after decompression; default 32 MiB

	// Hosts gives single hosts, such as "example.com:8080", their own pace and headers.
	Hosts map[string]Host

	// Identity.
	UserAgent    string
	Header       http.Header    // sent only to the origins of seeds
	Jar          http.CookieJar // default a new one; with yours, the crawl counts as logged in
	Proxy        *url.URL       // http, https, socks5 or socks5h; default the proxy variables
	TLS          *tls.Config
	IgnoreRobots bool // robots.txt, Crawl-delay and nofollow; for a site of your own
	AllowPrivate bool // let public pages and folders lead to loopback and private addresses

	// Login, if set, logs in through a form before the first request, and again when that lapses.
	Login *login.Form

	// FollowActions lets a crawl that is logged in follow links that may change
	// something, such as /posts/7/delete or /logout.
	FollowActions bool

	// IgnoreRobotsFor is like IgnoreRobots, for the URLs that it accepts.
	IgnoreRobotsFor func(url string) bool

	// URLs.
	LooseDedup    bool     // URLs that differ in scheme, case or a trailing slash are one page
	DropParams    []string // query parameters to remove, as globs such as utm_*
	Routes        bool     // a fragment such as #/guide or #!/guide is a page of its own; for a render step
	SkipAboveRoot bool     // a link whose ".." climbs above the root is invalid

	// What pages hold.
	Skips       bool                     // end with a record for each URL found and not requested
	LinkDetails bool                     // fill each page's LinkDetails
	Anchors     bool                     // fill each page's Anchors
	KeepWire    bool                     // download every body, and fill each page's Wire
	Download    func(p *stage.Page) bool // asks for bodies besides HTML, by status and header

	// Store holds the crawl's state; default memory. The caller closes it.
	Store frontier.Store

	// OnError is told of each page that has an error, one at a time.
	OnError func(p *stage.Page)
	// Logger gets a debug line for each request; default none.
	Logger *slog.Logger

	// WrapTransport puts a transport of yours around the crawler's own, to log, sign
	// or cache requests. The address guard, the proxy and the limits on connections
	// stay. Pass each request on with its context.
	WrapTransport func(http.RoundTripper) http.RoundTripper
	// Transport makes the requests, in place of the crawler's own connections.
	// Proxy, TLS, Lookup and Dial then do nothing, and the address guard can
	// judge only hosts that are IP addresses or localhost.
	Transport http.RoundTripper
	// Replay is like Transport, for one that answers from an archive, as that of
	// warc.Open does. The crawl then has no delays and no retries, and skips the
	// URLs for which it returns [stage.ErrUnarchived].
	Replay http.RoundTripper
	// Lookup and Dial replace the system's. Dial is given an IP address and port.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, addr string) (net.Conn, error)
}

// complete checks c, and fills in its defaults.
func (c *Config) complete() error {
	c.MaxDepth = new(min(*cmp.Or(c.MaxDepth, new(frontier.Unlimited)), frontier.Unlimited))
	c.Retries = cmp.Or(c.Retries, new(DefaultRetries))
	c.Patience = cmp.Or(c.Patience, new(DefaultPatience))
	if c.Replay != nil {
		c.Transport, c.Retries, c.Patience = c.Replay, new(0), new(time.Duration(0))
	}
	c.Timeout = cmp.Or(c.Timeout, bound.DefaultTimeout)
	c.MaxBody = cmp.Or(c.MaxBody, bound.DefaultBody)
	c.UserAgent = cmp.Or(c.UserAgent, DefaultUserAgent)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	if c.Store == nil {
		c.Store = frontier.NewMemory()
	}
	for name, value := range map[string]int64{
		"MaxDepth": int64(*c.MaxDepth), "MaxPages": int64(c.MaxPages), "MaxPagesPerHost": int64(c.MaxPagesPerHost),
		"MaxTime": int64(c.MaxTime), "Concurrency": int64(c.Concurrency), "PerHost": int64(c.PerHost),
		"Delay": int64(c.Delay), "Timeout": int64(c.Timeout), "Retries": int64(*c.Retries), "MaxBody": c.MaxBody,
		"Patience": int64(*c.Patience),
	} {
		if value < 0 {
			return fmt.Errorf("%s is negative", name)
		}
	}
	for base := range c.Folders {
		if parsed, err := urlx.Seed(base); err != nil || parsed != base || !strings.HasSuffix(base, "/") {
			return fmt.Errorf("the base URL %q of a folder is not like http://site.localhost/", base)
		}
	}
	return c.normalizer().Validate()
}

// prepare checks the configuration, and makes what the steps and the engine share.
func (p *Pipeline) prepare() (err error) {
	c := &p.cfg
	if err := c.complete(); err != nil {
		return err
	}
	if p.sites, err = urlx.NewScope(c.Scope, c.Prefixes); err != nil {
		return err
	}
	var headers map[string]http.Header
	if p.paces, headers, err = c.hosts(); err != nil {
		return err
	}
	p.client = transport.New(transport.Options{
		UserAgent: c.UserAgent, Header: c.Header, Jar: c.Jar, Proxy: c.Proxy, TLS: c.TLS, Timeout: c.Timeout,
		PerHost: cmp.Or(c.PerHost, DefaultPerHost), Concurrency: c.Concurrency, Folders: c.Folders, Base: c.Transport, Lookup: c.Lookup, Dial: c.Dial,
		LoggedIn: c.loggedIn(), FollowActions: c.FollowActions, Wrap: c.WrapTransport, HostHeaders: headers, GzipOnly: c.KeepWire,
	})
	for _, seed := range c.Seeds {
		if _, err := engine.SeedURL(seed, p.client); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) exempt() func(url string) bool {
	if c.IgnoreRobots {
		return func(string) bool { return true }
	}
	return c.IgnoreRobotsFor
}

func (c *Config) normalizer() urlx.Normalizer {
	return urlx.Normalizer{Loose: c.LooseDedup, DropParams: c.DropParams, Routes: c.Routes}
}

func (c *Config) allowed() urlx.Zone {
	if c.AllowPrivate || c.Replay != nil {
		return urlx.Private
	}
	return 0
}

// loggedIn reports whether the crawl starts with what may be a login, apart from its seeds.
func (c *Config) loggedIn() bool {
	return c.Jar != nil || c.Login != nil || c.TLS != nil && (len(c.TLS.Certificates) > 0 || c.TLS.GetClientCertificate != nil) ||
		slices.ContainsFunc(c.headerNames(), loginHeader.MatchString)
}

// loginHeader matches Cookie, Authorization, X-Api-Key, Private-Token and the like.
var loginHeader = regexp.MustCompile(`(?i)^[^@]*(cookie|auth|token|key|session|jwt|secret|-user)`)

// addLogin puts the session of Config.Login around the fetch stage. An archive needs none.
func (p *Pipeline) addLogin(fetch *stage.Step) (err error) {
	if p.cfg.Login != nil && p.cfg.Replay == nil {
		fetch.Stage, err = login.New(*p.cfg.Login, fetch.Stage, p.cfg.Delay)
	}
	return err
}
