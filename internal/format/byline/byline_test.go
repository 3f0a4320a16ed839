package byline

import (
	"encoding/json"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/format/htmltree"
)

func TestRead(t *testing.T) {
	for name, c := range map[string]struct{ html, jsonLD, path, author, published string }{
		"linked data": {
			html: `<meta name=author content=X>`, author: "Ann Lee, Bo Yi", published: "2024-03-05T10:00:00+01:00",
			jsonLD: `{"@graph": [{"@type": "WebPage", "datePublished": "2001-01-01"}, {"@id": "#a", "name": "Ann Lee"},
				{"@type": ["NewsArticle"], "author": [{"@id": "#a"}, "Bo Yi"], "datePublished": "2024-03-05T10:00:00.000+0100"}]}`,
		},
		"a person first": {html: `<a rel=author>ann</a>`, jsonLD: `{"@type": "Article", "author": {"@type": "Organization", "name": "X"}}`, author: "ann"},
		"meta":           {html: `<meta property=article:author content=https://a.test/x><meta name=Author content="By Ann Lee"><meta name=date content=2024/3/5>`, author: "Ann Lee", published: "2024-03-05"},
		"citation":       {html: `<meta name=citation_author content="Lee, Ann"><meta name=citation_author content="Yi, Bo">`, author: "Ann Lee, Bo Yi"},
		"microdata":      {html: `<p itemprop=author>Editor <b itemprop=name>Ann Lee</b><time itemprop=datePublished datetime=2024-03-05>x</time>`, author: "Ann Lee", published: "2024-03-05"},
		"class":          {html: `<h1>T</h1><p class=byline>By Ann van Lee on March 5th, 2024`, author: "Ann van Lee", published: "2024-03-05"},
		"phrase":         {html: `<h1>T</h1><p>Updated 1 May 2025<p>5 Mar 2024 | by <b>Ann Lee</b>`, author: "Ann Lee", published: "2024-03-05"},
		"address":        {path: "2024/03/05/t", published: "2024-03-05"},
		"dotted":         {html: `<h1>T</h1>05.03.2024`, published: "2024-03-05"},
		"ambiguous":      {html: `<h1>T</h1>05/03/2024`},
		"no such day":    {html: `<meta name=date content=2024-02-31><meta name=pubdate content=1970-01-01T00:00:00Z>`},
		"not a byline":   {html: `<h1>T</h1><p>By signing up you agree.<div id=comments><b class=author>X</b><time>2024-03-05</time></div>`},
	} {
		author, published := Read(htmltree.Parse([]byte(c.html)), []json.RawMessage{[]byte(c.jsonLD)}, "http://a.test/"+c.path)
		if author != c.author || published != c.published {
			t.Errorf("%s: got %q and %q, want %q and %q", name, author, published, c.author, c.published)
		}
	}
}
