package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/content"
	"github.com/pipecrawl/pipecrawl/internal/format/htmltree"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func step(name string, s stage.Stage, madeWith ...string) stage.Step {
	return stage.Step{Name: name, Stage: s, Workers: runtime.GOMAXPROCS(0), MadeWith: madeWith}
}

// hasHTML reports whether a page has content to extract: it came with a 2xx
// status and a body of HTML.
func hasHTML(p *stage.Page) bool { return p.Status/100 == 2 && p.IsHTML() && len(p.PeekUTF8()) > 0 }

// withTree lends use a tree of the page to change. It must copy any string that it keeps.
func withTree(ctx context.Context, p *stage.Page, forSelectors bool, use func(doc *html.Node)) error {
	const large = 1 << 20
	page := p.PeekUTF8()
	return htmltree.Borrow(ctx, page, !forSelectors && len(page) > large, func(doc *html.Node) {
		if bytes.Contains(page, []byte("S:")) { // as the id of a late block has
			content.PlaceStreamed(doc)
		}
		use(doc)
	})
}

func parseCSS(css string) (cascadia.Matcher, error) {
	if strings.TrimSpace(css) == "" {
		return nil, errors.New("the CSS selector is empty")
	}
	group, err := cascadia.ParseGroup(css)
	if err != nil {
		return nil, fmt.Errorf("bad CSS selector: %w", err)
	}
	return group, nil
}

// searchTime bounds one selector's work on one page. Some, such as "a ~ b",
// look at all the siblings of each element.
const searchTime = 10 * time.Second

var errSlowSearch = fmt.Errorf("the selector took over %v on this page", searchTime)

// search calls visit for the elements below root that match, in document order.
// It looks within a match only if nested is set.
func search(ctx context.Context, root *html.Node, css cascadia.Matcher, nested bool, visit func(*html.Node) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, searchTime, errSlowSearch)
	defer cancel()
	var walk func(*html.Node) error
	walk = func(parent *html.Node) error {
		for n := parent.FirstChild; n != nil; n = n.NextSibling {
			if n.Type != html.ElementNode {
				continue
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if css.Match(n) {
				if err := visit(n); err != nil {
					return err
				} else if !nested {
					continue
				}
			}
			if err := walk(n); err != nil {
				return err
			}
		}
		return nil
	}
	return walk(root)
}

// absolute leaves a reference that is no URL as it was written.
func absolute(base *urlx.Base, ref string) string {
	if url, err := base.Resolve(ref); err == nil {
		return url
	}
	return ref
}
