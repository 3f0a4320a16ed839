package render

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/chromedp"
)

// A browser is a Chromium process. It is driven through a pipe, so it opens no
// port, and it ends by itself if this process is killed.
type browser struct {
	ctx     context.Context // chromedp's; done when the process has gone
	close   func()          // kills it, and returns when its profile is removed
	profile string
	window  *window // or nil
}

// unwanted are features that use the network, that change a page's URL, that keep a page
// that was left or set up a frame or a process for the next, and that start further
// processes for each window, to draw a toolbar that nobody sees.
const unwanted = "Translate,MediaRouter,WebRtcHideLocalIpsWithMdns," +
	"HttpsUpgrades,HttpsFirstBalancedModeAutoEnable," +
	"BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument," +
	"SpareRendererForSitePerProcess,PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup"

// flags leave the browser no way out but the requests that are intercepted.
// chromedp adds --no-sandbox for root, who cannot have the sandbox.
func flags(images bool) []chromedp.ExecAllocatorOption {
	return append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		// Every connection, to loopback too, needs a proxy that cannot be found,
		// and no host or address resolves.
		chromedp.ProxyServer("http://none.invalid"),
		chromedp.Flag("proxy-bypass-list", "<-loopback>"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		// UDP takes no proxy. The full browser reads one of these, the headless shell the other.
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-features", unwanted),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-component-extensions-with-background-pages", true),
		// Defences that chromedp's defaults turn off.
		chromedp.Flag("disable-popup-blocking", false),
		chromedp.Flag("disable-ipc-flooding-protection", false),
		chromedp.Flag("block-new-web-contents", true), // the headless shell has no pop-up blocker

		chromedp.Flag("blink-settings", fmt.Sprintf("imagesEnabled=%t,lazyLoadEnabled=false", images)),
		chromedp.Flag("disable-gpu", true),
		chromedp.WindowSize(1280, 1024),
	)
}

// launch starts a browser. ctx bounds the start, and not the browser's life.
func launch(ctx context.Context, o Options) (*browser, error) {
	b := new(browser)
	life, kill := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, kill)()
	allocator, wait := chromedp.NewExecAllocator(life, append(flags(o.Images), chromedp.ExecPath(o.Browser), chromedp.ModifyCmdFunc(b.prepare))...)
	b.ctx, _ = chromedp.NewContext(allocator, chromedp.WithLogf(func(string, ...any) {})) // it ends with the allocator
	b.close = func() { kill(); wait() }

	// Asked of the browser and not of a tab, this catches frames and workers too.
	_, err := chromedp.CallBrowser(b.ctx, fetch.Enable, fetch.EnableParams{})
	if err != nil {
		b.close()
		return nil, fmt.Errorf("cannot start the browser %s: %.600s", o.Browser, strings.Join(strings.Fields(err.Error()), " "))
	}
	return b, nil
}

func (b *browser) prepare(cmd *exec.Cmd) {
	for _, arg := range cmd.Args {
		if dir, ok := strings.CutPrefix(arg, "--user-data-dir="); ok {
			b.profile = dir
		}
	}
	// Temporary files and crash dumps go in the profile, to be removed with it.
	// TMPDIR is relative, since Chromium puts a socket there, whose path must be short.
	cmd.Dir, cmd.Env = b.profile, []string{"TMPDIR=.", "BREAKPAD_DUMP_LOCATION=" + b.profile}
	detach(cmd)
}

// checkSelector asks the browser, whose idea of a selector is the one that counts.
func (b *browser) checkSelector(ctx context.Context, selector string) error {
	defer context.AfterFunc(ctx, b.close)()
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](call("selector => !document.querySelector(selector)", selector)))
	if _, ok := errors.AsType[*chromedp.ExceptionError](err); ok {
		return fmt.Errorf("%q is %w", selector, ErrSelector)
	}
	return err
}
