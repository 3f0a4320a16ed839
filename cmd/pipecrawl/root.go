package main

import (
	"github.com/spf13/cobra"

	"github.com/pipecrawl/pipecrawl"
)

func rootCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pipecrawl [flags] SEED...",
		Short: "Crawl web sites, and write a line of JSON for each URL",
		Long: `Crawl web sites, and write a line of JSON for each URL.

A SEED is a URL, a host (http:// is assumed), a folder, an HTML file, or - for a
list on stdin. The crawl stays on the seeds' sites and obeys robots.txt.`,
		Example: `  pipecrawl example.com | jq -c 'select(.status == 404) | {url, referrer}'
  pipecrawl example.com/docs/ --scope path --with markdown -o docs.ndjson
  pipecrawl shop.example --each .product --select name=h2 --follow a.next --format csv
  pipecrawl check ./public`,
		Version:       pipecrawl.Version,
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true,
		SilenceUsage:  true,

		SuggestionsMinimumDistance: 2,
	}
	content := new(contentFlags)
	features := []feature{
		new(seedFlags), new(replayFlags), new(reachFlags), new(paceFlags), new(identityFlags), new(urlFlags),
		new(outputFlags), new(warcFlags), new(mirrorFlags), new(renderFlags), &scrapeFlags{content: content}, content, new(stateFlags), new(sinceFlags), new(watchFlags),
	}
	crawlCommand(a, cmd, features, (*crawl).runAndSummarize)
	commonFlags(cmd, "output", "scope", "exclude", "max-depth", "max-pages", "with", "each", "select", "format", "mirror", "render", "state", "delay", "quiet")
	for _, field := range []string{"text", "markdown", "chunks", "meta"} {
		lacks(cmd, "use --with "+field, field)
	}
	lacks(cmd, "a crawl always follows links; --max-depth limits it", "recursive", "r")
	lacks(cmd, "it is a flag of pipecrawl check", "offline")
	cobra.EnableCommandSorting = false
	cmd.AddCommand(checkCommand(a), linksCommand(a), reportCommand(a), uiCommand(a),
		statusCommand(a), exportCommand(a), robotsCommand(a), resolveCommand(a))
	a.config.define(cmd)
	cmd.SetOut(a.Stdout)
	cmd.SetErr(a.Stderr)
	cmd.SetVersionTemplate("pipecrawl {{.Version}}\n")
	cmd.SetUsageFunc(usage)
	cmd.SetFlagErrorFunc(flagError)
	return cmd
}
