package check

import (
	"bytes"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

var (
	// A whole part of a title, so that "Fixing a 404 Not Found error" is none.
	notFoundWords = regexp.MustCompile(`^(?:(?:oops|sorry|error|http|404)\W*)*(?:404(?: error)?|` +
		`(?:(?:the|this|that|requested) )*(?:page|file|article|content|document|product|nothing)? ?` +
		`(?:(?:was |is )?not|(?:can|could) ?(?:not|n?.t) be) found|nothing found|(?:this |that )?page does ?n.t exist|` +
		`(?:seite )?nicht gefunden|page (?:non trouvée|introuvable)|página (?:no|não) encontrada|pagina (?:non trovata|niet gevonden)|` +
		`страница не найдена|ページが見つかりません(?:でした)?|页面未找到|页面不存在)\W*(?:404\W*)?$`)
	titleBreak   = regexp.MustCompile(`\s[-–—]\s|[|:·•»]`)
	notFoundPath = regexp.MustCompile(`(?i)/(?:error[-_]?)?(?:404|(?:page[-_]?)?not[-_]?found)(?:\.\w+|/)?$`)
	aboutMissing = regexp.MustCompile(`(?i)\b404\b|not[-_]?found`)
	bareContent  = regexp.MustCompile(`<(?:article|main)[^>]*>\s*([^<]{1,80})</(?:article|main)>`)
	firstHeading = regexp.MustCompile(`^<h1[^>]*>\s*([^<]{1,80})</h1>`)
)

// smallPage is the most bytes of a page whose heading is read, besides its title.
const smallPage = 32 << 10

// saysNotFound reports whether an HTML page that was served as good is a site's "not found" page.
func saysNotFound(p *stage.Page) bool {
	words := p.Title
	if p.Bytes <= smallPage {
		if at := bytes.Index(p.UTF8(), []byte("<h1")); at >= 0 {
			if m := firstHeading.FindSubmatch(p.UTF8()[at:]); m != nil {
				words += "|" + html.UnescapeString(string(m[1]))
			}
		}
	}
	if urlx.Route(p.URL) != "" { // a router may have no more to show than a line
		if m := bareContent.FindSubmatch(p.UTF8()); m != nil {
			words += "|" + html.UnescapeString(string(m[1]))
		}
	}
	for _, part := range titleBreak.Split(strings.ToLower(words), -1) {
		if notFoundWords.MatchString(strings.TrimSpace(part)) {
			return true
		}
	}
	return false
}

// landsOnNotFound reports whether a link to t ends on a "not found" page that it does not ask for.
func (t *target) landsOnNotFound(at arrival) bool {
	sentThere := at.target != t && at.status/100 == 2 && notFoundPath.MatchString(urlx.Path(at.url))
	return (at.notFound || sentThere) && !aboutMissing.MatchString(t.url)
}
