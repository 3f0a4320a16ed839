package pipecrawl_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/bound"
	. "github.com/pipecrawl/pipecrawl/internal/testkit/sitetest" //nolint:staticcheck // the sites read best without a prefix
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// An office notes the requests that it gets, with their bodies.
type office struct {
	routes Routes
	mu     sync.Mutex
	got    []string
}

func (o *office) serve(w http.ResponseWriter, r *http.Request) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	o.mu.Lock()
	o.got = append(o.got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", r.Method, r.URL.Path, body, r.Header.Get("Content-Type"))))
	o.mu.Unlock()
	if route := o.routes[r.Method+" "+r.URL.Path]; route != nil {
		route(w, r)
	} else {
		Titled(Links())(w, r)
	}
}

// run crawls from the root, to which it adds links, and describes the records.
func (o *office) run(ctx context.Context, t *testing.T, store frontier.Store, links ...stage.Link) (records []string, err error) {
	p := mustNew(t, pipecrawl.Config{Seeds: []string{origin}, Store: store, Skips: true, Transport: newWeb(withRobots("User-agent: *\nDisallow: /no", o.serve))})
	if err := after("robots", on("/", func(page *stage.Page) error { page.Links = append(page.Links, links...); return nil }))(p); err != nil {
		t.Fatal(err)
	}
	err = p.Run(ctx, frontier.OutputFunc(func(p *stage.Page) error {
		records = append(records, strings.Join(strings.Fields(fmt.Sprint(p.Method, " ", strings.TrimPrefix(p.URL, origin), " ", p.RequestBody, " ", p.Status, " ", p.Reason, " ", string(p.Data))), " "))
		return nil
	}))
	return sorted(records...), err
}

func post(url, body string) stage.Link {
	return stage.Link{URL: url, Request: &stage.Request{Method: "POST", Body: body}}
}

func TestRequests(t *testing.T) {
	for name, store := range map[string]func() frontier.Store{
		"in memory": func() frontier.Store { return frontier.NewMemory() },
		"durable":   func() frontier.Store { return durable{frontier.NewMemory()} },
	} {
		onFakeClock(t, name, func(t *testing.T) {
			o := &office{routes: Routes{
				"GET /old": InTurn(Status(503), Redirect(301, "/new")), "POST /form": Redirect(303, "/form"), "POST /kept": Redirect(307, "/there"),
				"POST /flaky": Status(503), "POST /safe": InTurn(Status(503), Links()),
			}}
			data := func(l stage.Link, json string) stage.Link {
				l.Request.Data = []byte(json)
				return l
			}
			typed, safe := post("/api", "b"), post("/safe", "")
			typed.Request.ContentType, safe.Request.Safe = "text/plain", true
			records, err := o.run(t.Context(), t, store(),
				post("/api", "a"), post("/api", "a"), typed, post("/no", "x"), post("//b.test", "x"), post("/flaky", ""), safe,
				data(post("/form", "f"), "1"), post("/kept", "k"), data(stage.Link{URL: "/old", Request: new(stage.Request)}, "2"),
				post("/large", strings.Repeat("x", bound.RequestBytes+1)))
			equal(t, "error", err, nil)
			equal(t, "records", records, sorted(
				"/ 200", "POST /api a 200", "POST /api b 200", "POST /no x 0 robots", "POST http://b.test/ x 0 scope", "POST /flaky 503", "POST /safe 200",
				"POST /form f 303 1", "/form 200 1", "POST /kept k 307", "POST /there k 200", "/old 301 2", "/new 200 2", "/large 0 too_long"))
			equal(t, "posted", sorted(slices.DeleteFunc(o.got, func(r string) bool { return r[0] == 'G' })...), sorted(
				"POST /api a", "POST /api b text/plain", "POST /flaky", "POST /safe", "POST /safe", "POST /form f", "POST /kept k", "POST /there k"))
		})
	}
	onFakeClock(t, "one that was in flight at a kill is not sent again", func(t *testing.T) {
		o, store := &office{routes: Routes{"POST /slow": Slow(time.Hour, nil)}}, durable{frontier.NewMemory()}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := o.run(ctx, t, store, post("/slow", "s"))
		equal(t, "the first run was ended", errors.Is(err, context.DeadlineExceeded), true)
		records, _ := o.run(t.Context(), t, store)
		equal(t, "records", records, []string{"POST /slow s 0 unconfirmed"})
		equal(t, "requests", o.got, []string{"GET /", "POST /slow s"})
	})
}
