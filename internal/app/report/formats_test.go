package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/format/sitemap"
	"github.com/pipecrawl/pipecrawl/stage"
)

func TestCSV(t *testing.T) {
	var b bytes.Buffer
	r := crawl(t, html("/", "/old", "/slow").titled(`=1+1, "чай"`).canonical("/"), moved("/old", "/"),
		failed("/slow", stage.KindTimeout, "").titled("\t@x\n\x1b[2J"), skipped("/later", stage.SkipBudget, ""))
	if err := r.WriteCSV(&b); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&b).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "rows", rows, [][]string{
		csvHeader,
		{site + "/", "200", "", "text/html", `'=1+1, "чай"`, "0", "0", "0", "0", "", "true", site + "/", "About /", "Heading of /", ""},
		{site + "/old", "301", "", "", "", "1", "1", "0", "0", site + "/", "false", "", "", "", "redirect"},
		{site + "/slow", "", "timeout", "", `'@x \x1b[2J`, "1", "1", "0", "0", "", "false", "", "", "", "broken"},
	})
}

func TestSitemapHasTheIndexablePages(t *testing.T) {
	files, notes, err := crawl(t,
		html("/").with(func(f *fake) { f.LastModified = "Mon, 02 Mar 2026 10:00:00 GMT" }), html("/q?a[]=1&b=%7C|%"),
		html("/d/").canonical("/d"), moved("/d", "/d/"), html("/kept").carried(stage.SkipBudget),
		html("/hidden").noindex(), html("/copy").canonical("/"), html("/abroad").canonical("http://b.test/"), html("http://b.test/"),
		answer("/gone", 404), answer("/a.png", 200), html("https://www.a.test/"), html("/"+strings.Repeat("x", maxLoc)),
	).Sitemap()
	if err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	expect(t, "sitemap", string(files[0].XML), `<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>http://a.test/</loc><lastmod>2026-03-02T10:00:00Z</lastmod></url>
<url><loc>http://a.test/d/</loc></url>
<url><loc>http://a.test/kept</loc></url>
<url><loc>http://a.test/q?a%5B%5D=1&amp;b=%7C%7C%25</loc></url>
</urlset>
`)
	expect(t, "notes", notes, []string{"A sitemap is for one origin: left out 1 page not on http://a.test.", "Left out 1 URL of more than 2,047 characters."})

	if _, _, err := crawl(t, html("/").noindex()).Sitemap(); err == nil {
		t.Error("made a sitemap of no pages")
	}
}

func TestALargeSitemapIsSplit(t *testing.T) {
	lines := make([]string, sitemap.MaxURLs+1)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"url":"%s/%d","status":200,"content_type":"text/html"}`, site, i)
	}
	files, _, err := read(t, lines...).Sitemap()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "files", each(files, func(f SitemapFile) string {
		var entries []sitemap.Entry
		for e, err := range sitemap.Read(bytes.NewReader(f.XML), site+"/"+f.Name) {
			if entries = append(entries, e); err != nil {
				t.Error(err)
			}
		}
		return fmt.Sprint(f.Name, " ", len(entries), " ", entries[len(entries)-1].URL)
	}), []string{"sitemap-1.xml 50000 " + site + "/9998", "sitemap-2.xml 1 " + site + "/9999", "sitemap.xml 2 " + site + "/sitemap-2.xml"})

	half := strings.Repeat(" ", sitemap.MaxBytes/2)
	expect(t, "parts, by size", len(split("urlset", []string{half, half})), 2)
}
