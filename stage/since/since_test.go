package since_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/since"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A world is a site that changes, and a series of crawls of it.
type world struct {
	*testing.T
	origin string
	cfg    pipecrawl.Config
	extra  stage.Stage // goes after parse
	last   string      // the file of the last crawl
	got    map[string]stage.Record

	mu     sync.Mutex
	routes sitetest.Routes
	sent   []string // the paths of the tagged pages whose bodies were sent
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, routes: sitetest.Routes{}}
	serve := func(rw http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		route := w.routes[r.URL.Path]
		w.mu.Unlock()
		if route == nil {
			route = http.NotFound
		}
		route(rw, r)
	}
	w.origin = sitetest.Serve(t, sitetest.Routes{"*": serve, "/robots.txt": serve}).URL
	w.cfg = pipecrawl.Config{Seeds: []string{w.origin}, Retries: new(0)}
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) route(path string, h http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.routes[path] = h
}

// tagged serves a body with an ETag.
func (w *world) tagged(path, contentType, body string) {
	etag := fmt.Sprintf(`"%x"`, urlx.KeyOf(body))
	w.route(path, func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") == etag {
			rw.WriteHeader(http.StatusNotModified)
			return
		}
		w.mu.Lock()
		w.sent = append(w.sent, path)
		w.mu.Unlock()
		sitetest.Reply(http.StatusOK, contentType, body, "Etag", etag)(rw, r)
	})
}

func (w *world) page(path string, links ...string) {
	body := "<title>" + path + "</title>"
	for _, link := range links {
		body += `<a href="` + link + `">link</a>`
	}
	w.tagged(path, "text/html", body)
}

func (w *world) pipeline() *pipecrawl.Pipeline {
	w.Helper()
	p, err := pipecrawl.New(w.cfg)
	w.must(err)
	if w.extra != nil {
		options, _ := w.extra.(shaped)
		needsBody := slices.ContainsFunc(options, func(o string) bool { return o == "--exec" || o == "--render" || o == "--warc" })
		w.must(p.InsertAfter("parse", stage.Step{Name: "extra", Stage: w.extra, MadeWith: options, NeedsBody: needsBody}))
	}
	return p
}

// run crawls, and leaves the records in got, by path.
func (w *world) run(p *pipecrawl.Pipeline, path string, outputs ...frontier.Output) error {
	w.Helper()
	w.mu.Lock()
	w.sent = nil
	w.mu.Unlock()
	runErr := p.Run(w.Context(), outputs...)
	if _, ok := errors.AsType[*frontier.Obstacle](runErr); ok {
		runErr = nil
	}
	data, err := os.ReadFile(path)
	w.must(err)
	w.got = map[string]stage.Record{}
	for line := range bytes.Lines(data) {
		var r stage.Record
		w.must(json.Unmarshal(line, &r))
		path := strings.TrimPrefix(r.URL, w.origin)
		if _, twice := w.got[path]; twice {
			w.Errorf("two records for %s", path)
		}
		w.got[path] = r
	}
	return runErr
}

// crawl crawls since the last crawl, if there was one.
func (w *world) crawl() {
	w.Helper()
	w.last = w.crawlTo(filepath.Join(w.TempDir(), "crawl.ndjson"))
}

func (w *world) crawlTo(path string) string {
	w.Helper()
	p := w.pipeline()
	if w.last != "" {
		_, err := since.Install(p, w.last, path)
		w.must(err)
	}
	w.must(w.run(p, path, pipecrawl.NDJSONFile(path)))
	return path
}

// want checks the last crawl. changes has "path:change" for each record, with
// ":reason" if it has one; unchanged is left out.
func (w *world) want(changes, sent string) {
	w.Helper()
	var got []string
	for path, r := range w.got {
		got = append(got, strings.TrimRight(path+":"+strings.TrimPrefix(cmp.Or(r.Change, "none"), since.Unchanged)+":"+string(r.Reason), ":"))
	}
	sorted := cmpopts.SortSlices(strings.Compare)
	if diff := gocmp.Diff(strings.Fields(changes), got, sorted); diff != "" {
		w.Errorf("changes: %s", diff)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if diff := gocmp.Diff(strings.Fields(sent), w.sent, sorted, cmpopts.EquateEmpty()); diff != "" {
		w.Errorf("bodies sent: %s", diff)
	}
}

// wantRecords checks that the records are those of an earlier crawl.
func (w *world) wantRecords(earlier map[string]stage.Record) {
	w.Helper()
	ignore := cmpopts.IgnoreFields(stage.Record{}, "Change", "ElapsedMS")
	if diff := gocmp.Diff(earlier, w.got, ignore, cmpopts.IgnoreUnexported(stage.Link{}, stage.Error{})); diff != "" {
		w.Error(diff)
	}
}

// chain makes and crawls the site / → /a → /b, / → /c.
func chain(t *testing.T) *world {
	w := newWorld(t)
	w.page("/", "/a", "/c")
	w.page("/a", "/b")
	w.page("/b")
	w.page("/c")
	w.crawl()
	return w
}

func TestSecondEditInOneSecond(t *testing.T) {
	w := newWorld(t)
	for _, text := range []string{"<p>first", "<p>second"} {
		w.route("/", func(rw http.ResponseWriter, r *http.Request) {
			now := time.Unix(1e9, 0).UTC()
			rw.Header().Set("Date", now.Format(http.TimeFormat))
			http.ServeContent(rw, r, "", now, strings.NewReader(text))
		})
		w.crawl()
	}
	w.want("/:changed", "")
}

func TestOutageChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.page("/", "/missing")
	for _, down := range []bool{false, true, false} {
		w.route("/missing", func(rw http.ResponseWriter, r *http.Request) {
			if down {
				panic(http.ErrAbortHandler)
			}
			http.NotFound(rw, r)
		})
		w.crawl()
	}
	w.want("/ /missing", "")
}

func TestNeverSeenIsNotGone(t *testing.T) {
	w := newWorld(t)
	w.page("/", "/private")
	w.route("/private", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	w.crawl()
	w.route("/robots.txt", func(rw http.ResponseWriter, _ *http.Request) {
		_, _ = rw.Write([]byte("User-agent: *\nDisallow: /private"))
	})
	w.crawl()
	w.want("/", "")
}

func TestChanges(t *testing.T) {
	w := newWorld(t)
	links := strings.Fields("/same /edited /bare /bare-edited /removed /retired /broken /mended /moved /moved-again")
	w.page("/", append(links, "/orphan", "/removed-orphan", "/broken-orphan")...)
	for _, path := range strings.Fields("/edited /removed /retired /orphan /removed-orphan /deep") {
		w.page(path)
	}
	w.page("/same", "/deep")
	w.route("/bare", sitetest.HTML("no validators"))
	w.route("/bare-edited", sitetest.HTML("before"))
	w.route("/moved", sitetest.Redirect(301, "/same"))
	w.route("/moved-again", sitetest.Redirect(301, "/same"))
	w.crawl()

	w.page("/", append(links, "/added", "/added-broken")...)
	w.page("/edited", "/")
	w.page("/added")
	w.page("/mended")
	w.route("/bare-edited", sitetest.HTML("after!"))
	w.route("/removed", nil)
	w.route("/removed-orphan", nil)
	w.route("/retired", sitetest.Status(410))
	w.route("/moved-again", sitetest.Redirect(301, "/edited"))
	w.crawl()
	w.want(`/:changed /same /deep /edited:changed /bare /bare-edited:changed /removed:gone /retired:gone /broken /mended:new
		/moved /moved-again:changed /orphan /removed-orphan:gone /added:new /added-broken:new`, "/ /edited /added /mended")

	w.crawl()
	w.want("/ /same /deep /edited /bare /bare-edited /removed /retired /broken /mended /moved /moved-again /orphan /added /added-broken", "")
}

func TestUnchangedRecordsAreWhole(t *testing.T) {
	w := newWorld(t)
	w.cfg.LinkDetails, w.cfg.Sitemaps = true, true
	w.tagged("/", "text/html", `<base href="/x/"><a href="closed#top">a</a><a href="closed">b</a><a rel=nofollow href=/no>c</a><a href="/dated">d</a>`)
	w.tagged("/x/closed", "text/html", `<meta name=robots content="noindex,nofollow"><a href=/never>a</a>`)
	w.tagged("/sitemap.xml", "application/xml", `<sitemapindex><sitemap><loc>{origin}/part.xml</loc></sitemap></sitemapindex>`)
	w.tagged("/part.xml", "application/xml", `<urlset><url><loc>{origin}/listed</loc></url></urlset>`)
	w.page("/listed")
	w.route("/dated", func(rw http.ResponseWriter, r *http.Request) {
		text := "<p>" + r.Header.Get("If-Modified-Since") // so that a second download would be a change
		http.ServeContent(rw, r, "", time.Unix(1e9, 0), strings.NewReader(text))
	})
	w.extra = stage.Func(func(_ context.Context, p *stage.Page) error {
		if len(p.Body()) > 0 {
			p.Set("id", int64(1<<53+1))
		}
		return nil
	})
	w.crawl()
	first := w.got
	for range 2 {
		w.crawl()
		w.want("/ /x/closed /dated /sitemap.xml /part.xml /listed", "")
		w.wantRecords(first)
	}
	if data, _ := os.ReadFile(w.last); !bytes.Contains(data, []byte(`"id":9007199254740993`)) {
		t.Errorf("a number has lost its digits:\n%s", data)
	}
}

func TestFailuresLoseNothing(t *testing.T) {
	cut := func(rw http.ResponseWriter, r *http.Request) {
		sitetest.HTML("<title>half", "Content-Length", "99", "Etag", `"half"`)(rw, r)
	}
	for name, failure := range map[string]http.HandlerFunc{
		"timeout": sitetest.Slow(time.Minute, nil), "500": sitetest.Status(500), "403": sitetest.Status(403), "cut": cut,
		"loop": sitetest.Redirect(301, "/a"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := chain(t)
			first := w.got
			w.cfg.Timeout = 500 * time.Millisecond
			w.route("/a", failure)
			for range 2 {
				w.crawl()
				w.want("/ /a /b /c", "")
				if a := w.got["/a"]; a.Title != "/a" || a.Error == nil && a.Status < 400 {
					t.Errorf("want the earlier content and this failure, got %+v", a)
				}
			}
			w.page("/a", "/b")
			w.crawl()
			w.want("/ /a /b /c", "")
			w.wantRecords(first)
		})
	}

	t.Run("half a page is no earlier version", func(t *testing.T) {
		w := newWorld(t)
		w.page("/", "/a")
		w.route("/a", cut)
		w.crawl()
		w.cfg.MaxPages = 1
		w.crawl()
		w.cfg.MaxPages = 0
		w.crawl()
		w.route("/a", sitetest.HTML("whole", "Etag", `"half"`))
		w.crawl()
		w.want("/ /a:changed", "")
	})
}

func TestFailedRedirectIsStillFollowed(t *testing.T) {
	w := newWorld(t)
	w.page("/", "/old")
	w.route("/old", sitetest.Redirect(301, "/a#top"))
	w.page("/a")
	w.crawl()
	for _, h := range []http.HandlerFunc{sitetest.Status(500), sitetest.Redirect(301, "/a#top")} {
		w.route("/old", h)
		w.crawl()
		w.want("/ /old /a", "")
	}
}

func TestCrawlsCutShortLoseNothing(t *testing.T) {
	for want, limit := range map[string]func(*world){
		"/ /a::budget /b::budget /c::budget": func(w *world) { w.cfg.MaxPages = 1 },
		"/ /a /b::budget /c::budget":         func(w *world) { w.cfg.MaxPagesPerHost = 2 },
		"/ /a /b::depth /c":                  func(w *world) { w.cfg.MaxDepth = new(1) },
		"/::unavailable /a::unavailable /b::unavailable /c::unavailable": func(w *world) {
			w.route("/robots.txt", sitetest.Status(500))
		},
	} {
		w := chain(t)
		first, cfg := w.got, w.cfg
		limit(w)
		w.crawl()
		w.want(want, "")
		w.cfg = cfg
		w.route("/robots.txt", nil)
		w.crawl()
		w.want("/ /a /b /c", "")
		w.wantRecords(first)
	}
}

func TestClosedHostKeepsItsPagesAndWhatTheyLeadTo(t *testing.T) {
	w, other := newWorld(t), newWorld(t)
	w.cfg.Seeds = append(w.cfg.Seeds, other.origin)
	w.page("/", "/orphan")
	w.page("/orphan")
	w.page("/behind")
	other.page("/", w.origin+"/behind")
	w.crawl()
	w.page("/", "/")
	w.route("/orphan", nil)
	other.route("/robots.txt", sitetest.Status(500))
	w.crawl()
	w.want("/:changed /orphan:gone /behind "+other.origin+"/::unavailable", "/")
}

func TestFailedNewParent(t *testing.T) {
	w := chain(t)
	w.page("/", "/hub", "/c")
	w.route("/hub", sitetest.Status(500))
	w.cfg.Store = frontier.NewMemory()
	path := filepath.Join(t.TempDir(), "crawl.ndjson")
	for _, sent := range []string{"/", ""} { // the second run is a resumed one, and sees no failure
		w.crawlTo(path)
		w.want("/:changed /hub:new /c /a /b", sent)
	}
	w.last, w.cfg.Store = path, nil
	w.page("/hub", "/a")
	w.crawl()
	w.want("/ /hub:changed /a /b /c", "/hub")
}

func TestUnlinkedPagesAreAskedFor(t *testing.T) {
	w := chain(t)
	w.page("/", "/c")
	w.page("/b", "/new")
	w.page("/new")
	w.crawl()
	w.want("/:changed /a /b:changed /c /new:new", "/ /b /new")
	w.cfg.Exclude = []*regexp.Regexp{regexp.MustCompile("/a$")}
	w.crawl()
	w.want("/ /a:gone:excluded /b /c /new", "")
}

// Whatever a site in trouble says, from the first request or a later one, the records stay.
func TestTroubleChangesNothing(t *testing.T) {
	for name, wall := range map[string]http.HandlerFunc{
		"404": http.NotFound, "403": sitetest.Status(403), "503": sitetest.Status(503), "login": sitetest.Redirect(302, "/login"),
		"maintenance": sitetest.HTML("<title>Back soon</title><a href=/status>Status</a>"), "moved": sitetest.Redirect(302, "/sorry"),
	} {
		for _, open := range []int64{0, 2} {
			t.Run(fmt.Sprint(name, " after ", open), func(t *testing.T) {
				t.Parallel()
				w := chain(t)
				first := w.got
				var requests atomic.Int64
				for path, h := range maps.Clone(w.routes) {
					w.route(path, func(rw http.ResponseWriter, r *http.Request) {
						if requests.Add(1) > open {
							wall(rw, r)
						} else {
							h(rw, r)
						}
					})
				}
				w.cfg.Patience = new(time.Duration(0))
				w.crawl()
				for path, r := range w.got {
					if r.Change != since.Unchanged || r.Status != 200 || r.Hash != first[path].Hash {
						t.Errorf("%s has become %+v", path, r)
					}
				}
				if len(w.got) != len(first) {
					t.Errorf("%d records, want %d", len(w.got), len(first))
				}
			})
		}
	}
}

func TestStageThatReadsTheBody(t *testing.T) {
	for _, place := range []string{"parse", "normalize"} {
		w := chain(t)
		for _, sent := range []string{"/ /a /c", ""} { // the first time, the records lack its field
			p := w.pipeline()
			_, err := since.Install(p, w.last, "")
			w.must(errors.Join(err, p.InsertAfter(place, stage.Step{Name: "mine", Stage: stage.Func(func(_ context.Context, p *stage.Page) error {
				p.Set("size", len(p.Body()))
				return nil
			})}), p.InsertAfter("scope", stage.Step{Name: "steer", Stage: stage.Func(func(_ context.Context, p *stage.Page) error {
				for i, l := range p.Links {
					if strings.HasSuffix(l.URL, "/b") {
						p.Links[i].Skip = stage.SkipTrap
					}
				}
				return nil
			})})))
			w.last = filepath.Join(t.TempDir(), "crawl.ndjson")
			w.must(w.run(p, w.last, pipecrawl.NDJSONFile(w.last)))
			w.want("/ /a /b::trap /c", sent)
			if a := w.got["/a"]; a.Fields["size"] != float64(a.Bytes) {
				t.Errorf("after %s: the size of %d bytes is %v", place, a.Bytes, a.Fields["size"])
			}
		}
	}
}

// shared makes a store pass for one that several workers use.
type shared struct{ frontier.Store }

func (shared) Load(context.Context) (frontier.Saved, error) { return frontier.Saved{Shared: true}, nil }

func TestSharedStoreIsRefused(t *testing.T) {
	w := chain(t)
	w.cfg.Store = shared{frontier.NewMemory()}
	p := w.pipeline()
	_, err := since.Install(p, w.last, "")
	w.must(err)
	if err := p.Run(t.Context()); !strings.Contains(fmt.Sprint(err), `step "since" cannot work in a shared crawl`) {
		t.Errorf("error %v", err)
	}
}

// shaped is a stage that does what its options say.
type shaped []string

func (s shaped) Process(_ context.Context, p *stage.Page) error {
	if len(p.Body()) > 0 && slices.Contains(s, "--with text") {
		p.Text = "text"
	}
	if len(p.Body()) > 0 && slices.Contains(s, "--select h=h1") {
		p.Set("h", "heading")
	}
	return nil
}

func TestOptions(t *testing.T) {
	for _, c := range []struct {
		before, after shaped
		sent          string
	}{
		{shaped{"--with text"}, shaped{"--with text"}, ""},
		{shaped{"--with text", "--select h=h1", "--warc"}, nil, ""},
		{nil, shaped{"--with text"}, "/"},
		{shaped{"--select h=h2"}, shaped{"--select h=h1"}, "/"},
		{shaped{"--assets"}, nil, "/"},
		{shaped{"--exec"}, nil, "/"},
		{shaped{"--exec"}, shaped{"--exec"}, "/"},
		{shaped{"--render"}, shaped{"--render"}, "/"},
		{shaped{"--warc"}, shaped{"--warc"}, "/"},
	} {
		t.Run(fmt.Sprint(c.before, c.after), func(t *testing.T) {
			w := newWorld(t)
			w.page("/", "/")
			w.extra = c.after
			w.crawl()
			fresh := w.got
			w.last, w.extra = "", c.before
			w.crawl()
			w.extra = c.after
			w.crawl()
			w.want("/", c.sent)
			w.wantRecords(fresh)
		})
	}
}

func TestAnotherSpellingIsTheSamePage(t *testing.T) {
	w := newWorld(t)
	w.cfg.LooseDedup = true
	w.page("/", "/a")
	w.route("/a", sitetest.HTML("same"))
	w.route("/A/", sitetest.HTML("same"))
	w.crawl()
	w.page("/", "/A/")
	w.crawl()
	w.want("/:changed /A/", "/")
}

func TestTwinThatIsCutOffKeepsItsRecord(t *testing.T) {
	w := newWorld(t)
	w.cfg.LooseDedup = true
	w.page("/", "/d")
	w.route("/d", sitetest.Redirect(301, "/d/"))
	w.page("/d/", "/behind")
	w.page("/behind")
	w.crawl()
	first := w.got
	w.cfg.MaxPages = 2
	w.crawl()
	w.want("/ /d /d/::budget /behind::budget", "")
	w.cfg.MaxPages = 0
	w.crawl()
	w.want("/ /d /d/ /behind", "")
	w.wantRecords(first)
}

// strip takes keys out of the last crawl's records.
func (w *world) strip(keys string) {
	var data []byte
	for _, r := range w.got {
		line, err := json.Marshal(r)
		w.must(err)
		var fields map[string]json.RawMessage
		w.must(json.Unmarshal(line, &fields))
		for key := range strings.FieldsSeq(keys) {
			delete(fields, key)
		}
		line, err = json.Marshal(fields)
		w.must(err)
		data = append(append(data, line...), '\n')
	}
	w.must(os.WriteFile(w.last, data, 0o600))
}

func TestStrippedLinksMakeNothingGone(t *testing.T) {
	w := chain(t)
	for _, keys := range []string{"links", "links referrer depth content_type"} {
		w.strip(keys)
		w.crawl()
		w.want("/ /a /b /c", "")
	}
}

func TestEarlierFile(t *testing.T) {
	w := chain(t)
	data, err := os.ReadFile(w.last)
	w.must(err)
	messy := "\uFEFF" + strings.ReplaceAll(string(data)+string(data), "\n", "\r\n\r\n") +
		`{"type":"skip","url":"http://a.test/"}` + "\n" + `{"url":"no URL","depth":0}`
	w.must(os.WriteFile(w.last, []byte(messy), 0o600))
	path := w.last
	w.crawl()
	delete(w.got, "no URL")
	w.want("/ /a /b /c", "")

	for text, want := range map[string]string{
		"http://a.test/\n":                          "line 1: want one JSON object",
		"\n" + `{"type":"page","url":"http://a.te`:  "line 2: the record is cut short",
		`{"type":"problem","url":"http://a.test/"}`: "line 1: not a page's record",
		`{"title":"A"}`:                             "line 1: not a page's record",
	} {
		w.must(os.WriteFile(path, []byte(text), 0o600))
		if _, err := since.Install(w.pipeline(), path, ""); err == nil || !strings.Contains(err.Error(), path+": "+want) {
			t.Errorf("%q: error %v, want %q", text, err, want)
		}
	}
}

func TestUpdate(t *testing.T) {
	for _, state := range []string{"", t.TempDir()} {
		w := chain(t)
		before, err := os.ReadFile(w.last)
		w.must(err)
		w.page("/", "/a")
		w.cfg.Exclude = []*regexp.Regexp{regexp.MustCompile("/c$")}
		if state != "" {
			w.cfg.Store = frontier.NewMemory()
		}
		update := func(first ...frontier.Output) error {
			p := w.pipeline()
			outputs, _, err := since.Update(p, w.last, state)
			w.must(err)
			return w.run(p, w.last, append(first, outputs...)...)
		}

		// The very last flush fails.
		if err := update(new(failsAfterGone)); err == nil {
			t.Fatal("the output's failure was not reported")
		}
		if after, _ := os.ReadFile(w.last); !bytes.Equal(before, after) {
			t.Fatalf("a run that failed has changed the file:\n%s", after)
		}
		w.must(update())
		if state == "" {
			w.want("/:changed /a /b /c:gone:excluded", "/")
		} else {
			w.must(update()) // it still compares with the first crawl
			w.want("/:changed /a /b /c:gone:excluded", "")
		}
		if files, _ := os.ReadDir(filepath.Dir(w.last)); len(files) != 1 {
			t.Errorf("files are left behind: %v", files)
		}
	}
}

type failsAfterGone struct{ err error }

func (f *failsAfterGone) Flush() error { return f.err }

func (f *failsAfterGone) Write(p *stage.Page) error {
	if p.Change == since.Gone {
		f.err = errors.New("no room")
	}
	return nil
}
