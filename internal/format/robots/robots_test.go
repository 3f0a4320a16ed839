package robots

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestVectors(t *testing.T) {
	dir := os.Getenv("PIPECRAWL_VECTORS")
	if dir == "" {
		t.Skip("PIPECRAWL_VECTORS is not set")
	}
	data, err := os.ReadFile(filepath.Join(dir, "robots.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, Agent, URL string
		Robots           []byte `json:"robots_b64"`
		Allowed          bool
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, error %v", len(cases), err)
	}
	origin := regexp.MustCompile(`^\w+://[^/?]*/?`)
	for _, c := range cases {
		if got := Parse(c.Robots, Token(c.Agent)).Test(origin.ReplaceAllString(c.URL, "/")); got.Allowed != c.Allowed {
			t.Errorf("%s: %s for %s: got %+v", c.Name, c.URL, c.Agent, got)
		}
	}
	t.Logf("%d cases", len(cases))
}

func TestToken(t *testing.T) {
	for agent, want := range map[string]string{
		"pipecrawl/0.1":               "pipecrawl",
		" My_Bot-2 (+http://a.test/)": "my_bot-2",
		"Mozilla/5.0 (compatible; MyBot/1.0; +http://a.test/)":                            "mybot",
		"Mozilla/5.0 (X11) AppleWebKit/537.36 (KHTML, like Gecko; compatible; MyBot/1.0)": "mybot",
		"Bot/1 (compatible;)": "bot",
		"":                    "",
	} {
		if got := Token(agent); got != want {
			t.Errorf("Token(%q) = %q, want %q", agent, got, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const all = "User-agent: *\n"
	open := Verdict{Allowed: true}
	for _, c := range []struct {
		file, target string
		want         Verdict
	}{
		{all + "\r\n# note\rdisallow : /admin # why", "/admin/x", Verdict{false, "Disallow: /admin", 4}},
		{all + "Disallow: /\nAllow: /$", "/", Verdict{true, "Allow: /$", 3}},
		{all + "Disallow: /\nAllow: /$", "/a/", Verdict{false, "Disallow: /", 2}},
		{all + "Disallow: /", "/robots.txt", open},
		{all + "Disallow: /", "/robots.txt.bak", Verdict{false, "Disallow: /", 2}},
		{all + "<br>\nCrawl-delay: x\nDisallow /a", "/a", Verdict{false, "Disallow: /a", 4}},
		{all + "Disallow: /%7euser", "/~user", Verdict{false, "Disallow: /%7euser", 2}},
		{all + "Disallow: /a b", "/a%20b", Verdict{false, "Disallow: /a b", 2}},
		{all + "Disallow: /a%2Fb", "/a/b", open},
		{all + "Disallow: /*?f[", "/?f%5b0%5d", Verdict{false, "Disallow: /*?f[", 2}},
		{all + "Disallow: /a$b", "/a$b", Verdict{false, "Disallow: /a$b", 2}},
		{all + "Disallow: /a%2A", "/a*", Verdict{false, "Disallow: /a%2A", 2}},
		{all + "Disallow: /a%2A", "/ab", open},
		{all + "Disallow: /100%", "/100%25", Verdict{false, "Disallow: /100%", 2}},
		{all + "Disallow: /é\x1b\xff\u202e", "/%c3%a9%1B%FF%E2%80%AE", Verdict{false, "Disallow: /é%1B%FF%E2%80%AE", 2}},
		{all + "Disallow: /" + strings.Repeat("*a", 200) + "b$", "/" + strings.Repeat("a", 2000), open},
		{all + "Disallow: /\nUser-agent: MyBot/2\nDisallow:", "/a", open},
		{all + "Disallow: /\nUser-agent: mybot", "/a", open},
		{"User-agent: my\nUser-agent: mybot2\nDisallow: /", "/a", open},
		{"\xff\xfe" + strings.Join(strings.Split(all+"Disallow: /a\n", ""), "\x00") + "\x00", "/a", Verdict{false, "Disallow: /a", 2}},
	} {
		if got := Parse([]byte(c.file), "mybot").Test(c.target); got != c.want {
			t.Errorf("%.80q on %.40s: got %+v, want %+v", c.file, c.target, got, c.want)
		}
	}
	if got := new(Rules).Test("/a"); got != open {
		t.Errorf("zero Rules: got %+v", got)
	}
}

func TestDelay(t *testing.T) {
	for lines, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0.25": 250 * time.Millisecond, "1,5": 1500 * time.Millisecond, "3 seconds": 3 * time.Second,
		"": 0, "soon": 0, "-1": 0, "NaN": 0, "1e30": maxDelay, "1e999": maxDelay,
		"5\nCrawl-delay: 1":                            5 * time.Second,
		"1\nUser-agent: other\nCrawl-delay: 9":         time.Second,
		"9\nUser-agent: mybot\nCrawl-delay: 1":         time.Second,
		"9\nDisallow: /\nUser-agent: mybot\nDisallow:": 0,
	} {
		if got := Parse([]byte("User-agent: *\nCrawl-delay: "+lines), "mybot").Delay; got != want {
			t.Errorf("%q: got %v, want %v", lines, got, want)
		}
	}
}

func TestSitemaps(t *testing.T) {
	got := Parse([]byte("Sitemap: http://a.test/A.xml # main\nUser-agent: other\nsitemap:/b.xml\nSitemap:\n"), "mybot").Sitemaps
	if want := []string{"http://a.test/A.xml", "/b.xml"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMaxSize(t *testing.T) {
	const head, tail = "User-agent: *\n#", "\nDisallow: /a\nDisallow: /"
	file := head + strings.Repeat("x", MaxSize-len(head)-len(tail)) + tail + "b\nDisallow: /c\n"
	for _, body := range []string{file, file[:MaxSize]} {
		r := Parse([]byte(body), "mybot")
		for target, want := range map[string]bool{"/a": false, "/b": true, "/c": true} {
			if r.Test(target).Allowed != want {
				t.Errorf("%d bytes: %s: want allowed = %v", len(body), target, want)
			}
		}
	}
}

// The index and the library together must agree with trying every rule.
func TestAgainstEveryRuleInTurn(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	word := func(letters string, n int) string {
		b := []byte{'/'}
		for range n {
			b = append(b, letters[rng.IntN(len(letters))])
		}
		return string(b)
	}
	for range 100 {
		file := "User-agent: *\n"
		var lines []Verdict
		var patterns []*regexp.Regexp
		for i := range rng.IntN(4 * fewRules) {
			pattern := word("aabb/*", 2+rng.IntN(8)) + []string{"", "$"}[rng.IntN(2)]
			v := Verdict{false, "Disallow: " + pattern, i + 2}
			if rng.IntN(2) == 0 {
				v = Verdict{true, "Allow: " + pattern, i + 2}
			}
			file += v.Rule + "\n"
			lines = append(lines, v)
			patterns = append(patterns, regexp.MustCompile("^"+strings.ReplaceAll(pattern, "*", ".*")))
		}
		r := Parse([]byte(file), "mybot")
		for range 50 {
			target, want, longest := word("ab/", rng.IntN(14)), Verdict{Allowed: true}, 0
			for i, v := range lines {
				n := len(v.Rule) - strings.Index(v.Rule, "/")
				if (n > longest || n == longest && v.Allowed && !want.Allowed) && patterns[i].MatchString(target) {
					want, longest = v, n
				}
			}
			if got := r.Test(target); got != want {
				t.Fatalf("%s: got %+v, want %+v, in\n%s", target, got, want, file)
			}
		}
	}
}

func manyRules(format string, n int) []byte {
	file := []byte("User-agent: *\n")
	for i := range n {
		file = fmt.Appendf(file, "Disallow: "+format+"\n", i)
	}
	return file
}

func TestConcurrentUse(t *testing.T) {
	const n = 100
	r := Parse(manyRules("/*/%d$", n), "mybot")
	size := r.Size()
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range n {
				if got := r.Test(fmt.Sprintf("/x/%d", i)); got.Allowed || got.Line != i+2 {
					t.Errorf("rule %d: got %+v", i, got)
				}
			}
		})
	}
	wg.Wait()
	if r.Size() != size {
		t.Errorf("Size went from %d to %d", size, r.Size())
	}
}

func TestDirectives(t *testing.T) {
	type result struct{ noindex, nofollow bool }
	for value, want := range map[string]result{
		"": {}, "all": {}, "index, follow": {}, "nofollowing, noimageindex": {},
		"noindex, NoFollow": {true, true}, "noindex nofollow": {true, true}, "noindex;nofollow": {true, true}, "NONE": {true, true},
		"googlebot: noindex, nofollow":                                     {},
		"MyBot : nofollow":                                                 {false, true},
		"mybot:noindex, other: nofollow":                                   {true, false},
		"other: noindex, mybot: nofollow":                                  {false, true},
		"max-snippet: 20, noindex":                                         {true, false},
		"max-snippet:-1 nofollow":                                          {false, true},
		"max-image-preview: none":                                          {},
		"other: max-snippet: 20, noindex":                                  {},
		"unavailable_after: 2030-01-01T10:00:00+01:00, nofollow":           {false, true},
		"unavailable_after: Friday, 25-Jun-30 15:00:00 GMT+01:00, noindex": {true, false},
	} {
		var got result
		if got.noindex, got.nofollow = Directives(value, "mybot"); got != want {
			t.Errorf("%q: got %+v, want %+v", value, got, want)
		}
	}
}

func BenchmarkTest(b *testing.B) {
	for name, file := range map[string][]byte{
		"none": nil, "few": manyRules("/shop/%d", 20), "some wildcards": manyRules("/*?sort%d=", 100),
		"prefixes": manyRules("/shop/%d", 25_000), "wildcards": manyRules("/*/%d*x$", 25_000),
	} {
		b.Run(name, func(b *testing.B) {
			r := Parse(file, "mybot")
			for b.Loop() {
				r.Test("/shop/12345/reviews/index.html?page=2")
			}
		})
	}
}
