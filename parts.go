package pipecrawl

import (
	"context"
	"errors"
	"maps"

	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// parts are the built-in stages, and what they share with the frontier.
type parts struct {
	fetch     *stage.Fetch
	parse     stage.Parse
	normalize stage.Normalize
	scope     *stage.Scope
	dedup     *stage.Dedup
	robots    *stage.Robots

	seeds []frontier.Seed
	roots map[urlx.Key]struct{}
}

// assemble makes the parts that the configuration describes.
func (p *Pipeline) assemble() error {
	c := &p.cfg
	if err := c.complete(); err != nil {
		return err
	}
	sites, err := urlx.NewScope(c.Scope, c.Prefixes)
	if err != nil {
		return err
	}
	client := transport.New(transport.Options{
		UserAgent: c.UserAgent, Header: c.Header, Jar: c.Jar, Proxy: c.Proxy, TLS: c.TLS, Timeout: c.Timeout,
		PerHost: c.PerHost, Concurrency: c.Concurrency, Folders: c.Folders, Base: c.Transport, Lookup: c.Lookup, Dial: c.Dial,
		LoggedIn: c.loggedIn(), FollowActions: c.FollowActions, Wrap: c.WrapTransport,
	})
	token := stage.Token(c.UserAgent)
	p.parts = parts{
		fetch:     &stage.Fetch{Client: client, Timeout: c.Timeout, MaxBody: c.MaxBody, Assets: c.Assets, KeepWire: c.KeepWire, Download: c.Download},
		parse:     stage.Parse{Agent: token, Assets: c.Assets, Details: c.LinkDetails, Anchors: c.Anchors, Actions: client.AvoidsActions},
		normalize: stage.Normalize{Normalizer: c.normalizer(), Resolve: stage.Resolve{SkipAboveRoot: c.SkipAboveRoot}},
		scope:     &stage.Scope{Sites: sites, Include: c.Include, Exclude: c.Exclude, AvoidActions: client.AvoidsActions},
		dedup:     new(stage.Dedup),
		roots:     map[urlx.Key]struct{}{},
	}
	if len(c.Folders) > 0 {
		p.scope.InFolder = client.InFolder
	}
	p.robots = stage.NewRobots(p.fetch, token)
	p.robots.Allowed, p.robots.Exempt, p.fetch.Robots = c.allowed(), c.IgnoreRobotsFor, p.robots

	for _, text := range c.Seeds {
		seed, err := p.parseSeed(text)
		if err != nil {
			return err
		}
		p.seeds = append(p.seeds, seed)
	}
	return nil
}

// frontierConfig is called when the steps are final.
func (p *Pipeline) frontierConfig() frontier.Config {
	c := &p.cfg
	if _, err := p.find("robots"); err != nil || c.IgnoreRobots {
		c.IgnoreRobots, p.robots.Exempt = true, func(string) bool { return true }
	}
	fetch, _ := p.find("fetch") // it cannot be removed
	cfg := frontier.Config{
		Store: c.Store, Settings: c.settings(p.Shape()), Shape: p.Shape(),
		Limits: frontier.Limits{MaxDepth: *c.MaxDepth, MaxPages: c.MaxPages, PerHost: c.PerHost, Delay: c.Delay, Skips: c.Skips},
		Seeds:  p.seeds, MoreSeeds: c.MoreSeeds, ParseSeed: p.listedSeed,
		AddRoot: p.addRoot, Reconsider: p.reconsider, Settle: p.settle,
		Concurrency: max(p.steps[fetch].Workers, 1), Retries: *c.Retries, MaxPagesPerHost: c.MaxPagesPerHost, Timeout: c.Timeout,
		Allowed: c.allowed(), Normalizer: p.normalize.Normalizer, Dedup: p.dedup, Robots: p.robots, Logger: c.Logger,
	}
	for i, step := range p.steps {
		if i != fetch {
			cfg.Workers += max(step.Workers, 1)
		}
	}
	for _, s := range stagesOf[Configured](p) {
		maps.Copy(cfg.Settings, s.Settings())
	}
	if c.Sitemaps {
		cfg.Sitemaps = func(url string) bool { return len(c.Prefixes) > 0 || p.scope.Sites.Contains(url) }
	}
	return cfg
}

// parseSeed leaves a seed's credentials with the client, and nowhere else.
func (p *Pipeline) parseSeed(text string) (frontier.Seed, error) {
	url, err := urlx.Seed(text)
	if err != nil {
		return frontier.Seed{}, err
	}
	if len(url) > stage.MaxURLLength {
		return frontier.Seed{}, errors.New("a seed is longer than the limit of 8 KiB")
	}
	url, user, password := urlx.CutUserinfo(url)
	p.fetch.Client.Trust(url, user, password)
	url = p.normalize.Clean(url)
	return frontier.Seed{
		Entry: frontier.Entry{Key: p.normalize.Key(url), URL: url, Reach: urlx.Anywhere},
		Root:  p.scope.Sites.Root(url),
	}, nil
}

// listedSeed makes a skip of a bad seed. Its text may hold a password, so only
// the error, which hides that, is kept.
func (p *Pipeline) listedSeed(text string) frontier.Seed {
	seed, err := p.parseSeed(text)
	if err == nil {
		return seed
	}
	const url = "about:invalid"
	if p.cfg.OnError != nil {
		failure := &stage.Error{Kind: stage.Kind(stage.SkipInvalid), Message: err.Error()}
		p.cfg.OnError(&stage.Page{Record: stage.Record{Type: stage.TypeSkip, URL: url, Reason: stage.SkipInvalid, Error: failure}})
	}
	return frontier.Seed{Entry: frontier.Entry{Key: urlx.KeyOf("invalid " + err.Error()), URL: url, Skip: stage.SkipInvalid, Detail: err.Error()}}
}

func (p *Pipeline) addRoot(root string) bool {
	key := urlx.KeyOf(root)
	if _, known := p.roots[key]; known {
		return false
	}
	p.roots[key] = struct{}{}
	p.scope.Sites.Add(root)
	p.fetch.Client.Trust(root, "", "")
	return true
}

func (p *Pipeline) reconsider(e *frontier.Entry) {
	if e.Skip == stage.SkipScope && e.Detail == stage.OutOfScope {
		e.Skip, e.Detail = p.scope.Judge(e.URL, e.Referrer, e.Reach)
	}
}

// settle gives links that came too late for the link steps the built-in
// treatment, so that none is lost and none escapes the scope.
func (p *Pipeline) settle(page *stage.Page) {
	allowed := map[urlx.Key]bool{}
	for i := range page.Links {
		allowed[page.Links[i].Key()] = page.Links[i].Skip == ""
	}
	if err, ok := errors.AsType[*stage.Error](p.normalize.Process(context.Background(), page)); ok {
		page.Fail(err)
	}
	for i := range page.Links {
		if l := &page.Links[i]; l.Skip == "" && !allowed[l.Key()] {
			l.Skip, l.Detail = p.scope.Judge(l.URL, page.URL, page.LinkReach(l.URL))
		}
	}
}
