package render

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/pipecrawl/pipecrawl/stage"
)

const (
	quiet = 500 * time.Millisecond // of requests and the DOM, after which a page is ready
	poll  = 50 * time.Millisecond
	// grace is how long a page has to answer after its wait, before it counts as hung.
	grace = 5 * time.Second
)

const worldName = "pipecrawl"

var errLeft = errors.New("a script has left the page, as by going back")

//go:embed observe.js
var observe string

// A view is what observe.js sees of the page.
type view struct {
	Left    bool    `json:"left"`
	Parsed  bool    `json:"parsed"`
	Matched bool    `json:"matched"`
	StillMS float64 `json:"stillMS"`
}

// load opens the page, waits until it is ready or its time is up, and takes its DOM.
func (t *tab) load() error {
	deadline := time.Now().Add(t.limit)
	// A script that never comes would hold back the markup after it. A page that
	// is parsed has been taken by then, before it can show errors for its content.
	defer time.AfterFunc(t.limit+quiet, t.stopRequests).Stop()

	opened, err := cdp.Call(t.ctx, t.target, page.Navigate, page.NavigateParams{URL: t.client.page.URL})
	if err != nil {
		return err
	} else if opened.ErrorText != "" {
		return errors.New("the browser refuses the page: " + opened.ErrorText)
	}
	world, err := cdp.Call(t.ctx, t.target, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: t.frame(), WorldName: worldName})
	if err != nil {
		return err
	}
	id := world.ExecutionContextID
	// It has not run yet if the page's policy turns scripts off.
	if _, err := evaluate[*struct{}](t, id, t.process.window.observer); err != nil {
		return err
	}
	for {
		v, err := evaluate[view](t, id, "look()")
		if err != nil {
			return err
		}
		if v.Left {
			return errLeft
		}
		late := time.Since(deadline)
		if late > 0 {
			t.handle(t.notePending)
		}
		wait := t.untilReady(v)
		if v.Parsed && (late > 0 || wait <= 0) || late > grace/2 {
			t.matched = v.Matched
			break
		}
		if wait = min(wait, -late); wait <= 0 {
			wait = poll
		}
		time.Sleep(wait)
	}
	if t.blank, err = evaluate[bool](t, id, `!document.links.length && /^(loading.{0,20})?$/is.test((document.body?.innerText ?? "").trim())`); err != nil {
		return err
	}
	if t.dom, err = evaluate[string](t, id, "serialize()"); int64(len(t.dom)) > t.MaxBody {
		return &stage.Error{Kind: stage.KindTooLarge, Message: fmt.Sprintf("the rendered page is over the limit of %d bytes", t.MaxBody)}
	}
	return err
}

// untilReady returns how long it takes at least until the page is ready, or has spent
// its Wait and has no request to wait for.
func (t *tab) untilReady(v view) time.Duration {
	var idle time.Duration
	t.handle(func() {
		if len(t.pending) == 0 {
			idle = time.Since(t.answered)
		}
	})
	switch {
	case t.WaitFor == "":
		return min(quiet-min(idle, time.Duration(v.StillMS*float64(time.Millisecond))), t.Wait-idle)
	case v.Matched:
		return 0
	}
	return min(poll, t.Wait-idle)
}

func evaluate[T any](t *tab, world runtime.ExecutionContextID, expression string) (T, error) {
	value, err := chromedp.Evaluate[T](expression, func(p *runtime.EvaluateParams) { p.ContextID = world })(t.ctx, t.target)
	if _, ok := errors.AsType[*cdproto.Error](err); ok {
		err = errLeft // its world is no more
	}
	return value, err
}

// call returns an expression that calls a JavaScript function with strings and numbers.
func call(function string, args ...any) string {
	list, _ := json.Marshal(args) // these cannot fail
	return fmt.Sprintf("(%s)(...%s)", function, list)
}
