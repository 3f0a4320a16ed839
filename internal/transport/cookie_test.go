package transport

import (
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestCookiesGoBackAsTheyCame(t *testing.T) {
	for set, want := range map[string]string{
		`prefs={"lang":"en"}; Path=/`: `prefs={"lang":"en"}`,
		`cart[7]=1`:                   `cart[7]=1`,
		`name = Zoë K ; HttpOnly`:     `name=Zoë K`,
		`q="a b"`:                     `q="a b"`,
		`dir=C:\x,y=`:                 `dir=C:\x,y=`,
		`a="x"; Path=/elsewhere`:      ``,
		`a=[]; Max-Age=0`:             ``,
		`nameless`:                    ``,

		`a=1; Expires=Thursday, 01-Jan-70 00:00:01 GMT`: ``,
	} {
		site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.Status(200, "Set-Cookie", set)})
		c := New(Options{})
		for range 2 {
			resp, _, err := c.Do(t.Context(), Request{URL: site.URL + "/", Reach: urlx.Anywhere})
			if err != nil {
				t.Fatal(err)
			}
			_ = resp.Body.Close()
		}
		c.Close()
		if got := site.Log()[1].Header.Get("Cookie"); got != want {
			t.Errorf("%s came back as %s", set, got)
		}
	}
}
