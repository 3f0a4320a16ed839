package render

import (
	"context"
	"errors"

	browsers "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// maxPages is how many pages a window shows, which bounds what its process may leak.
const maxPages = 100

// A window is a browser context with one tab. Starting its process takes longer than
// most pages do, so it shows page after page, and is emptied between them. They are
// all of one origin, so that nothing of a page could act in the name of another site's.
type window struct {
	setup
	pages int

	ctx     context.Context // chromedp's
	cancel  context.CancelFunc
	browser *chromedp.Browser
	context cdp.BrowserContextID
	target  *chromedp.Target
}

// A setup is what the pages of a window have in common.
type setup struct {
	origin, userAgent string
	observer          string // the script that each starts with
}

// openWindow returns a new window. ctx bounds the opening, and not its life.
func (b *browser) openWindow(ctx context.Context, s setup) (*window, error) {
	w := &window{setup: s, browser: chromedp.FromContext(b.ctx).Browser}
	created, err := cdp.Call(ctx, w.browser, target.CreateBrowserContext, target.CreateBrowserContextParams{})
	if err != nil {
		return nil, err
	}
	w.context = created.BrowserContextID
	if _, err := cdp.Call(ctx, w.browser, browsers.SetDownloadBehavior, browsers.SetDownloadBehaviorParams{
		Behavior: browsers.SetDownloadBehaviorBehaviorDeny, BrowserContextID: w.context,
	}); err != nil {
		return nil, err
	}
	life, cancel := context.WithCancel(b.ctx)
	defer context.AfterFunc(ctx, cancel)()
	w.cancel = cancel
	w.ctx, _ = chromedp.NewContext(life, chromedp.WithExistingBrowserContext(w.context), chromedp.WithRuntimeDisabled()) // it ends with life
	if _, err := chromedp.Call(w.ctx, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: s.userAgent}); err != nil {
		return nil, err
	}
	w.target = chromedp.FromContext(w.ctx).Target
	// chromedp turns these on, and they would report every change of the page.
	for _, domain := range []string{"CSS", "DOM", "Log", "Network"} {
		if err := w.target.Call(ctx, domain+".disable", nil, nil); err != nil {
			return nil, err
		}
	}
	_, err = cdp.Call(ctx, w.target, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: s.observer, WorldName: worldName})
	return w, err
}

// empty ends the page with its frames and workers, and removes what its origin has
// stored. What the tab itself keeps is for observe.js to remove.
func (w *window) empty(ctx context.Context) error {
	if err := w.leave(ctx); err != nil {
		return err
	}
	_, stored := cdp.Call(ctx, w.target, storage.ClearDataForOrigin, storage.ClearDataForOriginParams{Origin: w.origin, StorageTypes: "all"})
	_, cookies := cdp.Call(ctx, w.browser, storage.ClearCookies, storage.ClearCookiesParams{BrowserContextID: w.context})
	return errors.Join(stored, cookies, w.target.Call(ctx, "Page.resetNavigationHistory", nil, nil))
}

// leave returns when the tab is blank. Scripts are off until then, so the page can do nothing as it goes.
func (w *window) leave(ctx context.Context) error {
	const blank = "about:blank"
	if _, err := cdp.Call(ctx, w.target, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		return err
	}
	_, err := cdp.Call(ctx, w.target, page.Navigate, page.NavigateParams{URL: blank})
	for shown := ""; err == nil && shown != blank; { // Navigate may return while the page is still there
		shown, err = chromedp.Evaluate[string]("location.href")(ctx, w.target)
	}
	if err == nil {
		_, err = cdp.Call(ctx, w.target, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{})
	}
	return err
}

// closeWindow ends the browser's window with all that is in it, so that every
// request from now on is the next page's.
func (b *browser) closeWindow(ctx context.Context) error {
	w := b.window
	b.window = nil
	defer w.cancel()
	_, err := cdp.Call(ctx, w.browser, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: w.context})
	return err
}
