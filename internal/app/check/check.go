// Package check finds a site's broken links and anchors, with two more steps in
// an ordinary crawl.
//
// The crawl may go anywhere, but the check step lets it follow only the links of the
// site's own pages. So other sites are asked for what the site links to, and for
// nothing else. That step adds a note to each record, with the page's links and
// anchors. A [Checker] is a fold over the records: it keeps each answer, and each
// link that is not yet known to be good, and [Checker.Result] judges those.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Options are what a check has besides its crawl's configuration.
type Options struct {
	Folders   []Folder // those of Config.Folders that are seeds
	Offline   bool     // request nothing outside the site
	Anchors   Anchors
	Accept    Statuses // count as good
	FailOn    FailOn
	Baseline  Baseline // its problems fail no more
	Cache     Cache    // its links are not requested
	Redirects bool     // list the links that have moved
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

// A plan is what a check is of. It does not change once the crawl runs.
type plan struct {
	opts       Options
	normalizer urlx.Normalizer
	exclude    []*regexp.Regexp
	maxDepth   *int // of the pages whose links are checked
	site       site
	settings   frontier.Settings // what all runs and workers of the check must share
}

// A Checker is one check. Make a pipeline of the configuration that [New] has
// changed, and call Install. Run it with the Checker as an output, or else give
// its NDJSON to Read. Then take the Result.
type Checker struct {
	plan

	targets map[urlx.Key]*target
	seeds   []*target       // those that are not in a folder
	read    map[string]bool // the files whose links have been added
	tally   Tally
}

// New turns cfg into the configuration of a check. Its Scope and Prefixes say
// what the site is, and its MaxDepth how deep the pages are whose links are
// checked. All seeds must be in its Seeds.
func New(cfg *pipecrawl.Config, opts Options) (*Checker, error) {
	c := &Checker{
		plan:    plan{opts: opts, normalizer: urlx.Normalizer{DropParams: cfg.DropParams, Routes: cfg.Routes}, exclude: cfg.Exclude, maxDepth: cfg.MaxDepth},
		targets: map[urlx.Key]*target{}, read: map[string]bool{}, tally: Tally{Unchecked: map[stage.Reason]int{}},
	}
	if err := c.plant(cfg); err != nil {
		return nil, err
	}
	c.settings = c.settingsOf(cfg)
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

// settingsOf returns what decides the notes, and is not among the crawl's own settings.
func (c *Checker) settingsOf(cfg *pipecrawl.Config) frontier.Settings {
	var seeds []string
	for _, t := range c.targets {
		seeds = append(seeds, t.url)
	}
	slices.Sort(seeds)
	s := frontier.Settings{
		`"pipecrawl check"`: "true", // the quote sorts it first, so it is the difference that an error names
		"the seeds":         fmt.Sprintf("%s (%d in all, checksum %08x)", cmp.Or(seeds...), len(seeds), uint32(xxh3.HashString(strings.Join(seeds, " ")))),
		"--scope":           string(cmp.Or(cfg.Scope, urlx.ScopeHost)),
		"--anchors":         string(cmp.Or(c.opts.Anchors, AnchorsAll)),
	}
	if len(cfg.Prefixes) > 0 {
		s["--prefix"] = strings.Join(slices.Sorted(slices.Values(cfg.Prefixes)), " ")
	}
	if c.opts.Offline {
		s["--offline"] = "true"
	}
	if c.maxDepth != nil {
		s["--max-depth"] = strconv.Itoa(*c.maxDepth)
	}
	return s
}

var errOffline = errors.New("the check is offline")

type noNetwork struct{}

func (noNetwork) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errOffline
}

// Install edits the pipeline's steps.
func (c *Checker) Install(p *pipecrawl.Pipeline) error {
	for _, step := range p.Steps() {
		if scope, ok := step.Stage.(*stage.Scope); ok {
			scope.Assets = false // they are links like any other, for --include too
		}
		if traps, ok := step.Stage.(*stage.Traps); ok {
			traps.Disowned = true
		}
		if step.Role == stage.Permits {
			if err := p.Replace(step.Name, despiteNoFollow(step.Stage)); err != nil {
				return err
			}
		}
		if parse, ok := step.Stage.(stage.Parse); ok {
			parse.Related = true
			if err := p.Replace(step.Name, parse); err != nil {
				return err
			}
		}
	}
	cpus := runtime.GOMAXPROCS(0)
	if c.opts.Offline && c.normalizer.Routes { // its pages are rendered
		if err := p.InsertAfter("fetch", stage.Step{Name: "check-offline", Stage: stage.Func(c.site.fence)}); err != nil {
			return err
		}
	}
	return errors.Join(
		p.InsertBefore("resolve", stage.Step{Name: "check-written", Stage: stage.Func(c.site.readWritten), Workers: cpus}),
		p.InsertAfter("scope", stage.Step{
			Name: "check", Stage: step{&c.plan}, Workers: cpus, Settings: c.settings,
			Media: stage.Media{markdownType: c.site.parseMarkdown, svgType: c.site.parseSVG},
		}),
	)
}

func (c *plan) excludes(url string) bool {
	return slices.ContainsFunc(c.exclude, func(re *regexp.Regexp) bool { return re.MatchString(url) })
}
