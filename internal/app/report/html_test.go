package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/pipecrawl/pipecrawl/internal/app/report/page/pagetest"
	"github.com/pipecrawl/pipecrawl/stage"
)

// save writes the page for records, and returns its URL.
func save(t *testing.T, records ...fake) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	if err == nil {
		err = crawl(t, records...).WriteHTML(file)
	}
	if err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	return "file://" + filepath.ToSlash(file.Name())
}

const firstRow = `[$("range").textContent, texts("#rows td")[0] ?? ""]`

func TestPage(t *testing.T) {
	const markup = pagetest.Markup
	records := []fake{
		html("/", "/"+markup, "/away", "/unread").titled(markup),
		failed("/"+markup, markup, markup).with(func(f *fake) { f.ContentType = markup }),
		moved("/away", "javascript:alert(1)"), html("javascript:alert(2)").titled(markup), skipped("/unread", stage.SkipUnavailable, markup),
	}
	for i := range 120 {
		f := html(fmt.Sprintf("/%s/%03d", []string{"docs", "docs", "<b class=injected>"}[i%3], i)).titled(fmt.Sprintf("Page %d.", i))
		f.Bytes = int64(i) * 1000
		records = append(records, f)
	}
	tab := pagetest.Open(t, save(t, records...))

	pagetest.Expect(tab, `texts("#totals .figure")`, []string{"124", "1", "1", "3", "7.1 MB", "< 1 ms"})
	pagetest.Expect(tab, `texts("#broken li p")`, []string{markup + "/" + markup + markup, "from /"})
	for _, issue := range []string{"redirect", "duplicate_title", "unread"} {
		tab.Click("#" + issue + " summary")
	}
	pagetest.Expect(tab, `texts("#redirect .chain .url")`, []string{"/away", "javascript:alert(1)"})
	pagetest.Expect(tab, `texts("#duplicate_title summary bdi, #unread .detail")`, []string{markup, "unavailable: " + markup})
	pagetest.Expect(tab, `texts("button.tile .name")`, []string{site + "/", "docs/", "<b class=injected>/"})
	pagetest.Expect(tab, `texts("#rows td").slice(0, 3)`, []string{"/", "200", markup})
	pagetest.Expect(tab, `texts('.injected, img, a:not([href^="http://"])')`, []string{})
	pagetest.Expect(tab, `performance.getEntriesByType("resource").length`, 0)

	tab.Click("#head th:last-child")
	pagetest.Expect(tab, firstRow, []string{"1–25 of 124", "/<b class=injected>/119"})
	tab.Click("#next")
	pagetest.Expect(tab, firstRow, []string{"26–50 of 124", "/docs/094"})
	tab.Type("#search", "DOCS 7.")
	pagetest.Expect(tab, firstRow, []string{"1–8 of 8", "/docs/117"})
	tab.Click("#head th:last-child")
	pagetest.Expect(tab, firstRow, []string{"1–8 of 8", "/docs/007"})
	tab.Do(chromedp.SendKeys(chromedp.CSS("#show"), "B"))
	pagetest.Expect(tab, firstRow, []string{"No page matches.", ""})
	tab.Type("#search", "")
	pagetest.Expect(tab, firstRow, []string{"1–1 of 1", "/" + markup})

	tab.Do(chromedp.Navigate(save(t, skipped("/", stage.SkipRobots, ""))))
	pagetest.Expect(tab, `texts("h1, #range, .good")`, []string{"No page was crawled", "No page matches."})
}

func TestEveryBrokenPageAndReferrerCanBeReached(t *testing.T) {
	records := []fake{html("/"), moved("/old", "/gone"), answer("/gone", 404)}
	for i := range 600 {
		dead := fmt.Sprintf("/dead-%03d", i)
		records = append(records, html(fmt.Sprintf("/post-%03d", i), "/old", dead), answer(dead, 404))
	}
	tab := pagetest.Open(t, save(t, records...))
	const referrers = `{ const all = texts("#broken .sources li"); [String(all.length), all.at(-1)] }`
	tab.Click("#broken .sources summary")
	pagetest.Expect(tab, referrers, []string{"10", "/post-009 via /old"})
	tab.Click("#broken .sources .more")
	pagetest.Expect(tab, referrers, []string{"110", "/post-109 via /old"})
	pagetest.Expect(tab, `document.activeElement.textContent`, "/post-010")
	tab.Click("#broken .sources .all")
	pagetest.Expect(tab, referrers, []string{"600", "/post-599 via /old"})
	tab.Click("#broken > .entries > .controls .all")
	pagetest.Expect(tab, `texts("#broken > .entries > ul > :last-child p")`, []string{"404/dead-599", "from /post-599"})
}

func TestOnlyAWholeCrawlIsGreen(t *testing.T) {
	const verdict = `[...texts("#doubts p"), ...texts("#totals .good dt, #no-findings .good, #unread .badge")]`
	tab := pagetest.Open(t, save(t, html("/", "/a"), html("/a")))
	pagetest.Expect(tab, verdict, []string{"Broken", "None found"})
	tab.Do(chromedp.Navigate(save(t, html("/", "/a"), skipped("/a", stage.SkipDepth, ""))))
	pagetest.Expect(tab, verdict, []string{"The crawl followed no links: 1 URL went unread.", "1"})
	tab.Do(chromedp.Navigate(save(t, html("/", "/a"), answer("/a", 429))))
	pagetest.Expect(tab, verdict, []string{"The crawl is incomplete: 1 URL went unread because the host was in trouble (status 429 Too Many Requests).", "1"})
	pagetest.Expect(tab, `texts("#totals .figure").slice(0, 2)`, []string{"1", "0"})
	tab.Do(chromedp.Navigate(save(t, html("/", "/a"))))
	pagetest.Expect(tab, `texts("code, .good:is(.card, #audit *)")`, []string{"--skips", "--sitemaps"})
}

func TestSectionsAndLettersBeyondASCII(t *testing.T) {
	const articles, coffee = "/%D1%81%D1%82%D0%B0%D1%82%D1%8C%D0%B8/", "%D0%BA%D0%BE%D1%84%D0%B5"
	records := []fake{html("/"), html("/login?next=/docs/"), html("/z%E2%80%AE%C2%A0%2F"), html("/z%E9")}
	for _, path := range []string{"/docs/1", "/docs/2", "/docs/3", "/Docs/1", "/Docs/2", articles + coffee, articles + "2"} {
		records = append(records, html(path).titled("T"))
	}
	tab := pagetest.Open(t, save(t, records...))
	const rows = `texts("#rows .address")`
	pagetest.Expect(tab, `texts("button.tile .name")`, []string{"docs/", "статьи/", "Docs/"})
	pagetest.Expect(tab, rows+`.slice(-2)`, []string{"/z%E2%80%AE%C2%A0%2F", "/z%E9"})
	for _, words := range []string{"/Статьи/кофе", site + articles + coffee} {
		tab.Type("#search", words)
		pagetest.Expect(tab, rows, []string{"/статьи/кофе"})
	}
	pagetest.Expect(tab, `document.querySelector("#rows a").getAttribute("href")`, site+articles+coffee)

	// By keyboard, the picture is one stop, and the focus goes along to the table.
	tab.Do(chromedp.Focus(chromedp.CSS("#sections")), chromedp.KeyEvent(kb.ArrowRight+kb.Enter))
	pagetest.Expect(tab, rows, []string{"/docs/1", "/docs/2", "/docs/3"})
	pagetest.Expect(tab, `document.activeElement.selectedOptions[0].text`, "/docs/ (3)")
	tab.Do(chromedp.Focus(chromedp.CSS("#sections")), chromedp.KeyEvent(kb.Tab))
	pagetest.Expect(tab, `document.activeElement.id`, "search")
}

func TestLayoutAtBothWidths(t *testing.T) {
	var records []fake
	for module := range 30 {
		for i := range 600 / (module + 1) {
			f := html(fmt.Sprintf("/api/java.module%d/package%d/%s%d.html", module, i%(1+i%9), strings.Repeat("LongName", 6), i))
			f.Bytes = int64(1000*i + module)
			records = append(records, f)
		}
	}
	tab := pagetest.Open(t, save(t, records...))
	tab.Click("#head th:last-child")
	for _, width := range []int64{1280, 390} {
		tab.Do(chromedp.EmulateViewport(width, 800))
		pagetest.Expect(tab, `[innerWidth, Math.max(innerWidth, document.documentElement.scrollWidth)]`, []int64{width, width})
		pagetest.Expect(tab, `texts("button.tile").length > 5`, true)
		// Nothing that tells one tile or row from another is missing, cut or off the screen.
		pagetest.Expect(tab, `[...document.querySelectorAll(".tile, .tile .name, #rows .address, #rows .sorted, .ranks li")].filter((e) => {
			const box = e.getBoundingClientRect();
			return !e.textContent || !box.width || box.right > innerWidth || e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1;
		}).map((e) => e.outerHTML)`, []string{})
		pagetest.Expect(tab, `{
			const boxes = [...document.querySelectorAll(".tile > *")].map((e) => e.getBoundingClientRect());
			boxes.filter((a) => boxes.some((b) => a !== b && a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1)).length;
		}`, 0)
		pagetest.Expect(tab, `texts("#rows .sorted")[0]`, "599 kB")
	}
}
