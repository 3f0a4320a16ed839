package urlx

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

func TestVectors(t *testing.T) {
	dir := os.Getenv("PIPECRAWL_VECTORS")
	if dir == "" {
		t.Skip("PIPECRAWL_VECTORS is not set")
	}
	data, err := os.ReadFile(filepath.Join(dir, "urls.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Input, Base, Href string
		Failure           bool
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	// The full parser refuses hosts with bad Punycode, which the standard lets pass.
	want := []string{
		"http://a.b.c.xn--pokxncvks", "http://10.0.0.xn--pokxncvks", "http://a.b.c.XN--pokxncvks", "http://a.b.c.Xn--pokxncvks",
		"http://10.0.0.XN--pokxncvks", "http://10.0.0.xN--pokxncvks", "https://xn--/",
	}
	var failed []string
	for _, c := range cases {
		var base Base
		if c.Base != "" {
			base = NewBase(mustParse(t, c.Base))
		}
		if got, err := base.Resolve(c.Input); got != c.Href || (err != nil) != c.Failure {
			failed = append(failed, c.Input)
		}
	}
	if diff := cmp.Diff(want, failed); diff != "" {
		t.Errorf("failures (-known +got):\n%s", diff)
	}
	if passed := len(cases) - len(failed); passed < 439 {
		t.Errorf("passed %d cases, want at least 439", passed)
	}
}

func mustParse(t *testing.T, s string) string {
	t.Helper()
	u, err := Parse(s)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

var bases = []string{
	"http://a.test/", "https://a.test/b/c/d.html?q=/x#f", "http://u:p@a.test:8080/b//c/?", "https://[::1]/%2F/a",
	"ftp://a.test/b/c", "file:///C:/b/c", "mailto:a@b.test?x", "app://a/b/c", "app:a #f", "",
}

// checkShortcut compares Resolve with the full parser. base is serialised, or empty.
func checkShortcut(t *testing.T, base, ref string) {
	t.Helper()
	want := "kept"
	parsed, wantErr := whatwg.ParseRef(base, ref)
	if wantErr == nil {
		want += parsed.Href(false)
	}
	b := NewBase(base)
	got, err := b.AppendResolve([]byte("kept"), ref)
	if errors.Is(err, errTooLong) && len(base)+len(ref) > maxParsed-len("https:///") {
		return
	}
	if string(got) != want || (err != nil) != (wantErr != nil) {
		t.Fatalf("%q against %q = %q, %v; want %q, %v", ref, base, got, err, want, wantErr)
	}
}

// randomText joins pieces that steer a URL parser, and now and then any byte.
func randomText(r *rand.Rand) string {
	starts := []string{"", "", "", "/", "//", "http://", "https://", "HTTP:", "https:", "mailto:", "ftp:", "file:", "x:"}
	pieces := []string{
		"/", "/", "/", `\`, ".", ".", "..", "../", "%2e", "%2E", "?", "#", ":", "@", "%", "%41", "%2f", " ", "\t", "\n",
		"a", "b", "Z", "a.test", "xn--", "-", "0", "1", "0x", "256", "127.0.0.1", "[::1]", ":80", ":443", ":8080", ":65536",
		"é", "日", "。", "'", "&", "=", "|", "^",
	}
	s := []byte(starts[r.IntN(len(starts))])
	for range r.IntN(9) {
		if r.IntN(12) == 0 {
			s = append(s, byte(r.Uint32()))
		} else {
			s = append(s, pieces[r.IntN(len(pieces))]...)
		}
	}
	return string(s)
}

func TestShortcutEqualsFullParser(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		checkShortcut(t, bases[r.IntN(len(bases))], randomText(r))
	}
	for c := range 256 {
		for _, shape := range []string{"*", "a*b", "?a*b", "#a*b", "//a*b/", "//a:1*/", "a*b:c", "x:a*b?c*d#e*f"} {
			checkShortcut(t, bases[1], strings.ReplaceAll(shape, "*", string([]byte{byte(c)})))
		}
	}
}

func FuzzResolve(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 60 {
		f.Add(bases[i%len(bases)], randomText(r))
	}
	f.Fuzz(func(t *testing.T, base, ref string) {
		useEverything(base, ref)
		if parsed, err := whatwg.Parse(base); err == nil {
			checkShortcut(t, parsed.Href(false), ref)
		} else {
			checkShortcut(t, "", ref)
		}
	})
}

// useEverything gives two strings to all that promises not to panic.
func useEverything(a, b string) {
	base := NewBase(a)
	base.Query, base.SkipAboveRoot = japanese.ISO2022JP, true
	_, _ = base.Resolve(b)
	_, _ = Seed(a)
	_, _, _ = Origin(a), HostZone(a), IsTrap(a, b)
	_, _ = IsTrap(a+b, a), Normalizer{}.Key(a)
	Normalizer{Loose: true, DropParams: []string{b}}.Key(a)
	for _, mode := range []ScopeMode{ScopeDomain, ScopePath} {
		s := Scope{mode: mode}
		s.Add(a)
		s.Contains(b)
	}
}

func TestNoPanicOnOtherText(*testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 10_000 {
		useEverything(strings.Repeat(randomText(r), 1+r.IntN(9)), randomText(r))
	}
}

func TestResolve(t *testing.T) {
	base := NewBase("https://a.test/b/c/d?q#f")
	for ref, want := range map[string]string{
		"":                        "https://a.test/b/c/d?q",
		"#x y":                    "https://a.test/b/c/d?q#x%20y",
		"?r":                      "https://a.test/b/c/d?r",
		"../../../z":              "https://a.test/z",
		`\x\y`:                    "https://a.test/x/y",
		" e\n/é|%2F%.html ":       "https://a.test/b/c/e/%C3%A9|%2F%.html",
		"//Bücher.test:443":       "https://xn--bcher-kva.test/",
		"http://0x7f.1/":          "http://127.0.0.1/",
		"MAILTO:a@b.test":         "mailto:a@b.test",
		"http://":                 "no host",
		"http://u:secret@a:b/":    "the port is not a number from 0 to 65535",
		"http://a b/":             "the host has a space or another character that no host may have",
		"http://[::1/":            "the host is not a valid IPv6 address",
		"http://1.2.3.256/":       "the host ends in a number but is not a valid IPv4 address",
		"http://%ff.example.com/": "the host is not a valid domain name",
	} {
		got, err := base.Resolve(ref)
		if err != nil {
			got += err.Error()
		}
		if got != want {
			t.Errorf("Resolve(%q) = %q, want %q", ref, got, want)
		}
	}
}

func TestLongInput(t *testing.T) {
	long := strings.Repeat("a/", 4096)
	for _, c := range []struct {
		base, ref string
		want      error
	}{
		{"http://a.test/" + long, "//é.test/" + long, nil},
		{"http://a.test/", "data:," + long, nil},
		{"http://a.test/", "app://a?" + long, nil},
		{"ftp://a.test/" + long, "http://a.test/", nil},
		{"ftp://a.test/" + long, "x", errTooLong},
		{"http://a.test/", "ftp://" + long, errTooLong},
		{"http://a.test/", "//" + strings.Repeat("é", 4096) + "@a.test", errTooLong},
	} {
		base := NewBase(c.base)
		if _, err := base.Resolve(c.ref); !errors.Is(err, c.want) {
			t.Errorf("%.20q against %.20q: error is %v, want %v", c.ref, c.base, err, c.want)
		}
	}
}

func TestSkipAboveRoot(t *testing.T) {
	base := NewBase("http://a.test/b/c")
	base.SkipAboveRoot = true
	above := []string{"../..", "../../b/c", "/..", `..\%2E%2e\é`, "x/../../../y", "//b.test/../x", "https://B.test/x/../.."}
	for _, ref := range append([]string{"..", "../x/../y", "?../../..", "#/../../..", ".../.../x", "/x//../.."}, above...) {
		if _, err := base.Resolve(ref); errors.Is(err, ErrAboveRoot) != slices.Contains(above, ref) {
			t.Errorf("Resolve(%q): error is %v", ref, err)
		}
	}
}

func TestQueryCharset(t *testing.T) {
	escaping, _ := charset.Lookup("latin1") // its encoder writes character references itself
	for _, c := range []struct {
		enc       encoding.Encoding
		ref, want string
	}{
		{nil, "?é", "http://a.test/?%C3%A9"},
		{unicode.UTF8, "?é\xff", "http://a.test/?%C3%A9%EF%BF%BD"},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "?é", "http://a.test/?%C3%A9"},
		{charmap.Windows1252, "é?é '€#é", "http://a.test/%C3%A9?%E9%20%27%80#%C3%A9"},
		{charmap.Windows1252, "//é.test?a=日&b=&%2312;", "http://xn--9ca.test/?a=%26%2326085%3B&b=&%2312;"},
		{charmap.Windows1252, "mailto:a?é", "mailto:a?%C3%A9"},
		{escaping, "?é日", "http://a.test/?%E9%26%2326085%3B"},
		{japanese.ShiftJIS, "?表", `http://a.test/?%95\`},
		{japanese.ISO2022JP, "?Ａ", "http://a.test/?%1B$B%23A%1B(B"},
	} {
		base := NewBase("http://a.test/")
		base.Query = c.enc
		if got, err := base.Resolve(c.ref); got != c.want {
			t.Errorf("Resolve(%q) in %v = %q, %v; want %q", c.ref, c.enc, got, err, c.want)
		}
	}
}
