package render

import (
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/format/cookiefile"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

func TestScriptsReadTheCookiesThatAreNotHTTPOnly(t *testing.T) {
	site := sitetest.Serve(t, sitetest.Routes{
		"/first": sitetest.HTML("<a></a>", "Set-Cookie", "earlier=3", "Set-Cookie", "private=4; HttpOnly"),
		"/":      running(`document.cookie.split('; ').forEach(add)`),
	})
	cfg := seeds(site, "/first", "/")
	jar, _, err := cookiefile.Load(strings.NewReader("127.0.0.1 FALSE / FALSE 0 token 1\n#HttpOnly_127.0.0.1 FALSE / FALSE 0 session 2\nother.test FALSE / FALSE 0 foreign 5"))
	cfg.Jar = must(jar, err)
	wantLinks(t, crawl(t, start(t, Options{WaitFor: "a"}), cfg)[1], "/token=1", "/earlier=3")
}
