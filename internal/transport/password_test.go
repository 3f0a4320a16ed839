package transport

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestPasswordsInResponses(t *testing.T) {
	const same = ""
	for _, test := range []struct{ name, value, want string }{
		{"Location", "http://me:s3cret@a.test/x@y", "http://a.test/x@y"},
		{"Location", "//me:s3 @cret@a.test", "//a.test"},
		{"Location", `HTTPS:\\s3cret@a.test`, `HTTPS:\\a.test`},
		{"Location", "https:me:s3cret@a.test", "https:a.test"},
		{"Content-Location", "ftp://me:s3cret@a.test/", "ftp://a.test/"},
		{"Refresh", "0; URL='http://me:s3cret@a.test/'", "0; URL='http://a.test/'"},
		{"Link", `<//a.test>; title="me@a.test", <http://me:s3cret@a.test/2>; rel=next`, `<//a.test>; title="me@a.test", <http://a.test/2>; rel=next`},
		{"Location", "http://a.test/@me", same},
		{"Location", "http://a.test?to=me@a.test", same},
		{"Location", "mailto:me@a.test", same},
	} {
		site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.Reply(http.StatusFound, "text/html", test.value, test.name, test.value, "Location", "/")})
		c := New(Options{})
		resp, _, err := c.Do(t.Context(), Request{URL: site.URL + "/", Reach: urlx.Anywhere})
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		c.Close()
		want, wantBody := test.want, ""
		if want == same {
			want, wantBody = test.value, test.value
		}
		if got := resp.Header.Get(test.name); got != want || string(body) != wantBody || strings.Contains(got, "s3cret") {
			t.Errorf("%s: %s became %s, with the body %q", test.name, test.value, got, body)
		}
	}
}
