package render

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

func TestDOM(t *testing.T) {
	t.Parallel()
	s := start(t, Options{})

	t.Run("is what scripts have made once the page is quiet", func(t *testing.T) {
		p, site := one(t, s, sitetest.Routes{
			"/": sitetest.HTML(`<!DOCTYPE html><title>old</title>`+addLink+`<a id=x href=/removed></a><noscript><a href=/noscript></a></noscript>
				<div id=host><a href=/slotted></a><a slot=none href=/unslotted></a></div><script>
				document.title = 'new'; x.remove();
				host.attachShadow({mode: 'open'}).innerHTML = '<a href=/shadow></a><slot></slot>';
				add('/dialogs-' + [alert('a'), confirm('b'), prompt('c')]);
				history.pushState(0, '', '/dir/page');
				fetch('/data').then(r => r.text()).then(add)</script>`, "ETag", `"1"`, "Content-Disposition", "attachment"),
			"/data": sitetest.Slow(2*quiet, sitetest.Text("late")),
		})
		wantLinks(t, p, "/slotted", "/shadow", "/dialogs-,false,", "/dir/late")
		same(t, "requests", site.Fetched(), []string{"/", "/data"})
		same(t, "title, ETag and hash", []string{p.Title, p.ETag, p.Hash}, []string{"new", "", fmt.Sprintf("%016x", xxh3.Hash(p.Body()))})
		same(t, "notes", p.Failed, nil)
		contains(t, string(p.Body()), "<!DOCTYPE html><html>")
	})

	t.Run("is UTF-8", func(t *testing.T) {
		site := sitetest.Serve(t, sitetest.Routes{
			"/declared":   sitetest.Reply(200, "text/html; charset=windows-1251", "<title>\xe4\xe0</title><a href='/?\xe4'></a>"),
			"/meta":       sitetest.Reply(200, "text/html", "<meta charset=windows-1251><title>\xe4\xe0</title><a href='/?\xe4'></a>"),
			"/undeclared": sitetest.Reply(200, "text/html", "<title>да</title><a href='/?д'></a>"),
			"/xhtml":      sitetest.Reply(200, "application/xhtml+xml", `<html xmlns="http://www.w3.org/1999/xhtml"><title>да</title><a href="/?д"/></html>`),
		})
		for i, p := range crawl(t, s.until(t, "a"), seeds(site, "/declared", "/meta", "/undeclared", "/xhtml")) {
			same(t, "error", p.Error == nil, true)
			contains(t, string(p.Body()), "<title>да</title>")
			same(t, "title", p.Title, "да")
			wantLinks(t, p, []string{"/?%E4", "/?%D0%B4"}[i/2])
		}
	})

	t.Run("has a link for each navigation, which the tab does not follow", func(t *testing.T) {
		p, site := one(t, s, sitetest.Routes{"/": sitetest.HTML(`<script>
			open('/popup'); location = '/moved'; location = 'about:blank'; location.reload(); setTimeout(() => location = '/later', 100)
			</script><a href=/after></a>`)})
		wantLinks(t, p, "/popup", "/moved", "/later", "/after")
		same(t, "tag", p.Links[0].Tag, TagNavigation)
		same(t, "requests", site.Fetched(), []string{"/"})
	})

	t.Run("is taken from a page that is never ready", func(t *testing.T) {
		hasty := s.with(t, func(o *Options) { o.WaitFor, o.Wait = "#never", 2*time.Second })
		p, site := one(t, hasty, sitetest.Routes{
			"/":      sitetest.HTML(`<script>setInterval(() => document.title += '.', 10)</script><script src=/stuck></script><a href=/after></a>`),
			"/stuck": sitetest.Slow(time.Minute, script("")),
		})
		wantLinks(t, p, "/after")
		same(t, "notes", p.Failed, map[string]string{"wait_for": "nothing matched #never in 2s", "request": site.URL + "/stuck: no answer in 2s"})
	})

	t.Run("is not made of errors and other types", func(t *testing.T) {
		site := sitetest.Serve(t, sitetest.Routes{"/text": sitetest.Text("<p>"), "/gone": sitetest.Reply(404, "text/html", "<p>")})
		for _, p := range crawl(t, s, seeds(site, "/text", "/gone")) {
			same(t, "body", string(p.Body()), "<p>")
		}
	})

	t.Run("is read whatever the page's policy forbids", func(t *testing.T) {
		page := func(policy string) http.HandlerFunc {
			return sitetest.HTML(`<a href=/a></a><script>document.links[0].remove()</script>`, "Content-Security-Policy", policy)
		}
		site := sitetest.Serve(t, sitetest.Routes{"/1": page("sandbox"), "/2": page("default-src 'none'; require-trusted-types-for 'script'")})
		for _, p := range crawl(t, s.until(t, "a"), seeds(site, "/1", "/2")) {
			same(t, "error", fmt.Sprint(p.Error), "<nil>")
			wantLinks(t, p, "/a")
		}
	})

	t.Run("is never that of another page", func(t *testing.T) {
		site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML(`<a href=/static></a><script>history.back()</script>`)})
		wantLinks(t, crawl(t, s, seeds(site, "/"))[0], "/static")
	})

	t.Run("is bounded", func(t *testing.T) {
		small := s.with(t, func(o *Options) { o.WaitFor, o.MaxBody = "a", 1000 })
		site := sitetest.Serve(t, sitetest.Routes{"/": running(`add('x'.repeat(2000))`)})
		contains(t, fmt.Sprint(crawl(t, small, seeds(site, "/"))[0].Error), "over the limit of 1000 bytes")
	})
}

func TestHungPage(t *testing.T) {
	t.Parallel()
	s := start(t, Options{WaitFor: "#done", Wait: time.Second})
	site := sitetest.Serve(t, sitetest.Routes{
		"/hung": sitetest.HTML(`<a href=/static></a><script>for (;;);</script>`),
		"/next": running(`add('/made'); document.body.id = 'done'`),
	})
	pages := crawl(t, s, seeds(site, "/hung", "/next"))
	contains(t, fmt.Sprint(pages[0].Error), "endless loop")
	wantLinks(t, pages[0], "/static")
	wantLinks(t, pages[1], "/made")
}

func TestBadSelector(t *testing.T) {
	t.Parallel()
	b := start(t, Options{WaitFor: `a:is([href$='"'], :has(> b))`}).idle[0]
	for _, selector := range []string{"a >", "a:contains(x)", `"); 1; ("`} {
		if err := b.checkSelector(t.Context(), selector); !errors.Is(err, ErrSelector) {
			t.Errorf("%s: got %v", selector, err)
		}
	}
}

func TestMissingBrowser(t *testing.T) {
	_, err := New(t.Context(), Options{Browser: t.TempDir() + "/none"})
	if err == nil || !strings.Contains(err.Error(), "install") {
		t.Errorf("got %v, want advice on installing", err)
	}
}
