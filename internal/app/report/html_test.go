package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/pipecrawl/pipecrawl/internal/app/report/page/pagetest"
	"github.com/pipecrawl/pipecrawl/stage"
)

// save writes the page for records, and returns its URL.
func save(t *testing.T, records ...stage.Record) string {
	t.Helper()
	var lines []string
	for _, r := range records {
		line, _ := json.Marshal(r)
		lines = append(lines, string(line))
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	if err == nil {
		err = read(t, lines...).WriteHTML(file)
	}
	if err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	return "file://" + filepath.ToSlash(file.Name())
}

func TestPage(t *testing.T) {
	const site, markup = "http://a.test", pagetest.Markup
	records := []stage.Record{
		{URL: site + "/", Status: 200, ContentType: "text/html", Title: markup, Links: []stage.Link{{URL: site + "/" + markup}}},
		{URL: site + "/" + markup, Depth: 1, ContentType: markup, Error: &stage.Error{Kind: markup, Message: markup}},
		{URL: site + "/away", Depth: 1, Status: 302, Location: "javascript:alert(1)"},
		{URL: "javascript:alert(2)", Depth: 1, Status: 200, ContentType: "text/html", Title: markup},
	}
	for i := range 120 {
		records = append(records, stage.Record{
			URL: fmt.Sprintf("%s/%s/%03d", site, []string{"docs", "docs", "<b class=injected>"}[i%3], i), Depth: 2,
			Status: 200, ContentType: "text/html", Title: fmt.Sprintf("Page %d.", i), Bytes: int64(i) * 1000,
		})
	}
	tab := pagetest.Open(t, save(t, records...))

	pagetest.Expect(tab, `texts("#totals .figure")`, []string{"124", "1", "1", "1", "7.1 MB", "< 1 ms"})
	pagetest.Expect(tab, `texts("#broken li p")`, []string{markup + "/" + markup, markup, "from /"})
	pagetest.Expect(tab, `texts("#chains .url")`, []string{"/away", "javascript:alert(1)"})
	pagetest.Expect(tab, `texts("#duplicates summary bdi")`, []string{markup})
	pagetest.Expect(tab, `texts(".tile .clip")`, []string{site + "/", "docs/", "<b class=injected>/"})
	pagetest.Expect(tab, `texts("#rows td").slice(0, 3)`, []string{"/", "200", markup})
	pagetest.Expect(tab, `texts('.injected, img, a:not([href^="http://"])')`, []string{})
	pagetest.Expect(tab, `performance.getEntriesByType("resource").length`, 0)

	const view = `[$("range").textContent, texts("#rows td")[0] ?? ""]`
	tab.Click("#head th:last-child")
	pagetest.Expect(tab, view, []string{"1–25 of 124", "/<b class=injected>/119"})
	tab.Click("#next")
	pagetest.Expect(tab, view, []string{"26–50 of 124", "/docs/094"})
	tab.Type("#search", "DOCS 7.")
	pagetest.Expect(tab, view, []string{"1–8 of 8", "/docs/117"})
	tab.Click("#head th:last-child")
	pagetest.Expect(tab, view, []string{"1–8 of 8", "/docs/007"})
	tab.Do(chromedp.SendKeys(chromedp.CSS("#show"), "B"))
	pagetest.Expect(tab, view, []string{"No page matches.", ""})
	tab.Click(`.tile[title^="http://a.test/docs/"]`)
	pagetest.Expect(tab, view, []string{"1–25 of 80", "/docs/000"})

	tab.Do(chromedp.EmulateViewport(360, 700))
	pagetest.Expect(tab, `document.documentElement.scrollWidth <= innerWidth`, true)

	tab.Do(chromedp.Navigate(save(t, stage.Record{Type: stage.TypeSkip, URL: site})))
	pagetest.Expect(tab, `texts("h1, #range")`, []string{"No page was crawled", "No page matches."})
}
