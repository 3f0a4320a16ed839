package sitemap

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	urlA   = "http://a.test/a"
	urlB   = "http://a.test/b"
	entryB = "<url><loc>" + urlB + "</loc></url>"
	entryA = "<url><loc>" + urlA + "</loc></url>"
)

func zip(t *testing.T, s string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, s)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func utf16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

// collect returns the URLs, those of sitemaps marked with "index ".
func collect(t *testing.T, r io.Reader) (urls []string, last error) {
	t.Helper()
	for e, err := range Read(r, "http://a.test/maps/") {
		if last != nil {
			t.Fatalf("more came after the error %v", last)
		}
		if last = err; err == nil && e.Index {
			urls = append(urls, "index "+e.URL)
		} else if err == nil {
			urls = append(urls, e.URL)
		}
	}
	return urls, last
}

func TestFormats(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want []string
	}{
		"empty set": {"<urlset/>", nil},
		"index":     {"<sitemapindex><sitemap><loc>" + urlA + "</loc></sitemap></sitemapindex>", []string{"index " + urlA}},
		"prolog":    {"\ufeff\r\n <?xml version='1.0'?><?xml-stylesheet href='s'?><!-- c --><urlset>" + entryA + "</urlset><b>junk", []string{urlA}},
		"UTF-16":    {utf16(`<?xml version="1.0" encoding="UTF-16"?><urlset>` + entryA + "</urlset>"), []string{urlA}},
		"Latin-1":   {`<?xml version="1.0" encoding="ISO-8859-1"?><urlset><url><loc>/` + "\xe9</loc></url></urlset>", []string{"http://a.test/%C3%A9"}},
		"escapes": {"<urlset><url><loc>\n <![CDATA[/?a&amp;b]]> </loc></url><url><loc>/?a=1&copy=2&amp;c&#61;3&</loc></url><url><loc/></url></urlset>",
			[]string{"http://a.test/?a&amp;b", "http://a.test/?a=1&copy=2&c=3&"}},
		"prefixes": {`<s:urlset xmlns:s="n"><s:url><s:loc>` + urlA + "</s:loc></s:url></s:urlset>", []string{urlA}},
		"extensions": {`<urlset xmlns="n" xmlns:image="i"><url><image:image><image:loc>/i</image:loc></image:image><image:loc>/j</image:loc>` +
			`<video:video><video:content_loc>/v</video:content_loc></video:video><xhtml:link rel="alternate" href="/de"/><loc>` + urlA + "</loc></url></urlset>", []string{urlA}},
		"RSS 2.0": {`<rss><channel><link>/home</link><image><link>/i</link></image><item><description>a<br>b&nbsp;</description>` +
			`<atom:link>/self</atom:link><link>` + urlA + "</link></item></channel></rss>", []string{urlA}},
		"RSS 1.0": {`<rdf:RDF xmlns:rdf="r" xmlns="http://purl.org/rss/1.0/"><channel><link>/home</link></channel><item><link>` + urlA + "</link></item></rdf:RDF>", []string{urlA}},
		"Atom": {`<feed xmlns="http://www.w3.org/2005/Atom"><link href="/home"/><entry><link href="/e" rel="edit"/><link href="` + urlA + `"/>` +
			`<source><link href="/s"/></source></entry><entry><link rel="alternate" href="` + urlB + `"/></entry></feed>`, []string{urlA, urlB}},
		"XML 1.1":      {`<?xml version="1.1"?><urlset>` + entryA + "</urlset>", []string{urlA}},
		"a notice":     {"<br />\n<b>Notice</b>: x < 1<br>\n<?xml version='1.0'?><urlset>" + entryA + "</urlset>", []string{urlA}},
		"a warning":    {"Warning: headers already sent\n<urlset>" + entryA + "</urlset>", []string{urlA}},
		"nested":       {"<all><urlset><urlset><group>" + entryA + "</group></urlset><url><page><loc>/b</loc></page></url></urlset></all>", []string{urlA, urlB}},
		"two roots":    {"<urlset>" + entryA + "</urlset><?xml version='1.0'?><urlset>" + entryB + "</urlset>", []string{urlA, urlB}},
		"a mixed set":  {"<urlset><sitemap><loc>/a</loc></sitemap>" + entryB + "</urlset>", []string{"index " + urlA, urlB}},
		"bad bytes":    {"<urlset><url><loc>/a</loc><title>\x0b\xff<\xff &#0; <b>x</i></url>" + entryB + "</urlset>", []string{urlA, urlB}},
		"unclosed":     {"<urlset>" + strings.Repeat("<url>", 2*maxDepth) + "<loc>/a<lastmod>1</url>" + entryB + "</urlset>", []string{urlA, urlB}},
		"a bare image": {`<urlset><url><image xmlns="i"><loc>/i</loc></image><loc>/a</loc></url></urlset>`, []string{urlA}},
		"guid": {`<rss><channel><item><guid>` + urlA + `</guid></item><item><guid>http://a.test/?p=1</guid><link>/b</link></item>` +
			`<item><guid isPermaLink="false">http://a.test/?p=2</guid></item><item><guid>tag:3</guid></item></channel></rss>`, []string{urlA, urlB}},
		"xml:base": {`<feed xmlns="http://www.w3.org/2005/Atom" xml:base="blog/"><entry xml:base="2024/"><link href="a"/></entry>` +
			`<entry><link xml:base="/" href="b"/><link href="c"/></entry></feed>`, []string{"http://a.test/maps/blog/2024/a", urlB, "http://a.test/maps/blog/c"}},
		"text": {"\ufeff\n# pages\n " + urlA + " \r\n\r\n" + urlB + "\r" + urlA, []string{urlA, urlB, urlA}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, body := range []string{c.body, zip(t, c.body)} {
				if !Sniff([]byte(body)) {
					t.Error("Sniff = false")
				}
				if got, err := collect(t, iotest.OneByteReader(strings.NewReader(body))); err != nil || !slices.Equal(got, c.want) {
					t.Errorf("got %q, %v; want %q", got, err, c.want)
				}
			}
		})
	}
}

func TestNotSitemaps(t *testing.T) {
	for _, body := range []string{
		"", " \n", "Not found", "<!doctype html><html><body><urlset>", "<?xml version='1.0'?>", "<svg/>", "<feed/>",
		`<rdf:RDF xmlns:rdf="r"/>`, `{"url":"http://a.test/"}`, "\x1f\x8bjunk", urlA + "\nis my site\n",
		"sitemap.xml" + strings.Repeat("\x00", 501) + "<urlset/>", // as in a tar file
	} {
		for _, body := range []string{body, zip(t, body)} {
			if _, err := collect(t, strings.NewReader(body)); err == nil || Sniff([]byte(body)) {
				t.Errorf("%.40q: Sniff = %v, error %v", body, Sniff([]byte(body)), err)
			}
		}
	}
	if Sniff([]byte(urlA + " is my site")) {
		t.Error("prose that starts with a URL was taken for a sitemap")
	}
}

func TestTextWithABadLine(t *testing.T) {
	body := "Pages\n" + urlA + "\n" + urlB
	if got, err := collect(t, strings.NewReader(body)); !Sniff([]byte(body)) || len(got) != 2 || err == nil {
		t.Errorf("Sniff = %v; got %q, %v", Sniff([]byte(body)), got, err)
	}
}

func TestSniffCutAnywhere(t *testing.T) {
	text := strings.Repeat(urlA+"\r\n", 5000)
	set := "<urlset>" + strings.Repeat(entryA, 5000)
	for _, body := range []string{text, set, zip(t, text), zip(t, set)} {
		for n := 100; n < 150; n++ {
			if !Sniff([]byte(body[:n])) {
				t.Errorf("Sniff(%q) = false", body[:n])
			}
		}
	}
}

func TestEntriesComeBeforeTheFault(t *testing.T) {
	reset := errors.New("reset")
	failing := func(s string) io.Reader { return io.MultiReader(strings.NewReader(s), iotest.ErrReader(reset)) }
	zipped := zip(t, urlA+"\n"+urlB)
	for _, c := range []struct {
		r    io.Reader
		want string
	}{
		{strings.NewReader("<urlset>" + entryA + "<url><loc>http://a.te"), "unexpected EOF"},
		{failing("<urlset>" + entryA + "<url><loc>http://a.te"), "reset"},
		{failing(urlA + "\nhttp://a.te"), "reset"},
		{strings.NewReader(zipped[:len(zipped)-4]), "unexpected EOF"},
		{strings.NewReader("Pa\x1bges\n" + urlA), `"Pa\x1bges"`},
	} {
		got, err := collect(t, c.r)
		if !slices.Equal(got, []string{urlA}) || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %q, %v; want one URL and %q", got, err, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	urls := strings.Repeat(urlA+"\n", MaxURLs)
	if got, err := collect(t, strings.NewReader(urls)); len(got) != MaxURLs || err != nil {
		t.Errorf("at the limit: %d URLs, %v", len(got), err)
	}
	padding := zip(t, "#"+strings.Repeat("x", 1<<19)+"\n")
	for _, c := range []struct {
		body, limit string
		urls        int
	}{
		{urls + urlB, "50000 URLs", MaxURLs},
		{zip(t, urlA+"\n") + strings.Repeat(padding, 100), "50 MiB", 1},
		{"<urlset>" + entryA + strings.Repeat("x", 2*maxPiece), "1 MiB", 1},
	} {
		got, err := collect(t, strings.NewReader(c.body))
		if len(got) != c.urls || !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), c.limit) {
			t.Errorf("%s: %d URLs, %v", c.limit, len(got), err)
		}
	}
}

func TestStreamsAndStops(t *testing.T) {
	r := strings.NewReader("<urlset>" + strings.Repeat(entryA, 5000))
	for _, err := range Read(r, "http://a.test/maps/") {
		if err != nil {
			t.Fatal(err)
		}
		break
	}
	if r.Len() < int(r.Size())/2 {
		t.Errorf("only %d of %d bytes were left after one entry", r.Len(), r.Size())
	}
}
