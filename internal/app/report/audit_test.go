package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage"
)

func TestAudit(t *testing.T) {
	sameText := func(f *fake) { f.ContentHash = "same" }
	sameBytes := func(f *fake) { f.Hash = "bytes" }
	posted := func(body string) func(*fake) { return func(f *fake) { f.Method, f.RequestBody = "POST", body } }
	sameMeta := func(f *fake) { f.Meta = html("/a").Meta }
	for name, c := range map[string]struct {
		records []fake
		want    []string
	}{
		"a clean site": {[]fake{
			moved("http://old.test/", "/").seed(), listing("/sitemap.xml", "/pages.xml"), listing("/pages.xml", "/", "/fr", "/a.pdf"),
			html("/", "/fr", "/a.pdf", "/login", "/?utm=1", "http://b.test/").canonical("/").alternates("/", "/fr", "/"),
			html("/fr").alternates("/", "/fr"), answer("/a.pdf", 200),
			html("/login").noindex().canonical("/login").titled("Title of /"), html("/?utm=1").canonical("/").titled("Title of /"),
		}, nil},
		"redirects": {[]fake{
			html("/", "/a", "/b", "/once"), moved("/a", "/b"), moved("/b", "/c"), moved("/c", "/end"), moved("/once", "/end#top"), html("/end"),
		}, []string{"redirect_chain /a /b /c /end", "redirect_chain /b /c /end", "redirect /once /end"}},
		"a loop that the crawl did not see": {[]fake{html("/", "/p", "/q"), moved("/p", "/q"), moved("/q", "/p")},
			[]string{"broken /p", "redirect /q /p"}},
		"orphans": {[]fake{
			listing("/sitemap.xml", "/", "/alone", "/x", "/y", "/new"), html("/", "/old"), moved("/old", "/new"), html("/new"),
			html("/alone", "/alone", "/"), html("/x", "/y"), html("/y", "/x"),
		}, []string{"orphan /alone", "orphan /x", "orphan /y", "redirect /old /new"}},
		"a sitemap as the seed": {[]fake{
			listing("/s.xml", "/d/", "/d/a", "/d/b"), html("/d/", "/d/a"), html("/d/a"), html("/d/b", "/d/"),
		}, []string{"orphan /d/b"}},
		"a sitemap as the seed, and no home page": {[]fake{listing("/s.xml", "/a", "/b"), html("/a", "/b"), html("/b")}, []string{"orphan /a"}},
		"a feed is no sitemap": {[]fake{
			html("/", "/a"), html("/a"), listing("/feed", "/a").with(func(f *fake) { f.ContentType = "application/rss+xml" }),
		}, nil},
		"sitemap and crawl": {[]fake{
			listing("/sitemap.xml", "/", "/old", "/gone", "/hidden", "/copy", "/private", "/new"),
			html("/", "/unlisted", "/hidden", "/copy", "/new"), html("/unlisted"), moved("/old", "/new"), html("/new"), answer("/gone", 404),
			html("/hidden").noindex(), html("/copy").canonical("/"), skipped("/private", stage.SkipRobots, "line 2"),
		}, []string{
			"broken /gone", "bad_sitemap_entry /copy /", "bad_sitemap_entry /gone", "bad_sitemap_entry /hidden",
			"bad_sitemap_entry /old /new", "bad_sitemap_entry /private", "not_in_sitemap /unlisted",
		}},
		"a sitemap that failed": {[]fake{
			listing("/sitemap.xml", "/1.xml", "/2.xml"), listing("/1.xml", "/"), answer("/2.xml", 500).seed(), html("/", "/a"), html("/a"),
		}, []string{"broken /2.xml"}},
		"no sitemap":           {[]fake{html("/"), answer("/sitemap.xml", 404).seed()}, nil},
		"a link to no sitemap": {[]fake{html("/", "/sitemap.xml"), answer("/sitemap.xml", 404).seed()}, []string{"broken /sitemap.xml"}},
		"canonicals": {[]fake{
			html("/").canonical("https://live.test/"), html("/a").canonical("/old"), moved("/old", "/new"), html("/new"),
			html("/b").canonical("/gone"), answer("/gone", 410), html("/c").canonical("/hidden"), html("/hidden").noindex(),
			html("/d").canonical("/c"), html("/e").canonical("file:///e"), html("/f").canonical("/busy"), answer("/busy", 429),
			html("/g").noMeta().with(func(f *fake) { f.Links = []stage.Link{{URL: abs("/hidden"), Tag: "link", Rel: "canonical"}} }),
		}, []string{
			"broken /gone", "bad_canonical /a /old /new", "bad_canonical /b /gone", "bad_canonical /c /hidden",
			"bad_canonical /d /c /hidden", "bad_canonical /e file:///e", "bad_canonical /g /hidden",
		}},
		"hreflang": {[]fake{
			html("/").alternates("/", "/de", "/fr", "/es", "http://it.test/"), html("/de").alternates("/"), html("/fr").alternates("/fr"), moved("/es", "/de"),
		}, []string{"bad_hreflang / /es /de", "hreflang_no_return / /fr"}},
		"titles, descriptions and headings": {[]fake{
			html("/").titled(""), html("/a").titled("T"), html("/b").titled("T").with(sameMeta), html("/c").noMeta(),
			html("/d").with(func(f *fake) { f.Meta = &stage.Meta{Headings: []stage.Heading{{Level: 2, Text: "x"}}} }),
		}, []string{
			"missing_title /", "duplicate_title /a /b", "duplicate_title /b /a", "missing_description /d", "duplicate_description /a /b",
			"duplicate_description /b /a", "missing_heading /d", "duplicate_heading /a /b", "duplicate_heading /b /a",
		}},
		"the answer to a form is not the page at its URL": {[]fake{
			html("/", "/find"), html("/find").with(posted("q=1")), html("/find"), answer("/find", 500).with(posted("q=2")),
		}, []string{"broken /find"}},
		"a staging site": {[]fake{html("/").canonical("https://live.test/").titled("T"), html("/a").canonical("https://live.test/a").titled("T")},
			[]string{"duplicate_title / /a", "duplicate_title /a /"}},
		"content": {[]fake{
			html("/"), html("/a").with(sameText), html("/b").with(sameText), html("/c").with(sameText).canonical("/a"),
			html("/x").with(sameBytes), html("/y").with(sameBytes), html("/z").with(sameBytes).noindex(),
		}, []string{"duplicate_content /a /b", "duplicate_content /b /a", "duplicate_content /x /y", "duplicate_content /y /x"}},
		"depth is by the shortest path of links": {[]fake{
			html("/", "/1", "/near"), html("/1", "/2"), html("/2", "/3"), html("/3", "/4"), html("/4", "/5", "/near"), html("/5"),
			html("/near").with(func(f *fake) { f.Depth = 5 }), listing("/sitemap.xml", "/", "/1", "/2", "/3", "/4", "/5", "/near"),
		}, []string{"deep /5", "deep /4"}},
	} {
		for range 2 {
			expect(t, name, findings(t, crawl(t, c.records...)), append([]string{}, c.want...))
			slices.Reverse(c.records)
		}
	}
}

func TestABrokenPageNamesAllThatLeadToIt(t *testing.T) {
	records := []fake{
		html("/", "/gone"), answer("/gone", 404), moved("/older", "/old"), moved("/old", "/gone"), listing("/sitemap.xml", "/gone"),
		failed("/slow", stage.KindTimeout, "no response").with(func(f *fake) { f.Referrer = abs("/filtered") }),
	}
	want := []string{"/"}
	for i := range 30 {
		want = append(want, fmt.Sprintf("/post-%02d", i))
		records = append(records, html(want[i+1], []string{"/old", "/older"}[i%2], "/old"))
	}
	expect(t, "broken", issuesOf(t, crawl(t, records...))[:2], []issue{
		{Issue: "broken", URL: "/gone", Status: 404, Sitemap: "/sitemap.xml", Via: []string{"/old", "/older"}, Referrers: want},
		{Issue: "broken", URL: "/slow", Detail: "no response", Referrers: []string{"/filtered"}},
	})
}

func TestALineNamesOnlySomeOfManyDuplicates(t *testing.T) {
	var records []fake
	for i := range 30 {
		records = append(records, html(fmt.Sprintf("/%02d", i)).titled("T"))
	}
	lines := issuesOf(t, crawl(t, records...))
	expect(t, "lines", len(lines), 30)
	for _, line := range lines {
		if len(line.Related) != maxAlike || slices.Contains(line.Related, line.URL) || line.Detail != "T" {
			t.Errorf("%+v", line)
		}
	}
}

func TestSitemapEntriesAreNoLinks(t *testing.T) {
	r := crawl(t, html("/", "/a"), html("/a"), html("/b"), listing("/s.xml", "/a", "/b"))
	expect(t, "text", strings.ReplaceAll(text(t, r), site, ""), "1 /a\n0 /\n0 /b\n0 /s.xml\n")
}

func TestChecksNameWhatTheyLack(t *testing.T) {
	expect(t, "a plain crawl", crawl(t, html("/").noMeta()).Unchecked(), []string{
		"Not checked: bad_hreflang, hreflang_no_return, missing_description, duplicate_description, missing_heading, duplicate_heading. " +
			"The records have no meta: crawl with --with meta.",
		"Not checked: orphan, bad_sitemap_entry, not_in_sitemap. No sitemap was read: crawl with --sitemaps.",
		"Checked in part: duplicate_content. Only whole files were compared. To compare the main text, crawl with --with meta.",
	})
	expect(t, "a full crawl", crawl(t, html("/"), listing("/s.xml", "/")).Unchecked(), []string{})
	expect(t, "no sitemap", orphanLimit(crawl(t, html("/"), html("/sitemap.xml").seed())), "The site has no sitemap.")
	expect(t, "a failing sitemap", orphanLimit(crawl(t, html("/"), answer("/sitemap.xml", 500).seed())),
		"The sitemap http://a.test/sitemap.xml could not be read, or lists no page.")

	records := []fake{html("/", "/hub"), listing("/s.xml", "/", "/leaf"), html("/leaf")}
	r := crawl(t, records...)
	expect(t, "with no skips", append(findings(t, r), orphanLimit(r)), []string{"orphan /leaf", "A page that was not read may link to these."})
	r = crawl(t, append(records, skipped("/hub", stage.SkipBudget, ""))...)
	expect(t, "cut short", append(findings(t, r), orphanLimit(r)), []string{"Only a complete crawl can tell that no page links to another."})
}

func TestUnreadURLsAreNotBroken(t *testing.T) {
	const trouble = "The crawl is incomplete: 1 URL went unread because the host was in trouble"
	for want, record := range map[string]fake{
		trouble + " (status 503).":                       skipped("/x", stage.SkipUnavailable, "status 503"),
		trouble + " (robots.txt is unavailable: reset).": skipped("/x", stage.SkipRobots, "robots.txt is unavailable: reset"),
		trouble + " (status 502).":                       failed("/x", "unavailable", "status 502"),
		trouble + " (gave up on the host: refused).":     failed("/x", stage.KindConnect, "gave up on the host: refused"),
		trouble + " (status 429 Too Many Requests).":     answer("/x", 429),
		trouble + ".": answer("/x", 404).carried(stage.SkipUnavailable),
		trouble + ". An earlier crawl stands in for 1 page.":                      html("/x").carried(stage.SkipUnavailable),
		"The crawl is incomplete: 1 URL could not be reached.":                    answer("/x", 500).carried("unreached"),
		"The crawl was stopped: 1 URL went unread.":                               skipped("/x", stage.SkipStopped, ""),
		"The crawl was cut short: 1 URL went unread at a limit on pages or time.": skipped("/x", stage.SkipBudget, ""),
		"The crawl was cut short: 1 URL went unread beyond the depth limit.":      skipped("/x", stage.SkipDepth, ""),
		"": skipped("/x", stage.SkipRobots, "line 2: Disallow: /x"),
		"The crawl may be incomplete: it has no record of 1 linked URL of the site. " +
			"The cause may be a limit, an outage or a rule such as robots.txt; crawl with --skips to see which.": html("/other"),
	} {
		r := crawl(t, html("/", "/a", "/x", "http://b.test/"), html("/a"), record)
		expect(t, "doubts", strings.Join(r.Doubts(), "\n"), want)
		expect(t, want, findings(t, r), []string{})
	}
}

func TestWhatLeavesNoDoubt(t *testing.T) {
	for name, records := range map[string][]fake{
		"a nofollow link":  {html("/", "/x").with(func(f *fake) { f.Links[0].Rel = "noopener nofollow" })},
		"a nofollow page":  {html("/", "/x").with(func(f *fake) { f.NoFollow = true })},
		"another spelling": {html("/", "/x", "/X"), html("/x"), skipped("http://b.test/", stage.SkipScope, "")},
		"a later answer":   {html("/", "/x"), answer("/x", 429), html("/x"), skipped("/x", stage.SkipUnavailable, "")},
		"a page that went": {html("/"), answer("/x", 0).with(func(f *fake) { f.Change = "gone" })},
	} {
		expect(t, name, crawl(t, records...).Doubts(), nil)
	}
}
