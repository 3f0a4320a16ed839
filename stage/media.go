package stage

import "strings"

// Media says which media types a crawl downloads, and who finds their links. A
// key is a type such as "text/markdown", or "*/*" for all others. Its value adds
// the links of a page with a 2xx status, as written, following the options of
// the parse stage; or it is nil, and the body is only downloaded.
//
// HTML and XHTML are always downloaded, and so are sitemaps, which are known by
// their content. A step adds to the table, or overrides it, with its Media.
type Media map[string]func(options Parse, p *Page) error

var htmlMedia = Media{"text/html": Parse.html, "application/xhtml+xml": Parse.html}

// media looks the page up in its table.
func (p *Page) media() (findLinks func(Parse, *Page) error, download bool) {
	if p.sitemap {
		return Parse.sitemap, true
	}
	if findLinks, download = p.Media[p.ContentType]; !download {
		if findLinks, download = htmlMedia[p.ContentType]; !download {
			findLinks, download = p.Media["*/*"]
		}
	}
	return findLinks, download
}

// isStart reports whether the page is a seed, or stands in for one.
func (p *Page) isStart() bool { return p.Depth == 0 && p.Nesting == 0 }

// isNamedSitemap reports whether robots.txt names the page as a sitemap.
func (p *Page) isNamedSitemap() bool {
	return p.Depth == 0 && len(p.Chain.Via) == 0 && strings.HasSuffix(p.Referrer, "/robots.txt")
}
