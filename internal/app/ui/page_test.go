package ui

import (
	"html"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/app/report/page/pagetest"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

const (
	buttons = `[$("go").disabled, $("stop").disabled]`
	problem = `$("error").hidden ? "" : $("error").textContent`
	verdict = `texts("#doubts p, #totals .good, #totals .bad .figure, #no-findings .good, code", frame.contentDocument)`
)

func start(tab *pagetest.Tab, url string) {
	tab.Type("#url", url)
	tab.Click("#go:enabled")
}

func TestPage(t *testing.T) {
	const markup = pagetest.Markup
	mail := "mailto:<b class=injected>"
	var many []string
	for i := range maxRows + 5 {
		many = append(many, "/"+strconv.Itoa(i))
	}
	site := sitetest.Serve(t, sitetest.Routes{
		"/":     sitetest.HTML("<title>" + html.EscapeString(markup) + `</title><a href="/hang"></a><a href="` + mail + `"></a>`),
		"/old":  sitetest.Redirect(http.StatusFound, "/"),
		"/many": sitetest.Links(many...),
		"/hang": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	})
	c := serve(t)
	tab := pagetest.Open(t, c.URL())
	const report = `texts("#rows td, .injected", frame.contentDocument).slice(0, 3)`

	// One page's links.
	start(tab, site.URL+"/old")
	pagetest.Expect(tab, `texts("#status, #found li, .injected")`, []string{"Found 2 links.", site.URL + "/hang", mail})
	pagetest.Expect(tab, `texts("#found a")`, []string{site.URL + "/hang"})
	pagetest.Expect(tab, verdict, []string{"The crawl followed no links: 1 URL went unread."})
	if got := site.Fetched(); len(got) != 2 {
		t.Errorf("without recursive, fetched %v", got)
	}
	start(tab, site.URL+"/many")
	pagetest.Expect(tab, `[texts("#found li").length + "", $("more").textContent]`, []string{"1000", "The first 1,000 of 1,005. The NDJSON has them all."})
	pagetest.Expect(tab, buttons, []bool{false, true})

	// A site: it shows while it runs, outlives a reload, and has a report once stopped.
	tab.Click("#recursive")
	start(tab, site.URL)
	for range 2 {
		pagetest.Expect(tab, `texts("#found li > *, .injected")`, []string{"200", site.URL + "/", markup})
		pagetest.Expect(tab, buttons, []bool{true, false})
		tab.Do(chromedp.Reload())
	}
	pagetest.Expect(tab, `$("recursive").checked && $("url").value`, site.URL+"/")
	tab.Click("#stop")
	pagetest.Expect(tab, report, []string{"/", "200", markup})
	pagetest.Expect(tab, verdict, []string{"The crawl was stopped: 1 URL went unread."})
	pagetest.Expect(tab, `frame.offsetHeight >= frame.contentDocument.body.offsetHeight`, true)
	tab.Do(chromedp.Evaluate[chromedp.Void](`void fetch($("ndjson").href).then((r) => r.text()).then((r) => (window.record = JSON.parse(r.split("\n")[0])))`))
	pagetest.Expect(tab, `window.record.title`, markup)

	start(tab, site.URL+"/many")
	pagetest.Expect(tab, `[texts("#found li").length + "", $("status").textContent]`, []string{"1000", "Crawled 1,006 pages: complete."})
	pagetest.Expect(tab, buttons, []bool{false, true})

	// The report's search box is a few keys from the address, past a thousand links.
	pagetest.Expect(tab, `texts("#range", frame.contentDocument)`, []string{"1–25 of 1,006"})
	tab.Do(chromedp.Focus(chromedp.CSS("#url")), chromedp.KeyEvent(strings.Repeat(kb.Tab, 10)+kb.Enter))
	pagetest.Expect(tab, `frame.contentDocument.activeElement.id`, "search")
	tab.Do(chromedp.EmulateViewport(390, 800))
	pagetest.Expect(tab, `[document, frame.contentDocument].map((d) => d.documentElement.scrollWidth <= 390)`, []bool{true, true})

	// It says why there is nothing.
	start(tab, site.URL+"/missing")
	pagetest.Expect(tab, problem, "nothing could be crawled: "+site.URL+"/missing: status 404 Not Found; check the path")
	pagetest.Expect(tab, `texts("iframe, #crawl:not([hidden])")`, []string{})
	start(tab, "/<i>")
	pagetest.Expect(tab, `(`+problem+`).startsWith('invalid URL "/<i>"')`, true)
	c.end()
	start(tab, site.URL)
	pagetest.Expect(tab, `(`+problem+`).startsWith("pipecrawl ui is not running")`, true)
}

// gated returns a site whose second page waits until the function is called.
func gated(t *testing.T) (*sitetest.Site, func()) {
	gate := make(chan struct{})
	return sitetest.Serve(t, sitetest.Routes{"/": sitetest.Links("/late"), "/late": func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-gate:
		case <-r.Context().Done():
		}
	}}), func() { close(gate) }
}

func TestEachTabKeepsItsOwnCrawl(t *testing.T) {
	c, first := serve(t), sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML("")})
	second, release := gated(t)
	const shows = `[$("url").value, ...texts("#crawled, #status, #found a")]`
	firstCrawl := []string{first.URL + "/", first.URL + "/", "Crawled 1 page: complete.", first.URL + "/"}

	one := pagetest.Open(t, c.URL())
	one.Click("#recursive")
	start(one, first.URL+"/")
	pagetest.Expect(one, shows, firstCrawl)
	two := pagetest.Open(t, c.URL())
	pagetest.Expect(two, shows, firstCrawl)
	start(two, second.URL)
	pagetest.Expect(two, `texts("#found a")`, []string{second.URL + "/"})

	one.Click("#go:enabled")
	pagetest.Expect(one, `(`+problem+`).startsWith("A crawl of `+second.URL+`/ is running")`, true)
	pagetest.Expect(one, shows, firstCrawl)
	release()
	pagetest.Expect(two, `texts("#status")`, []string{"Crawled 2 pages: complete."})
	for range 2 {
		pagetest.Expect(one, shows, firstCrawl)
		one.Do(chromedp.Evaluate[chromedp.Void](`void Promise.all(["ndjson", "html"].map((id) => fetch($(id).href).then((r) => r.text()))).then((r) => (window.files = r))`))
		pagetest.Expect(one, `window.files.map((text) => text.includes("`+first.URL+`/") && !text.includes("/late"))`, []bool{true, true})
		one.Do(chromedp.Reload())
	}
}

func TestThePageOutlivesFailedPolls(t *testing.T) {
	site, release := gated(t)
	tab := pagetest.Open(t, serve(t).URL())
	tab.Click("#recursive")
	start(tab, site.URL)
	pagetest.Expect(tab, buttons, []bool{true, false})
	tab.Do(chromedp.Evaluate[chromedp.Void](`window.working = fetch; void (fetch = () => Promise.reject(new TypeError("offline")))`))
	pagetest.Expect(tab, `(`+problem+`).includes("cannot be reached")`, true)
	release()
	tab.Do(chromedp.Evaluate[chromedp.Void](`void (fetch = working)`))
	pagetest.Expect(tab, `[`+problem+`, ...texts("#status, #found a")]`, []string{"", "Crawled 2 pages: complete.", site.URL + "/", site.URL + "/late"})
}

func TestAdviceFitsThePage(t *testing.T) {
	tab := pagetest.Open(t, serve(t, func(cfg *pipecrawl.Config) { cfg.Timeout = 3 * time.Second }).URL())
	advises := func(url, want string) {
		t.Helper()
		start(tab, url)
		pagetest.Expect(tab, `(`+problem+`).includes("`+url+`") && (`+problem+`).split("; ").at(-1)`, want)
	}
	const down = "the site may be down: try again later, or with a new login if it needs one"
	advises("http://no-such-name.test", "check the spelling of the host, and the network")
	advises(sitetest.Serve(t, sitetest.Routes{"/robots.txt": sitetest.Status(http.StatusServiceUnavailable)}).URL, down)
	advises(sitetest.Serve(t, sitetest.Routes{"/": sitetest.Status(http.StatusUnauthorized)}).URL, "to log in, put user:password@ before the host")

	start(tab, sitetest.Serve(t, sitetest.Routes{"/robots.txt": sitetest.Slow(time.Hour, nil)}).URL)
	pagetest.Expect(tab, `$("status").textContent.endsWith("It may be slow, or down.")`, true)
	pagetest.Expect(tab, `(`+problem+`).split("; ").at(-1)`, down)

	// Each box that advice names is there, and helps.
	site := sitetest.ServeTLS(t, sitetest.Routes{"/robots.txt": sitetest.Text("User-agent: *\nDisallow: /"), "/": sitetest.Links("/a")})
	advises(site.URL, `if you trust the server all the same, tick "accept any certificate"`)
	tab.Click(`[name="insecure"]`)
	advises(site.URL, `if the site is your own, tick "ignore robots.txt"`)
	tab.Click(`[name="ignoreRobots"]`)
	tab.Click("#go:enabled")
	pagetest.Expect(tab, `[`+problem+`, ...texts("#status")]`, []string{"", "Found 1 link."})
	pagetest.Expect(tab, `texts("label:has(:checked)")`, []string{" ignore robots.txt", " accept any certificate"})
}

func TestASiteThatGoesDownIsIncomplete(t *testing.T) {
	var links []string
	for i := range 40 {
		links = append(links, "/"+strconv.Itoa(i))
	}
	down := sitetest.Status(http.StatusServiceUnavailable)
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.InTurn(sitetest.Links(links...), down), "*": down})
	tab := pagetest.Open(t, serve(t, func(cfg *pipecrawl.Config) { cfg.Patience = new(time.Second) }).URL())
	tab.Click("#recursive")
	start(tab, site.URL)
	pagetest.Expect(tab, `$("status").textContent.split(" (")[0]`, "Crawled 1 page: incomplete, with 40 URLs unread")
	pagetest.Expect(tab, verdict+`.map((text) => text.split(" (")[0])`, []string{"The crawl is incomplete: 40 URLs went unread because the host was in trouble"})
}

func TestTheReportHasTheWholeAudit(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/":            sitetest.HTML(`<title>Home</title><meta name=description content=Home><h1>Home</h1>`),
		"/alone":       sitetest.HTML(`<title>Alone</title><h1>Alone</h1>`),
		"/sitemap.xml": sitetest.Reply(http.StatusOK, "application/xml", "<urlset><url><loc>{origin}/</loc></url><url><loc>{origin}/alone</loc></url></urlset>"),
	})
	tab := pagetest.Open(t, serve(t).URL())
	tab.Click("#recursive")
	start(tab, site.URL)
	pagetest.Expect(tab, `texts("#no-findings .muted", frame.contentDocument)`, []string{`No sitemap was read: tick "recursive" and "read sitemaps".`})
	tab.Click(`[name="sitemaps"]`)
	tab.Click("#go:enabled")
	pagetest.Expect(tab, `texts(".check h3", frame.contentDocument)`, []string{"Orphans", "Missing descriptions"})
}
