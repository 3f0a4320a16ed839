package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"
)

// serve answers for every name under localhost. A name that begins with "slow"
// answers after 50 ms, and one that begins with "stalled" never. rulesN has N
// rules in its robots.txt. It prints its addresses, of which there are many since
// a crawl makes only so many requests at once to each.
func serve() error {
	mux := http.NewServeMux()
	page := func(pattern string, build func(r *http.Request) []byte) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(build(r)) })
	}
	page("/robots.txt", robots)
	page("/tree/{n}/{page}", tree)
	page("/fan/{n}/{page...}", fan)
	page("/page/{kind}/{n}", awkward)
	paced := &pacedSite{workers: make(chan struct{}, weakWorkers)}
	mux.Handle("/paced/{kind}/{n}/{page}", paced)
	mux.HandleFunc("/paced/totals", paced.report)
	mux.HandleFunc("/bomb", bomb())
	mux.HandleFunc("/endless", endless)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.Host, "slow"):
			time.Sleep(latency)
		case strings.HasPrefix(r.Host, "stalled"):
			<-r.Context().Done()
		}
		w.Header().Set("Content-Type", "text/html")
		mux.ServeHTTP(w, r)
	})

	addresses, ended := make([]string, 128), make(chan error)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		addresses[i] = listener.Addr().String()
		time.AfterFunc(3*time.Hour, func() { _ = listener.Close() })
		go func() { ended <- http.Serve(listener, handler) }()
	}
	fmt.Println(strings.Join(addresses, " "))
	return <-ended
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.PathValue(name))
	return n
}

func robots(r *http.Request) []byte {
	var rules int
	_, _ = fmt.Sscanf(r.Host, "rules%d", &rules)
	text := []byte("User-agent: *\nDisallow: /private/\n")
	for i := range rules {
		text = fmt.Appendf(text, []string{"Disallow: /p/%06d.html\n", "Disallow: /*/%06d/*.p$\n"}[i%2], i)
	}
	return text
}

// tree is a page of a site of n, with links to ten more.
func tree(r *http.Request) []byte {
	page := number(r, "page")
	text := fmt.Appendf(nil, `<title>Page %d</title><a href="0">Home</a>`, page)
	for child := 10*page + 1; child <= 10*page+10 && child < number(r, "n"); child++ {
		text = fmt.Appendf(text, `<a href="%d">More</a>`, child)
	}
	return text
}

// fan has 1,000 links that no other page has, of about 70 bytes, over n hosts.
func fan(r *http.Request) (text []byte) {
	hosts, port := uint64(number(r, "n")), r.Host[strings.LastIndex(r.Host, ":"):]
	for i := range uint64(1000) {
		id := xxh3.HashStringSeed(r.URL.Path, i)
		text = fmt.Appendf(text, `<a href="http://h%d.localhost%s/fan/%d/articles/%016x.html"></a>`, id%hosts, port, hosts, id)
	}
	return text
}

func awkward(r *http.Request) (text []byte) {
	n, link, end := number(r, "n"), `<a href="/p/%06d.html">link</a>`, ""
	switch r.PathValue("kind") {
	case "entities":
		return []byte(`<a href="?` + strings.Repeat("&amp;", n/2) + `">` + `</a><title>` + strings.Repeat("&amp;", n/2))
	case "sitemap":
		text, link, end = []byte(`<urlset>`), "<url><loc>http://"+r.Host+"/p/%06d.html</loc></url>", `</urlset>`
	case "unicode":
		text, link = []byte(`<meta charset=utf-8>`), `<a href="/статья/%d?問=é">link</a>`
	case "legacy":
		text, link = []byte(`<meta charset=shift_jis>`), "<a href=\"/\x93\xfa\x96\x7b/%d?\x8c\xea\">\x93\xfa\x96\x7b</a>"
	}
	for i := range n {
		text = fmt.Appendf(text, link, i)
	}
	return append(text, end...)
}

// bomb is 4 GiB of spaces in 4 MiB of gzip members.
func bomb() http.HandlerFunc {
	member := sync.OnceValue(func() []byte {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(bytes.Repeat([]byte(" "), 64<<20))
		_ = w.Close()
		return packed.Bytes()
	})
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(bytes.Repeat(member(), 64))
	}
}

func endless(w http.ResponseWriter, _ *http.Request) {
	piece := bytes.Repeat([]byte("<p>On and on.</p>"), 4000)
	for range 16_000 { // a gigabyte
		if _, err := w.Write(piece); err != nil {
			return
		}
	}
}
