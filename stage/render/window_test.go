package render

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

// hoarder links to what it finds in each kind of storage, and then fills them all.
const hoarder = `(async () => {
	const files = await navigator.storage.getDirectory(), found = {
		cookies: document.cookie.length, local: localStorage.length, session: sessionStorage.length, name: name.length,
		history: history.length > 2, databases: (await indexedDB.databases()).length, caches: (await caches.keys()).length,
		files: !(await files.keys().next()).done, workers: (await navigator.serviceWorker.getRegistrations()).length,
		buckets: (await navigator.storageBuckets.keys()).length, locks: (await navigator.locks.query()).held.length,
	};
	document.cookie = localStorage.a = sessionStorage.a = name = 'a=b';
	history.pushState(0, '', '#a');
	navigator.locks.request('a', () => new Promise(() => {}));
	await new Promise(done => indexedDB.open('a').onsuccess = done);
	await Promise.all([caches.open('a'), files.getFileHandle('a', {create: true}), navigator.storageBuckets.open('a')]);
	await navigator.serviceWorker.register('/worker.js');
	await navigator.serviceWorker.ready;
	onpagehide = () => { localStorage.late = 1; fetch('/late', {method: 'POST', keepalive: true}) };
	add('/found:' + Object.keys(found).filter(kind => found[kind]));
})()`

func TestAPageOwesNothingToAnEarlierOne(t *testing.T) {
	s := start(t, Options{WaitFor: "a"})

	t.Run("in the same window", func(t *testing.T) {
		var late atomic.Int64
		site := sitetest.Serve(t, sitetest.Routes{
			"*": running(hoarder), "/worker.js": script(`onfetch = e => e.respondWith(new Response('from the worker'))`),
			"/late": func(http.ResponseWriter, *http.Request) { late.Add(1) },
		})
		for _, p := range crawl(t, s, seeds(site, "/1", "/2", "/3")) {
			wantLinks(t, p, "/found:")
		}
		same(t, "pages in the window", s.idle[0].window.pages, 3)
		same(t, "requests of pages that were left", late.Load(), 0)
	})

	t.Run("through a frame of another origin", func(t *testing.T) {
		other := sitetest.Serve(t, sitetest.Routes{"*": running(`const n = localStorage.length; localStorage.a = 1; parent.postMessage(n, '*')`)})
		site := sitetest.Serve(t, sitetest.Routes{"*": sitetest.HTML(addLink + `<script>onmessage = e => add('/' + e.data)</script><iframe src="` + other.URL + `"></iframe>`)})
		for _, p := range crawl(t, s, seeds(site, "/1", "/2")) {
			wantLinks(t, p, "/", "/0")
		}
	})

	t.Run("of another origin", func(t *testing.T) {
		for range 2 {
			_, site := one(t, s, sitetest.Routes{"/": running(`add('/')`)})
			same(t, "origin of the window", s.idle[0].window.origin, site.URL)
			same(t, "pages in it", s.idle[0].window.pages, 1)
		}
	})

	t.Run("that would hang as it is left", func(t *testing.T) {
		site := sitetest.Serve(t, sitetest.Routes{"*": running(`add('/a'); onpagehide = onbeforeunload = () => { for (;;); }`)})
		for _, p := range crawl(t, s, seeds(site, "/1", "/2", "/3", "/4", "/5")) {
			wantLinks(t, p, "/a")
		}
	})
}
