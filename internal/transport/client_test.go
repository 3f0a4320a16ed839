package transport

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/urlx"
)

var (
	protocols  = []string{"http", "https", "h2"}
	oddTargets = []string{"/", "/a?", "/a|b%2Fc?q=|%zz", "/%7e%41", "/a[1]^", "//a//b?c", "//a|b"}
)

func TestTargetGoesOutUnchanged(t *testing.T) {
	for _, protocol := range protocols {
		s := serve(t, protocol, echoTarget)
		c := newClient(t, Options{TLS: trusting(t)})
		for _, target := range oddTargets {
			want := target
			if target == "//a|b" && protocol != "h2" {
				want = s.URL + target // the absolute form
			}
			r := get(t, c, s.URL+target+"#fragment")
			if r.body != want || r.from != urlx.Private || (r.ProtoMajor == 2) != (protocol == "h2") {
				t.Errorf("%s %s: got %s by %s from zone %d", protocol, target, r.body, r.Proto, r.from)
			}
		}
	}
}

func TestResponseIsAsSent(t *testing.T) {
	for _, protocol := range protocols {
		s := serve(t, protocol, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/100%")
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("X-Policy", strings.Repeat("p", 900<<10))
			w.WriteHeader(http.StatusFound)
			body, _ := io.ReadAll(r.Body)
			_, _ = fmt.Fprintf(w, "%s %d %s|%s|%s", r.Method, r.ContentLength, body, r.UserAgent(), r.Header.Get("Accept-Encoding"))
		})
		c := newClient(t, Options{TLS: trusting(t), UserAgent: "bot/1"})
		r := exchange(t.Context(), c, Request{Method: "POST", URL: s.URL + "/a%20b?c", Body: strings.NewReader("x=1"), Reach: urlx.Private})
		if want := "POST 3 x=1|bot/1|gzip, deflate, br, zstd"; r.err != nil || r.StatusCode != http.StatusFound || r.body != want {
			t.Fatalf("%s: got %q, %v", protocol, r.body, r.err)
		}
		if got := r.Request.URL.String(); got != s.URL+"/a%20b?c" {
			t.Errorf("%s: the request's URL is %s", protocol, got)
		}
	}
}

func TestSecretsGoOnlyToTrustedOrigins(t *testing.T) {
	c := newClient(t, Options{Base: alwaysOK, UserAgent: "bot", Header: http.Header{
		"x-token": {"t"}, "User-Agent": {"mine"}, "Host": {"vhost"}, "Cookie": {"a=1"},
	}})
	c.Trust("http://a.test/x", "u", "p")
	c.Trust("http://a.test/y", "", "")
	c.Trust("https://a.test/", "", "")
	c.Trust("http://b.test:8080/", "", "p")
	c.Trust("https://c.test/", "", "")
	for u, want := range map[string]string{
		"http://a.test/z":         "t|mine|vhost|a=1|Basic dTpw",
		"https://a.test/":         "t|mine|vhost|a=1|Basic dTpw",
		"https://b.test:8080/":    "t|mine|vhost|a=1|Basic OnA=",
		"https://c.test/":         "t|mine|vhost|a=1|",
		"http://c.test/":          "|bot|c.test||",
		"https://b.test/":         "|bot|b.test||",
		"http://a.test:8080/":     "|bot|a.test:8080||",
		"https://a.test:80/":      "|bot|a.test:80||",
		"http://www.a.test/":      "|bot|www.a.test||",
		"http://a.test.bad.test/": "|bot|a.test.bad.test||",
	} {
		sent := get(t, c, u).Request
		h := sent.Header
		if got := strings.Join([]string{h.Get("X-Token"), h.Get("User-Agent"), sent.Host, h.Get("Cookie"), h.Get("Authorization")}, "|"); got != want {
			t.Errorf("%s was sent %s, want %s", u, got, want)
		}
	}
	for name, want := range map[string]bool{"X-TOKEN": true, "cookie": true, "Authorization": true, "proxy-authorization": true, "Accept": false} {
		if c.Secret(name) != want {
			t.Errorf("Secret(%s) = %v", name, !want)
		}
	}
}

func TestCookies(t *testing.T) {
	s := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = []string{"session=new; Path=/", `q="x y"; Path=/a%20b`}
		_, _ = io.WriteString(w, strings.Join(r.Header["Cookie"], "\n"))
	})
	c := newClient(t, Options{Header: http.Header{"Cookie": {"session=old; a=1", "b=2"}}})
	c.Trust(s.URL+"/", "", "")
	for _, step := range [][2]string{
		{"/", "session=old; a=1; b=2"},
		{"/", "a=1; b=2; session=new"},
		{"/a%20b/c|d", `a=1; b=2; q="x y"; session=new`},
	} {
		if got := get(t, c, s.URL+step[0]).body; got != step[1] {
			t.Errorf("%s was sent %q, want %q", step[0], got, step[1])
		}
	}
}

// A site that sets a new cookie on each page keeps its session, and its newest cookies.
func TestCookiesAreBounded(t *testing.T) {
	for _, attribute := range []string{"; Path=/", ""} {
		s := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
			if page, ok := strings.CutPrefix(r.URL.Path, "/set/"); ok {
				w.Header()["Set-Cookie"] = []string{"c" + path.Dir(page) + "=" + strings.Repeat("v", 50) + attribute, "huge=" + strings.Repeat("v", maxCookie)}
			} else if r.URL.Path == "/login" {
				w.Header().Set("Set-Cookie", "session=1")
			}
			_, _ = io.WriteString(w, r.Header.Get("Cookie"))
		})
		c := newClient(t, Options{})
		get(t, c, s.URL+"/login")
		const pages = 400
		for i := range pages {
			if sent := get(t, c, fmt.Sprintf("%s/set/%d/x", s.URL, i)).body; len(sent) > siteCookieBytes || !strings.Contains(sent, "session=1") {
				t.Fatalf("page %d was sent %d bytes: %.100s", i, len(sent), sent)
			}
		}
		for page, want := range map[int]bool{pages - 1: true, pages / 2: false} {
			u, _ := url.Parse(fmt.Sprintf("%s/set/%d/x", s.URL, page))
			if sent := fmt.Sprint(c.jar.Cookies(u)); strings.Contains(sent, fmt.Sprintf("c%d=", page)) != want || strings.Contains(sent, "huge") {
				t.Errorf("%q: page %d has %.200s", attribute, page, sent)
			}
		}
	}
}

func BenchmarkDo(b *testing.B) {
	s := serve(b, "http", echoTarget)
	b.Run("client", func(b *testing.B) {
		c := newClient(b, Options{UserAgent: "bot"})
		for b.Loop() {
			get(b, c, s.URL+"/page")
		}
	})
	b.Run("net-http", func(b *testing.B) {
		for b.Loop() {
			req, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, s.URL+"/page", nil)
			req.Header = defaultHeader("bot")
			resp, err := s.Client().Transport.RoundTrip(req)
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.ReadAll(resp.Body)
			_ = resp.Body.Close()
		}
	})
}
