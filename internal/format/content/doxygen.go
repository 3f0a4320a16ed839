package content

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// tidyDoxygen gives elements to what Doxygen marks only with classes.
func tidyDoxygen(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			continue
		}
		switch class := dom.Attr(n, "class"); {
		case class == "title" && dom.Attr(parent, "class") == "headertitle":
			become(n, atom.H1)
		case class == "summary", class == "ingroups", class == "levels", class == "arrow", class == "icona", dom.Attr(n, "id") == "top",
			n.DataAtom == atom.Img && dom.Attr(n, "alt") == "-":
			blank(n)
		case class == "memname" && n.DataAtom == atom.Table: // a signature, with a row for each parameter
			signature := strings.NewReplacer(" ( ", "(", " )", ")", " ,", ",").Replace(dom.Line(n))
			blank(n)
			become(n, atom.Pre)
			n.AppendChild(newText(signature))
		case class == "mlabel":
			n.AppendChild(newText(" "))
		case class == "memtitle":
			become(n, atom.H3)
		default:
			tidyDoxygen(n)
		}
	}
}
