package check

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

func TestSchemes(t *testing.T) {
	want := map[string]string{"file:///C:/notes": "broken local_file", "c:/notes": "broken local_file"}
	for _, url := range []string{"htps://a.test/", "htttp://a.test/", "ttps://a.test/", "htpt://a.test/", "malito:a@b.test", "www.a.test:80/"} {
		want[url] = "broken mistyped_scheme"
	}
	refs := []string{"ftp://a.test/", "sftp://a.test/", "tel:1", "mailto:a@b.test", "vscode://file/a", "com.example.app://open"}
	for url := range want {
		refs = append(refs, url)
	}
	expect(t, runFolder(t, map[string]string{"index.html": "<link rel=canonical href=file:///usr/share/doc/a.html>" + links(refs...)}, pipecrawl.Config{}, Options{}), want)
}

func TestMissingBasePath(t *testing.T) {
	const proj = "https://a.test/proj/"
	r := runFolder(t, map[string]string{
		"index.html": links("/logo.png", "/guide/", "/proj/guide/", "/", "/blog/", "https://a.test/about.html", "//b.test/logo.png"),
		"about.html": `<link rel=stylesheet href=s.css>`, "s.css": "a { background: url(../bg.png) }",
		"guide/index.html": "", "logo.png": "", "bg.png": "",
	}, pipecrawl.Config{Seeds: []string{proj}}, Options{Offline: true, FailOn: FailOnInternal})
	const fault = "broken missing_base_path"
	expect(t, r, map[string]string{"https://a.test/logo.png": fault, "https://a.test/guide/": fault, "https://a.test/bg.png": fault})
	same(t, 3, r.Failures())
	same(t, "it lacks the base path; the file is at /proj/bg.png", r.Problems[0].Detail)
}

func TestLinksThatNoBrowserLoads(t *testing.T) {
	r := runFolder(t, map[string]string{
		"index.html": `<meta property=og:image content=/1.png><meta name=twitter:image content=2.png><meta name=description content=a.png>
			<img data-src=3.png><picture><source data-srcset="4.png 1x, 5.png 2x"></picture><img data-src="a-{width}.png" data-original=true>
			<blockquote cite=6.html></blockquote><q cite="J. Doe"></q><a href=#nowhere>x</a>
			<svg><use href="s.svg#here"/><use href="s.svg#lost"/><use href="#injected"/><filter><feImage href="7.png"/></filter></svg>
			<img src="s.svg#only-dark">`,
		"s.svg": `<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"><title/><g id="here"/><image xlink:href="8.png"/></svg>`,
	}, pipecrawl.Config{}, Options{})
	want := map[string]string{base + "s.svg#lost": "broken missing_anchor", base + "#nowhere": "broken missing_anchor"}
	for name := range strings.FieldsSeq("1.png 2.png 3.png 4.png 5.png 6.html 7.png 8.png") {
		want[base+name] = "broken missing_file"
	}
	expect(t, r, want)
	same(t, 1, r.Pages)
}

func TestWhatGeneratorsAndHostsDo(t *testing.T) {
	r := runFolder(t, map[string]string{
		"index.html": links("old/#a", "old/#b", "/v1/new/#a", "/v1/lost", "/app/deep/route", "/app/lost.png", "/api", "NEW/",
			"/cdn-cgi/l/email-protection#107150"),
		"old/index.html": `<link rel=canonical href=/new/><meta http-equiv=refresh content="0; url=/new/">`,
		"new/index.html": `<p id=a>`,
		"404.html":       `<title>Page not found</title><base href=/><h1 id=lost>` + links("#lost"),
		"based.html":     `<base href=/><h1 id=own>` + links("#own"),
		"_redirects":     "/v1/* /:splat\n/app/* /index.html 200\n/api /.netlify/functions/api 200",
	}, pipecrawl.Config{}, Options{})
	expect(t, r, map[string]string{
		base + "old/#b": "broken missing_anchor", base + "#own": "broken missing_anchor",
		base + "v1/lost": "broken missing_file", base + "app/lost.png": "broken missing_file", base + "NEW/": "broken missing_file",
	})
	same(t, "the letter case is wrong for new", r.Problems[1].Detail)
}

func TestNotFoundPageWithAGoodStatus(t *testing.T) {
	routes := sitetest.Routes{
		"/to-page": sitetest.Redirect(302, "/errors/404"), "/errors/404": sitetest.HTML("<title>Kiln</title>"),
		"/status/404": sitetest.HTML("<title>404 Not Found - HTTP</title>"),
	}
	site := sitetest.Serve(t, routes)
	refs, want := []string{"/to-page", "/errors/404", "/status/404"}, map[string]string{site.URL + "/to-page": "unverified soft_not_found"}
	for i, c := range []struct {
		page string
		soft bool
	}{
		{"<title>404 Page not found</title>", true},
		{"<title>Kiln | Error 404</title>", true},
		{"<title>Oops! That page can’t be found. – Kiln</title>", true},
		{"<title>Kiln</title><h1 class=big>Seite nicht gefunden</h1>", true},
		{"<title>How to fix a 404 Not Found error</title>", false},
		{"<title>Lost and found</title><h1>Room 404</h1><p>Page not found", false},
		{"<title>kiln: command not found</title>", false},
	} {
		path := "/" + string(rune('a'+i))
		if routes[path], refs = sitetest.HTML(c.page), append(refs, path); c.soft {
			want[site.URL+path] = "unverified soft_not_found"
		}
	}
	routes["/"] = sitetest.Links(refs...)
	expect(t, run(t, pipecrawl.Config{Seeds: []string{site.URL}}, Options{}), want)
}

func TestAnchorsThatAnotherSiteMayHave(t *testing.T) {
	other := sitetest.Serve(t, sitetest.Routes{
		"/plain":     sitetest.HTML("<p id=a>"),
		"/app":       sitetest.HTML("<p id=a><SCRIPT src=app.js></SCRIPT>"),
		"/challenge": sitetest.HTML("<title>One moment</title><p>Checking your browser."),
		"/queue":     sitetest.Reply(202, "text/html", "<p id=wait>"),
	})
	o := other.URL
	r := runFolder(t, map[string]string{
		"index.html": links(o+"/plain#b", o+"/plain#L2", o+"/app#a", o+"/app#b", o+"/app#L2-L3", o+"/app#tab=b", o+"/challenge#b", o+"/queue#b"),
	}, pipecrawl.Config{AllowPrivate: true}, Options{})
	const sure, unsure = "broken missing_anchor", "unverified missing_anchor"
	expect(t, r, map[string]string{o + "/plain#b": sure, o + "/plain#L2": sure, o + "/app#b": unsure, o + "/challenge": "unverified unavailable", o + "/queue#b": unsure})
}

func TestMissingIntermediateCertificate(t *testing.T) {
	for issuer, want := range map[string]bool{"": true, "http://ca.test/next.der": false} {
		same(t, want, badCertificate(&tls.CertificateVerificationError{
			Err: x509.UnknownAuthorityError{}, UnverifiedCertificates: []*x509.Certificate{{IssuingCertificateURL: strings.Fields(issuer)}},
		}))
	}
}

func TestManyDeadLinksAreNoOutage(t *testing.T) {
	for want, dead := range map[string]http.HandlerFunc{
		"broken not_found":          sitetest.Status(404),
		"unverified soft_not_found": sitetest.HTML("<title>Page not found</title>It is gone."),
	} {
		routes := sitetest.Routes{"/robots.txt": sitetest.Status(404), "*": dead}
		site, problems := sitetest.Serve(t, routes), map[string]string{}
		for i := range 50 {
			problems[fmt.Sprint(site.URL, "/", i)] = want
		}
		routes["/"] = sitetest.Links(slices.Collect(maps.Keys(problems))...)
		r := run(t, pipecrawl.Config{Seeds: []string{site.URL}}, Options{})
		expect(t, r, problems)
		same(t, nil, r.Gaps)
	}
}

func TestAnotherSiteThatShutsUsOutLeavesTheCheckComplete(t *testing.T) {
	other := sitetest.Serve(t, sitetest.Routes{"/robots.txt": sitetest.Status(404), "*": sitetest.HTML("<title>Just a moment...</title><p id=wait>")})
	r := runFolder(t, map[string]string{"index.html": links(other.URL + "/a#x")}, pipecrawl.Config{AllowPrivate: true}, Options{})
	expect(t, r, map[string]string{other.URL + "/a": "unverified unavailable"})
	same(t, nil, r.Gaps)
}

func TestAcceptCoversASiteThatIsDown(t *testing.T) {
	other := sitetest.Serve(t, sitetest.Routes{"/robots.txt": sitetest.Status(404), "*": sitetest.Status(503)})
	files, want := map[string]string{}, map[string]string{}
	for i := range 20 {
		url := fmt.Sprint(other.URL, "/", i)
		files["index.html"], want[url] = files["index.html"]+links(url), "unverified unavailable"
	}
	cfg := pipecrawl.Config{AllowPrivate: true, Retries: new(2)}
	expect(t, runFolder(t, files, cfg, Options{}), want)
	expect(t, runFolder(t, files, cfg, Options{Accept: Statuses{{500, 599}}}), map[string]string{})
}
