// Package check finds a site's broken links and anchors, with one more step in
// an ordinary crawl.
//
// The crawl may go anywhere, but the step lets it follow only the links of the
// site's own pages. So other sites are asked for what the site links to, and for
// nothing else. The step notes each answer, and each link that is not yet known
// to be good; [Checker.Result] judges those when the crawl is over.
package check

import (
	"errors"
	"net/http"
	"regexp"
	"slices"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Options are what a check has besides its crawl's configuration.
type Options struct {
	Folders  []Folder // those of Config.Folders that are seeds
	Offline  bool     // request nothing outside the site
	Anchors  Anchors
	Accept   Statuses // count as good
	FailOn   FailOn
	Baseline Baseline // its problems fail no more
}

// Anchors says on which pages anchors are checked. The zero value is all.
type Anchors string

// The choices of Anchors.
const (
	AnchorsAll      Anchors = "all"
	AnchorsInternal Anchors = "internal"
	AnchorsNone     Anchors = "none"
)

// FailOn says which problems fail a check. The zero value is the broken ones.
type FailOn string

// The choices of FailOn.
const (
	FailOnBroken     FailOn = "broken"
	FailOnInternal   FailOn = "internal"   // broken, and on the site itself
	FailOnUnverified FailOn = "unverified" // broken or unverified
	FailOnNone       FailOn = "none"
)

// A Checker is one check. Make a pipeline of the configuration that [New] has
// changed, call Install, run it with the Checker as an output, and take the Result.
type Checker struct {
	opts       Options
	normalizer urlx.Normalizer
	exclude    []*regexp.Regexp
	maxDepth   *int // of the pages whose links are checked
	site       site

	targets map[urlx.Key]*target
	seeds   []*target // those that are not in a folder
	tally   Tally
}

// New turns cfg into the configuration of a check. Its Scope and Prefixes say
// what the site is, and its MaxDepth how deep the pages are whose links are
// checked. All seeds must be in its Seeds.
func New(cfg *pipecrawl.Config, opts Options) (*Checker, error) {
	c := &Checker{
		opts: opts, normalizer: urlx.Normalizer{DropParams: cfg.DropParams}, exclude: cfg.Exclude, maxDepth: cfg.MaxDepth,
		targets: map[urlx.Key]*target{}, tally: Tally{Unchecked: map[stage.Reason]int{}},
	}
	if err := c.plant(cfg); err != nil {
		return nil, err
	}
	cfg.Scope, cfg.Prefixes, cfg.LooseDedup = urlx.ScopeAny, nil, false
	cfg.Assets, cfg.LinkDetails, cfg.Skips, cfg.Anchors = true, true, true, opts.Anchors != AnchorsNone
	cfg.IgnoreRobotsFor = c.site.inFolder
	if cfg.MaxDepth != nil {
		cfg.MaxDepth = new(*cfg.MaxDepth + 1)
	}
	if opts.Offline && len(c.seeds) == 0 {
		cfg.Transport = noNetwork{} // for what a sitemap or a rendered page asks for
	}
	return c, nil
}

type noNetwork struct{}

func (noNetwork) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("the check is offline")
}

// Install edits the pipeline's steps.
func (c *Checker) Install(p *pipecrawl.Pipeline) error {
	for _, step := range p.Steps() {
		if parse, ok := step.Stage.(stage.Parse); ok {
			parse.Related = true
			if err := p.Replace(step.Name, parse); err != nil {
				return err
			}
		}
	}
	return errors.Join(p.InsertAfter("scope", stage.Step{Name: "check", Stage: stage.Func(c.process)}), p.Remove("emit"))
}

// Write takes note of the URLs that were not requested. Their records come when
// the steps have ended.
func (c *Checker) Write(p *stage.Page) error {
	if p.Type != stage.TypeSkip {
		return nil
	}
	if t := c.targets[c.normalizer.Key(p.URL)]; t != nil && !t.answered() {
		t.skip, t.detail = p.Reason, p.Detail
	}
	return nil
}

// Flush does nothing.
func (c *Checker) Flush() error { return nil }

func (c *Checker) excludes(url string) bool {
	return slices.ContainsFunc(c.exclude, func(re *regexp.Regexp) bool { return re.MatchString(url) })
}
