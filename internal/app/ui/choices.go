package ui

import (
	"cmp"
	"crypto/tls"
	"net/url"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage/extract"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// choices are the page's checkboxes, by their names in the form.
type choices struct {
	Recursive    bool `json:"recursive"`
	Sitemaps     bool `json:"sitemaps"`
	Render       bool `json:"render"`
	IgnoreRobots bool `json:"ignoreRobots"`
	Insecure     bool `json:"insecure"`
}

func readChoices(form url.Values) choices {
	return choices{form.Has("recursive"), form.Has("sitemaps"), form.Has("render"), form.Has("ignoreRobots"), form.Has("insecure")}
}

// choicesOf returns the boxes that are ticked when the page opens.
func choicesOf(cfg pipecrawl.Config) choices {
	return choices{Sitemaps: cfg.Sitemaps, IgnoreRobots: cfg.IgnoreRobots, Insecure: cfg.TLS != nil && cfg.TLS.InsecureSkipVerify}
}

// pipeline makes a crawl of seed whose records have all that the report needs.
func (c choices) pipeline(o Options, seed string) (*pipecrawl.Pipeline, error) {
	cfg := o.Config
	cfg.Seeds, cfg.MoreSeeds, cfg.Folders, cfg.Skips = []string{seed}, nil, nil, true
	cfg.Sitemaps, cfg.IgnoreRobots = c.Sitemaps && c.Recursive, c.IgnoreRobots
	if c.Insecure != choicesOf(cfg).Insecure {
		cfg.TLS = cmp.Or(cfg.TLS.Clone(), new(tls.Config))
		cfg.TLS.InsecureSkipVerify = c.Insecure
	}
	if !c.Recursive { // the page may be wherever it redirects to
		cfg.MaxDepth, cfg.Scope, cfg.Prefixes = new(0), urlx.ScopeAny, nil
	}
	p, err := o.New(cfg, c.Render)
	if err != nil {
		return nil, err
	}
	return p, p.InsertBefore("resolve", extract.Meta{}.Step())
}
