package render

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	resources "github.com/chromedp/cdproto/network"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

const (
	maxRequests = 1000 // that one page may make
	maxKept     = 8    // times MaxBody, of the responses that a page holds for an archive
	retryWait   = 250 * time.Millisecond
)

// onRequest decides on a request that the browser has paused.
func (t *tab) onRequest(event any) {
	e, ok := event.(*fetch.EventRequestPaused)
	if !ok {
		return
	}
	t.handle(func() {
		isDocument := e.ResourceType == resources.ResourceTypeDocument
		top := isDocument && e.FrameID == t.frame()
		t.foreignFrame = t.foreignFrame || isDocument && !top && urlx.Origin(e.Request.URL) != urlx.Origin(t.client.page.URL)
		switch {
		case top && !t.served:
			t.served, t.answered = true, time.Now()
			t.tasks.Go(func() { t.answer(e, t.client.document) })
		case top || !t.served || t.taken || !needed(e) && (!t.Images || !isImage(e)):
			t.tasks.Go(func() { t.answer(e, nil) })
		case t.asked == maxRequests:
			t.note(t.client.page.URL, fmt.Sprintf("the page is over the limit of %d requests", maxRequests))
			t.tasks.Go(func() { t.answer(e, nil) })
		default:
			t.asked++
			t.pending[e.RequestID] = e.Request.URL
			t.tasks.Go(func() { t.forward(e) })
		}
	})
}

// needed reports whether a request can bear on the DOM. Images, media, fonts,
// prefetches, beacons and reports do not, and an event stream has no end.
func needed(e *fetch.EventRequestPaused) bool {
	accept, _ := e.Request.Headers["Accept"].(string)
	if !urlx.IsHTTP(e.Request.URL) || e.Request.Headers["Sec-Purpose"] != nil || accept == "text/event-stream" {
		return false
	}
	switch e.ResourceType {
	case resources.ResourceTypeDocument, resources.ResourceTypeScript, resources.ResourceTypeStylesheet,
		resources.ResourceTypeXHR, resources.ResourceTypeFetch, resources.ResourceTypePreflight:
		return true
	case resources.ResourceTypeOther: // a worker's script, or an icon
		return !strings.HasPrefix(accept, "image/")
	}
	return false
}

// isImage reports whether a request is for an image or a font.
func isImage(e *fetch.EventRequestPaused) bool {
	return urlx.IsHTTP(e.Request.URL) && (e.ResourceType == resources.ResourceTypeImage || e.ResourceType == resources.ResourceTypeFont)
}

func (t *tab) forward(e *fetch.EventRequestPaused) {
	shared := e.ResourceType == resources.ResourceTypeScript || e.ResourceType == resources.ResourceTypeStylesheet || isImage(e)
	resp, err := t.client.do(request(e.Request).WithContext(t.requests), shared)
	if e.Request.Method == http.MethodGet && mayPass(resp, err) {
		select {
		case <-time.After(retryWait):
			resp, err = t.client.do(request(e.Request).WithContext(t.requests), shared)
		case <-t.requests.Done():
		}
	}
	t.handle(func() {
		needed := e.ResourceType != resources.ResourceTypeStylesheet && e.ResourceType != resources.ResourceTypeDocument && !isImage(e)
		t.keep(resp)
		switch {
		case err != nil && t.requests.Err() != nil:
			t.noteLate(e.Request.URL)
		case needed && mayPass(resp, err):
			t.passing = t.note(e.Request.URL, whyFailed(resp, err))
			if urlx.Site(e.Request.URL) == urlx.Site(t.client.page.URL) {
				t.ownPassing = t.passing
			}
		case err != nil:
			t.note(e.Request.URL, err.Error())
		}
	})
	t.answer(e, resp)
	t.handle(func() {
		delete(t.pending, e.RequestID)
		t.answered = time.Now()
	})
}

// keep notes a response's exchange for the archive, if the page has room for it.
func (t *tab) keep(r *response) {
	if r == nil || r.exchange == nil {
		return
	}
	if t.kept += int64(len(r.exchange.Wire)); t.kept > maxKept*t.MaxBody {
		t.note(r.exchange.URL, fmt.Sprintf("it is not archived, as the page has loaded over %d bytes", maxKept*t.MaxBody))
		return
	}
	t.exchanges = append(t.exchanges, r.exchange)
}

// mayPass reports whether a request has failed for a cause that may pass.
func mayPass(resp *response, err error) bool {
	if err == nil {
		return resp.status/100 == 5 && resp.status != http.StatusNotImplemented || resp.status == http.StatusTooManyRequests || resp.status == http.StatusRequestTimeout
	}
	failure, ok := errors.AsType[*stage.Error](err)
	return ok && failure.Temporary || errors.Is(err, io.ErrUnexpectedEOF)
}

func whyFailed(resp *response, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("status %d", resp.status)
}

// note keeps a failure, and returns its words. Of several, the same one is kept whatever their order.
func (t *tab) note(url, why string) string {
	url, _, _ = urlx.CutUserinfo(url)
	failure := fmt.Sprintf("%.500s: %s", url, why)
	if t.failure == "" || failure < t.failure {
		t.failure = failure
	}
	return failure
}

func (t *tab) noteLate(url string) { t.passing = t.note(url, fmt.Sprintf("no answer in %v", t.limit)) }

func (t *tab) notePending() {
	for _, url := range t.pending {
		t.noteLate(url)
	}
}

// request returns the request to make for the browser. Who is asking, and in
// which encodings and languages, is left to the crawl's own headers.
func request(r *resources.Request) *http.Request {
	header := http.Header{}
	for name, value := range r.Headers {
		if text, ok := value.(string); ok && !strings.HasPrefix(strings.ToLower(name), "sec-ch-") {
			header.Set(name, text)
		}
	}
	for _, name := range []string{"User-Agent", "Accept-Encoding", "Accept-Language"} {
		header.Del(name)
	}
	var body bytes.Buffer
	for _, part := range r.PostDataEntries {
		body.Write(part.Bytes)
	}
	scheme, rest, _ := strings.Cut(r.URL, ":") // url.Parse refuses some URLs that browsers send
	return &http.Request{Method: r.Method, URL: &url.URL{Scheme: scheme, Opaque: rest}, Header: header, Body: io.NopCloser(&body)}
}

// answer gives the browser a response or, if there is none, aborts the request.
// An aborted navigation leaves the page as it is.
func (t *tab) answer(e *fetch.EventRequestPaused, r *response) {
	if r != nil {
		params := fetch.FulfillRequestParams{RequestID: e.RequestID, ResponseCode: int64(r.status), ResponsePhrase: "-", Body: r.body}
		for name, values := range r.header {
			for _, value := range values {
				params.BinaryResponseHeaders = fmt.Appendf(params.BinaryResponseHeaders, "%s:%s\x00", name, value)
			}
		}
		if _, err := cdp.Call(t.ctx, t.browser, fetch.FulfillRequest, params); err == nil {
			return
		}
	}
	// This fails if the page has withdrawn the request.
	_, _ = cdp.Call(t.ctx, t.browser, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: resources.ErrorReasonAborted})
}
