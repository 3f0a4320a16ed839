package pipecrawl_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage"
)

// A livingSite gives each URL a text and links. The pages that matter have a title.
type livingSite func(u *url.URL) (title, text string, links []string)

func (site livingSite) config() pipecrawl.Config {
	return pipecrawl.Config{Seeds: []string{"a.test"}, MaxPages: 3000, Transport: newWeb(withRobots("", func(w http.ResponseWriter, r *http.Request) {
		title, body, links := site(r.URL)
		for _, link := range links {
			body += `<a href="` + link + `">more</a>`
		}
		HTML(fmt.Sprintf("<title>%s</title>%s<p>Made in %d ms", title, body, rand.IntN(1000)))(w, r)
	}))}
}

func titles(runs ...result) int {
	seen := map[string]bool{"": true}
	for _, r := range runs {
		for _, p := range r.pages {
			seen[p.Title] = true
		}
	}
	return len(seen) - 1
}

// sentence returns words from a small stock, in an order of n's own.
func sentence(n, words int) (text string) {
	dice := rand.New(rand.NewPCG(uint64(n), 0))
	for range words {
		text += string([]byte{'a' + byte(dice.IntN(10)), 'o', 'k' + byte(dice.IntN(10)), ' '})
	}
	return text
}

func param(u *url.URL, name string) int {
	n, _ := strconv.Atoi(u.Query().Get(name))
	return n
}

// facetedShop has 200 items, and over 46,000 ways to filter them.
func facetedShop(u *url.URL) (title, text string, links []string) {
	switch u.Path {
	case "/item":
		return "Item " + u.RawQuery, sentence(param(u, "id"), 30), nil
	case "/login":
		return "", "Log in", []string{"/login?to=" + url.QueryEscape(u.RequestURI())}
	}
	with := func(name string, value int) string {
		query := maps.Clone(u.Query())
		query.Del("page")
		query.Set(name, strconv.Itoa(value))
		return "/?" + query.Encode()
	}
	var matching []int
	for n := range 200 {
		fits := true
		for i, facet := range []string{"colour", "size", "brand", "price", "fit", "use"} {
			if fits = fits && (!u.Query().Has(facet) || param(u, facet) == n/(i+1)%5); n < 5 {
				links = append(links, with(facet, n))
			}
		}
		if fits {
			matching = append(matching, n)
		}
	}
	page := param(u, "page")
	for _, n := range matching[min(10*page, len(matching)):min(10*page+10, len(matching))] {
		text, links = text+sentence(n, 3), append(links, fmt.Sprint("/item?id=", n))
	}
	if 10*page+10 < len(matching) {
		links = append(links, with("page", page+1))
	}
	return "", text, append(links, "/login?to="+url.QueryEscape(u.RequestURI()))
}

// calendar has pages for years, months and days, and an event every 18 months from 2020 to 2035.
func calendar(u *url.URL) (title, text string, links []string) {
	if strings.HasPrefix(u.Path, "/event/") {
		return u.Path, "", nil
	} else if day, err := time.Parse("/day/2006-01-02", u.Path); err == nil {
		return "", day.Format("Monday, 2 January 2006"), []string{day.AddDate(0, 0, 1).Format("/day/2006-01-02"), day.Format("/cal/2006/01")}
	} else if year, err := time.Parse("/cal/2006", u.Path); err == nil {
		return "", year.Format("2006"), []string{year.AddDate(1, 0, 0).Format("/cal/2006")}
	}
	month, err := time.Parse("/cal/2006/01", u.Path)
	if err != nil {
		return "", "", []string{"/cal/2027/01"}
	}
	if n := 12*(month.Year()-2020) + int(month.Month()) - 1; n >= 0 && n <= 180 && n%18 == 0 {
		links = append(links, fmt.Sprint("/event/", n))
	}
	return "", month.Format("January 2006"), append(links, month.Format("/cal/2006"), month.Format("/day/2006-01-02"),
		month.AddDate(0, 1, 0).Format("/cal/2006/01"), month.AddDate(0, -1, 0).Format("/cal/2006/01"))
}

// chain is 800 pages that only a query tells apart, each found from the one before.
func chain(show func(n int) (text string, links []string)) livingSite {
	return func(u *url.URL) (string, string, []string) {
		if u.Path != "/" {
			return "", sentence(param(u, "id"), 30), nil
		}
		n := param(u, "n")
		text, links := show(n)
		return fmt.Sprint("Page ", n), text, append(links, fmt.Sprint("/?n=", min(n+1, 799)))
	}
}

func TestLivingSitesEnd(t *testing.T) {
	for name, c := range map[string]struct {
		site         livingSite
		titles, most int
	}{
		"filters, and a login with a return address": {facetedShop, 200, 2800},
		"a calendar": {calendar, 11, 2000},
		"a calendar with the month and the year apart": {func(u *url.URL) (title, text string, links []string) {
			n := cmp.Or(12*param(u, "y")+param(u, "m"), 12*2027)
			if n%7 == 0 && n >= 12*2000 && n < 12*2000+7*100 {
				title, text = fmt.Sprint(n), sentence(n, 30)
			}
			return title, text, []string{fmt.Sprintf("?y=%d&m=%d", (n+1)/12, (n+1)%12), fmt.Sprintf("?y=%d&m=%d", (n-1)/12, (n-1)%12)}
		}, 100, 1300},
		"empty pages without end": {func(u *url.URL) (string, string, []string) {
			return "", fmt.Sprint("Nothing on page ", param(u, "page")), []string{fmt.Sprint("?page=", param(u, "page")+1)}
		}, 0, 1300},
		"one page for every path": {func(*url.URL) (string, string, []string) {
			return "Home", "Welcome", []string{"a/", "b/", "c/", "d/", "e/", "f/", "g/", "h/"}
		}, 1, 100},
	} {
		// On the real clock, one branch of a family could run ahead while another's thread is not running.
		onFakeClock(t, name, func(t *testing.T) {
			r := crawl(t, livingSite(func(u *url.URL) (string, string, []string) {
				time.Sleep(10 * time.Millisecond)
				return c.site(u)
			}).config())
			equal(t, "titles", titles(r), c.titles)
			if len(r.pages) > c.most || r.stats.Skips[stage.SkipTrap] == 0 {
				t.Errorf("%d pages, want at most %d; skips %v", len(r.pages), c.most, r.stats.Skips)
			}
		})
	}
}

func TestLargeSitesLoseNothing(t *testing.T) {
	for name, site := range map[string]livingSite{
		"new phrases of known words": chain(func(n int) (string, []string) { return sentence(n, 30), nil }),
		"new images":                 chain(func(n int) (string, []string) { return fmt.Sprintf("<img src=/%d.jpg>", n), nil }),
		"new links":                  chain(func(n int) (string, []string) { return "", []string{fmt.Sprint("/item", n)} }),
		"links to another family":    chain(func(n int) (string, []string) { return "", []string{fmt.Sprint("/item?id=", n)} }),
		"tables of numbers": chain(func(n int) (string, []string) {
			return fmt.Sprint(rand.New(rand.NewPCG(uint64(n), 0)).Perm(100)[:30]), nil
		}),
		"links from outside": func(u *url.URL) (string, string, []string) {
			n, _ := strconv.Atoi(u.Path[1:])
			if u.Path == "/same" {
				return u.RawQuery, "", nil
			}
			return "", "", []string{fmt.Sprint("/same?n=", n), fmt.Sprint("/", min(n+1, 799))}
		},
		"directories that look alike": func(u *url.URL) (title, text string, links []string) {
			depth := strings.Count(u.Path, "/") - 1
			if depth == 3 {
				return u.Path, "", nil
			}
			for i := range []int{8, 10, 10}[depth] {
				links = append(links, fmt.Sprint(i, "/"))
			}
			n, _ := strconv.Atoi("1" + strings.ReplaceAll(u.Path, "/", ""))
			return "", sentence(n, 30), links
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := crawl(t, site.config())
			equal(t, "titles", titles(r), 800)
			equal(t, "skips", len(r.skips), 0)
		})
	}
}

func TestTrapsAcrossRuns(t *testing.T) {
	endless := livingSite(func(u *url.URL) (string, string, []string) {
		month := min(12*max(param(u, "year")-2000, 0)+param(u, "month")+1, 599)
		return "", "", []string{fmt.Sprintf("?year=%d&month=%d", 2000+month/12, month%12)}
	})
	for kind, setUp := range storeKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			open := setUp(t)
			run := func(maxPages int, follow bool) (pages, traps int) {
				store, closeStore, err := open("traps")
				if err != nil {
					t.Fatal(err)
				}
				cfg := endless.config()
				cfg.Store, cfg.MaxPages, cfg.FollowTraps = store, maxPages, follow
				r := crawl(t, cfg)
				if err := cmp.Or(r.err, closeStore()); err != nil {
					t.Fatal(err)
				}
				return r.stats.TotalPages(), r.stats.Skips[stage.SkipTrap]
			}
			run(10, false)
			cut, traps := run(0, false)
			equal(t, "the second run is cut", cut < 400 && traps == 1, true)
			pages, _ := run(0, false)
			equal(t, "pages after the third", pages, cut)
			pages, traps = run(0, true)
			equal(t, "pages and traps with FollowTraps", []int{pages, traps}, []int{600, 0})
		})
	}
}

func TestSessionIDsMakeNoPages(t *testing.T) {
	for _, mark := range []string{";jsessionid=", "?PHPSESSID=", "?b=1&sid="} {
		r := crawl(t, livingSite(func(u *url.URL) (title, text string, links []string) {
			session := fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64())
			for n := range 9 {
				links = append(links, fmt.Sprint("/p", n, mark, session))
			}
			title, _, _ = strings.Cut(u.Path, ";")
			return title, "", links
		}).config())
		equal(t, "pages and titles with "+mark, []int{len(r.pages), titles(r)}, []int{10, 10})
	}
}
