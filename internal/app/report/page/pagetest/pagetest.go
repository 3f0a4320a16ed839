// Package pagetest drives a page in headless Chromium, for tests.
package pagetest

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage/render"
)

// Markup is text that, if it were taken for HTML, would make an element with
// the class "injected" or break the page's script.
const Markup = `</script><!--<img class=injected src=x onerror="alert(1)">&amp;'"`

// A Tab is a page in a browser of its own.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Open loads url in a browser that can reach only 127.0.0.1. The test fails if
// the page throws an exception or breaks its Content-Security-Policy.
func Open(t *testing.T, url string) *Tab {
	t.Helper()
	path, err := render.Find("")
	if err != nil {
		sitetest.Missing(t, "Chromium")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Source == "security") {
				t.Errorf("in the browser: %v", m)
			}
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-read
	})
	tab := &Tab{t, ctx}
	tab.Do(chromedp.Navigate(url))
	return tab
}

// Do runs the steps.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	if err := chromedp.Do(tab.ctx, steps...); err != nil {
		tab.t.Fatal(err)
	}
}

// Click clicks the first element that a selector finds.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Type types text over what a field holds.
func (tab *Tab) Type(selector, text string) {
	tab.t.Helper()
	tab.Do(chromedp.Focus(chromedp.CSS(selector)), chromedp.Evaluate[chromedp.Void](`document.activeElement.select()`), chromedp.KeyEvent("\b"+text))
}

// Expect waits for a JavaScript expression to have the value want. It may call
// texts(selector), for the text of each element that is found.
func Expect[T any](tab *Tab, expression string, want T) {
	tab.t.Helper()
	const texts = `const texts = (selector, root = document) => [...root.querySelectorAll(selector)].map((e) => e.textContent);`
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got, err := chromedp.Run(tab.ctx, chromedp.Evaluate[T]("{"+texts+expression+"}"))
		if err == nil && cmp.Equal(want, got) {
			return
		}
		if time.Now().After(deadline) {
			tab.t.Fatalf("%s: error %v, difference:\n%s", expression, err, cmp.Diff(want, got))
		}
	}
}
