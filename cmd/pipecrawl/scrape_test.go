//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl/internal/testkit/pgtest"
	"github.com/pipecrawl/pipecrawl/internal/testkit/shoptest"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage"
)

func privateShop(t *testing.T, products int) *shoptest.Shop {
	return (&shoptest.Shop{Products: products, Stranger: sitetest.Redirect(302, "/login"), Lifetime: 25}).Serve(t)
}

// scrapeArgs give the name, price and sku of each of a shop's products.
func scrapeArgs(shop *shoptest.Shop, more ...string) []string {
	return append([]string{
		shop.URL, "--login", shop.URL + "/login", "--form", "user=" + shoptest.User, "--form", "password=" + shoptest.Password,
		"--each", ".product, .sku", "--select", "name=h2", "--select", "price=.price", "--select", "sku=:scope.sku", "--follow", ".product, a.next",
	}, more...)
}

var asCSV = []string{"--format", "csv", "--columns", "data.name,data.price,sku"}

func wantProducts(t *testing.T, csv string, products int) {
	t.Helper()
	var want []string
	for n := 1; n <= products; n++ {
		name, price, sku := shoptest.Product(n)
		want = append(want, name+","+price+","+sku+"\n")
	}
	slices.Sort(want)
	rows, headed := strings.CutPrefix(csv, "data.name,data.price,sku\n")
	if diff := cmp.Diff(want, slices.Sorted(strings.Lines(rows))); diff != "" || !headed {
		t.Errorf("with a header: %v\n%s", headed, diff)
	}
}

// snippet returns the block of this kind in the page on scraping.
func snippet(t *testing.T, kind string) string {
	page, _ := os.ReadFile(projectRoot + "/docs/scraping.md")
	for _, block := range fenced.FindAllStringSubmatch(string(page), -1) {
		if block[1] == kind {
			return block[2]
		}
	}
	t.Fatal("no block of", kind)
	return ""
}

func TestScrapeKilledAtRandom(t *testing.T) {
	t.Parallel()
	c := newKeptCrawl(t, scrapeArgs(privateShop(t, 100), append(asCSV, "--delay", "2ms")...)...)
	c.killAtRandom(func() {})
	for _, other := range [][]string{{"--columns", "url"}, {"--follow", "a"}} {
		c.start(other...).exits(exitFailed)
	}
	launch(t, scrapeArgs(privateShop(t, 1), "--state", c.state, "-o", c.output)...).exits(exitFailed)
	wantProducts(t, string(c.written()), 100)
}

func TestScraperInGoKilledAtRandom(t *testing.T) {
	t.Parallel()
	dir, code, shop := t.TempDir(), snippet(t, "go"), privateShop(t, 200)
	if lines := strings.Count(code, "\n"); lines > 31 {
		t.Errorf("the program has grown to %d lines", lines)
	}
	program, r := buildProgram(t, dir, code), rand.New(rand.NewPCG(1, 2))
	for kills := 0; ; kills++ {
		cmd := exec.CommandContext(t.Context(), program, shop.URL)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"PASSWORD=" + shoptest.Password}, os.Stderr
		asked := len(shop.Log()) + 5 + r.IntN(40+10*kills)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan int, 1)
		go func() { ended <- exitCodeOf(cmd.Wait()) }()
		for len(ended) == 0 && len(shop.Log()) < asked {
			time.Sleep(time.Millisecond)
		}
		_ = cmd.Process.Kill() // unless it has ended
		if code := <-ended; code > 0 {
			t.Fatalf("exit code %d after %d kills", code, kills)
		} else if code == 0 {
			break
		}
	}
	csv, _ := os.ReadFile(filepath.Join(dir, "shop.csv"))
	wantProducts(t, string(csv), 200)
}

func TestScrapeThroughPostgreSQL(t *testing.T) {
	t.Parallel()
	state, shop := []string{"--state", pgtest.ForTest(t).URL}, privateShop(t, 30)
	launch(t, scrapeArgs(shop, append(state, "--max-pages", "12")...)...).exits(0)
	launch(t, scrapeArgs(shop, state...)...).exits(0)
	wantProducts(t, output(t, "", "pipecrawl", slices.Concat([]string{"export"}, state, asCSV)...), 30)
}

func TestScrapeLeavesNoPasswordAndReplays(t *testing.T) {
	t.Parallel()
	dir, shop := t.TempDir(), privateShop(t, 30)
	p := launch(t, scrapeArgs(shop, "-v", "--with", "headers,body", "--warc", dir+"/warc.gz", "--state", dir+"/state")...).exits(0)
	if all := p.stdout.String() + p.stderr.String() + output(t, dir, "sh", "-c", "gzip -dc warc.gz; find state -type f -exec cat {} +"); strings.Contains(all, "s3cret") {
		t.Error("the password was written")
	}
	asked := len(shop.Log())
	wantProducts(t, output(t, dir, "pipecrawl", scrapeArgs(shop, append(asCSV, "--replay", "warc.gz")...)...), 30)
	if len(shop.Log()) != asked {
		t.Error("the replay made requests")
	}
}

// A page that has not changed gets the new data of its listing, or the old if that has failed.
func TestScrapeSince(t *testing.T) {
	t.Parallel()
	var price atomic.Int32
	unchanging := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "a.html", time.Unix(1e9, 0), strings.NewReader(body))
		}
	}
	site := sitetest.Serve(t, sitetest.Routes{
		"/": unchanging(`<title>Home</title><main><a href=list></a></main><a href=unwanted></a>`),
		"/list": func(w http.ResponseWriter, r *http.Request) {
			if price.Load() == 0 {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			sitetest.HTML(fmt.Sprintf(`<title>List</title><main><li><a href=moved></a><b>%d</b></main><a href=unwanted></a>`, price.Load()))(w, r)
		},
		"/moved": sitetest.Redirect(301, "/tea"), "/tea": unchanging("<title>Tea</title><a href=/></a>"),
	})
	path := filepath.Join(t.TempDir(), "records")
	_ = os.WriteFile(path, nil, 0o644)
	for _, step := range []struct{ now, want int32 }{{1, 1}, {2, 2}, {0, 2}, {3, 3}} {
		price.Store(step.now)
		launch(t, site.URL, "--each", "li", "--select", "price=b", "--follow", "main", "--retries", "0", "--since", path, "-o", path).exits(0)
		records, _ := os.ReadFile(path)
		got := map[string]string{}
		for line := range strings.Lines(string(records)) {
			var r stage.Record
			_ = json.Unmarshal([]byte(line), &r)
			got[strings.TrimPrefix(r.URL, site.URL)] = fmt.Sprint(string(r.Data), r.Items)
		}
		data := fmt.Sprintf(`{"price":"%d"}[]`, step.want)
		if diff := cmp.Diff(map[string]string{"/": "[]", "/list": fmt.Sprintf("[map[price:%d]]", step.want), "/moved": data, "/tea": data}, got); diff != "" {
			t.Errorf("at the price %d:\n%s", step.now, diff)
		}
	}
}

func TestScrapeAnAPI(t *testing.T) {
	t.Parallel()
	site := sitetest.Serve(t, sitetest.Routes{"/": sitetest.HTML("<title>Shop</title>"), "/api/search": func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Page int }
		if r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json" && json.NewDecoder(r.Body).Decode(&asked) == nil {
			sitetest.Reply(200, "application/json", fmt.Sprintf(`{"results":[{"name":"=%d","stock":7}],"more":%v}`, asked.Page, asked.Page < 3))(w, r)
		}
	}})
	dir := t.TempDir()
	_ = os.WriteFile(filepath.Join(dir, "api.jq"), []byte(snippet(t, "jq")), 0o644)
	got := runScript(t, dir, "pipecrawl "+site.URL+` --with body --exec "jq -c --unbuffered -f api.jq" --format csv --columns data.page,name,stock`)
	if want := "data.page,name,stock\n1,'=1,7\n2,'=2,7\n3,'=3,7\n"; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
