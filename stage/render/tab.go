package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	resources "github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	// patience is how long the browser has to open or close a tab.
	patience = 30 * time.Second

	// turns is how many of its host's delays a page may wait for its requests.
	turns = 50

	maxNavigations = 100
)

var errCrashed = errors.New("the browser crashed on this page")

// A result is what came of a page that was rendered.
type result struct {
	dom         string
	matched     bool // WaitFor did, or there is none
	navigations []stage.Link
	exchanges   []*stage.Exchange
	failure     string // why a request of the page got no answer
	passing     string // the same, for a script or data, where the cause may pass
	ownPassing  string // the same, on the page's own site
	blank       bool   // it shows nothing, or only that it is loading
}

// A tab is one page's stay in a [window].
type tab struct {
	Options
	limit   time.Duration // Wait, and the time for its requests' turns
	client  *client
	process *browser
	browser *chromedp.Browser
	target  *chromedp.Target

	ctx  context.Context
	fail context.CancelCauseFunc

	// requests is done when the page's requests are given up.
	requests     context.Context
	stopRequests context.CancelFunc

	tasks sync.WaitGroup // started by events

	mu sync.Mutex
	result
	served   bool                       // the page has been given to the browser
	taken    bool                       // its DOM has been read
	asked    int                        // requests so far
	kept     int64                      // bytes in its exchanges
	pending  map[fetch.RequestID]string // the URLs of those without an answer
	answered time.Time                  // when the last request ended, or else the page was given

	foreignFrame bool // it has asked for a frame of another origin
}

// visit renders the page of c. After an error the browser is of no further use.
func visit(ctx context.Context, b *browser, o Options, c *client) (*result, error) {
	t := &tab{Options: o, limit: o.Wait + turns*c.page.Delay, client: c, process: b, browser: chromedp.FromContext(b.ctx).Browser, pending: map[fetch.RequestID]string{}}
	t.ctx, t.fail = context.WithCancelCause(b.ctx)
	t.requests, t.stopRequests = context.WithCancel(t.ctx)
	defer context.AfterFunc(ctx, func() { t.fail(ctx.Err()) })()
	defer t.end()

	stuck := errors.New("the browser has stopped answering")
	hung := fmt.Errorf("the page has not answered in %v: a script may be in an endless loop", t.limit+grace)
	err := t.within(patience, stuck, t.open)
	if err == nil {
		err = t.within(t.limit+grace, hung, t.load)
	}
	if err == nil {
		err = t.within(patience, stuck, t.close)
	}
	if err == nil {
		return &t.result, nil
	}
	select {
	case <-t.browser.LostConnection:
		return nil, errCrashed
	default:
		return nil, cmp.Or(context.Cause(t.ctx), err)
	}
}

// within fails the tab with late if do takes longer than limit.
func (t *tab) within(limit time.Duration, late error, do func() error) error {
	defer time.AfterFunc(limit, func() { t.fail(late) }).Stop()
	return do()
}

// open gives the tab a window of its page's origin.
func (t *tab) open() (err error) {
	b, s := t.process, setup{urlx.Origin(t.client.page.URL), t.client.userAgent, call(observe, t.WaitFor, t.MaxBody)}
	if b.window != nil && b.window.setup != s {
		err = b.closeWindow(t.ctx)
	}
	if b.window == nil && err == nil {
		b.window, err = b.openWindow(t.ctx, s)
	}
	if err != nil {
		return err
	}
	b.window.pages++
	t.target = b.window.target
	t.setCookies()
	listening, stop := context.WithCancel(b.window.ctx)
	context.AfterFunc(t.ctx, stop)
	return errors.Join(chromedp.Listen(listening, t.onEvent), chromedp.ListenBrowser(listening, t.onRequest))
}

// setCookies fills document.cookie. The requests of the page get their cookies from the crawl.
func (t *tab) setCookies() {
	for _, c := range t.client.page.ScriptCookies() {
		if c.Quoted {
			c.Value = `"` + c.Value + `"`
		}
		origin := urlx.Origin(t.client.page.URL)
		cookie := &resources.CookieParam{Name: c.Name, Value: c.Value, URL: origin + "/", Secure: strings.HasPrefix(origin, "https:")}
		// The browser refuses what it would not take from a server either.
		_, _ = cdp.Call(t.ctx, t.browser, storage.SetCookies, storage.SetCookiesParams{Cookies: []*resources.CookieParam{cookie}, BrowserContextID: t.process.window.context})
	}
}

// close ends the page. Its window is kept for the next, unless another origin's frame may
// have stored something there, or an archive needs that page to load all its files itself.
func (t *tab) close() error {
	keep := t.process.window.pages < maxPages
	t.handle(func() { t.taken, keep = true, keep && !t.foreignFrame && t.client.page.Wire == nil })
	ctx, cancel := context.WithTimeout(t.ctx, grace)
	defer cancel()
	if keep && t.process.window.empty(ctx) == nil {
		return nil
	}
	return t.process.closeWindow(t.ctx)
}

// end returns when nothing works for the tab, or will change its result.
func (t *tab) end() {
	t.mu.Lock()
	t.fail(nil)
	t.mu.Unlock()
	t.tasks.Wait()
}

// handle runs f with the lock held, unless the tab has ended. f must not block,
// for events and the answers to commands come through one goroutine.
func (t *tab) handle(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() == nil {
		f()
	}
}

func (t *tab) onEvent(event any) {
	t.handle(func() {
		switch e := event.(type) {
		case *inspector.EventTargetCrashed:
			t.fail(errCrashed)
		case *page.EventJavascriptDialogOpening:
			t.tasks.Go(func() {
				_, _ = cdp.Call(t.ctx, t.target, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{}) // it may have gone with its frame
			})
		case *page.EventWindowOpen:
			t.link(e.URL)
		case *page.EventFrameRequestedNavigation:
			// Not a refresh, which the parse stage finds.
			if e.FrameID == t.frame() && (e.Reason == page.ClientNavigationReasonScriptInitiated ||
				e.Reason == page.ClientNavigationReasonAnchorClick || e.Reason == page.ClientNavigationReasonFormSubmissionGet) {
				t.link(e.URL)
			}
		}
	})
}

func (t *tab) frame() cdp.FrameID { return cdp.FrameID(t.target.TargetID) }

func (t *tab) link(url string) {
	link := stage.Link{URL: url, Tag: TagNavigation, Count: 1}
	if urlx.IsHTTP(url) && len(t.navigations) < maxNavigations && !slices.Contains(t.navigations, link) {
		t.navigations = append(t.navigations, link)
	}
}
