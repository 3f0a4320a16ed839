package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/internal/engine"
	"github.com/pipecrawl/pipecrawl/internal/format/robots"
	"github.com/pipecrawl/pipecrawl/urlx"
)

type robotsAnswer struct {
	URL     string `json:"url"`
	Allowed bool   `json:"allowed"`
	Rule    string `json:"rule"`
	Line    int    `json:"line"`
}

func robotsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "robots [flags] URL...",
		Short: "Say whether robots.txt allows URLs, and by which rule",
		Example: `  pipecrawl robots example.com/admin
  pipecrawl robots --file robots.txt --user-agent Googlebot /search /about`,
		Args: needArgs(1, -1),
	}
	var file string
	timeout := bound.DefaultTimeout
	flagGroup(cmd, "Rules", func(fs *pflag.FlagSet) {
		fs.StringVar(&file, "file", "", "read the rules from `FILE`, with no network; a URL may then be a path")
		fs.Var(duration{&timeout, time.Millisecond}, "timeout", "give up on a robots.txt after this time")
	})
	return crawlCommand(a, cmd, []feature{&identityFlags{alwaysObeys: true}}, func(c *crawl) (err error) {
		c.Timeout = timeout
		for _, arg := range c.args {
			if file != "" && strings.HasPrefix(arg, "/") {
				arg = defaultBaseURL + arg[1:]
			}
			url, err := urlx.Seed(arg)
			if err != nil {
				return usagef("%w", err)
			}
			c.Seeds = append(c.Seeds, url)
		}
		rulesOf := c.fetchRules
		if file != "" {
			rulesOf, err = readRules(file, c.UserAgent)
		} else {
			err = c.build()
		}
		if err != nil {
			return err
		}
		out := json.NewEncoder(c.Stdout)
		out.SetEscapeHTML(false)
		known := map[string]rules{}
		for _, seed := range c.Seeds {
			url := urlx.Normalizer{}.Clean(seed)
			origin := urlx.Origin(url)
			if known[origin] == nil {
				if known[origin], err = rulesOf(origin); err != nil {
					return err
				}
			}
			v := known[origin](urlx.Target(url))
			if err := out.Encode(robotsAnswer{url, v.Allowed, v.Rule, v.Line}); err != nil {
				return err
			}
		}
		return nil
	})
}

// rules judge the path and query of a URL.
type rules func(target string) robots.Verdict

// readRules returns what gives every origin the rules in a file.
func readRules(path, userAgent string) (func(origin string) (rules, error), error) {
	body, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--file: %w", err)
	}
	return func(string) (rules, error) { return robots.Parse(body, robots.Token(userAgent)).Test, nil }, nil
}

// fetchRules gets an origin's rules as a crawl would.
func (c *crawl) fetchRules(origin string) (rules, error) {
	fetch, err := c.pipeline.Step("fetch")
	if err != nil {
		return nil, err
	}
	switch file, err := engine.FetchRobots(c.ctx, fetch, origin, urlx.Anywhere, 0); {
	case err != nil:
		return nil, err
	case file.Error != nil:
		return func(string) robots.Verdict {
			return robots.Verdict{Rule: "robots.txt is unavailable: " + file.Error.Message}
		}, nil
	case file.Status/100 != 2:
		return new(robots.Rules).Test, nil
	default:
		return robots.Parse(file.Body(), robots.Token(c.UserAgent)).Test, nil
	}
}
