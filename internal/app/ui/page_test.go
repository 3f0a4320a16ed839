package ui

import (
	"html"
	"net/http"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/pipecrawl/pipecrawl/internal/app/report/page/pagetest"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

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
	crawl := func(url string) {
		tab.Type("#url", url)
		tab.Click("#go")
	}
	const (
		buttons = `[$("go").disabled, $("stop").disabled]`
		problem = `$("error").hidden ? "" : $("error").textContent`
		report  = `texts("#rows td, .injected", frame.contentDocument).slice(0, 3)`
	)

	// One page's links.
	crawl(site.URL + "/old")
	pagetest.Expect(tab, `texts("#status, #found li, .injected")`, []string{"Found 2 links.", site.URL + "/hang", mail})
	pagetest.Expect(tab, `texts("#found a")`, []string{site.URL + "/hang"})
	if got := site.Fetched(); len(got) != 2 {
		t.Errorf("without recursive, fetched %v", got)
	}
	crawl(site.URL + "/many")
	pagetest.Expect(tab, `[texts("#found li").length + "", $("more").textContent]`, []string{"1000", "The first 1,000 of 1,005. The NDJSON has them all."})
	pagetest.Expect(tab, buttons, []bool{false, true})

	// A site: it shows while it runs, outlives a reload, and has a report once stopped.
	tab.Click("#recursive")
	crawl(site.URL)
	for range 2 {
		pagetest.Expect(tab, `texts("#found li > *, .injected")`, []string{"200", site.URL + "/", markup})
		pagetest.Expect(tab, buttons, []bool{true, false})
		tab.Do(chromedp.Reload())
	}
	pagetest.Expect(tab, `$("recursive").checked && $("url").value`, site.URL+"/")
	tab.Click("#stop")
	pagetest.Expect(tab, report, []string{"/", "200", markup})
	pagetest.Expect(tab, `frame.offsetHeight >= frame.contentDocument.body.offsetHeight`, true)
	tab.Do(chromedp.Evaluate[chromedp.Void](`void fetch($("ndjson").href).then((r) => r.json()).then((r) => (window.record = r))`))
	pagetest.Expect(tab, `window.record.title`, markup)

	crawl(site.URL + "/many")
	pagetest.Expect(tab, `[texts("#found li").length + "", $("status").textContent]`, []string{"1000", "Crawled 1,006 pages: complete."})
	pagetest.Expect(tab, buttons, []bool{false, true})

	// It says why there is nothing.
	crawl(site.URL + "/missing")
	pagetest.Expect(tab, problem, "nothing could be crawled: "+site.URL+"/missing: status 404 Not Found")
	pagetest.Expect(tab, `texts("iframe, #crawl:not([hidden])")`, []string{})
	crawl("/<i>")
	pagetest.Expect(tab, `(`+problem+`).startsWith('invalid URL "/<i>"')`, true)
	c.end()
	crawl(site.URL)
	pagetest.Expect(tab, `(`+problem+`).startsWith("pipecrawl ui is not running")`, true)
}
