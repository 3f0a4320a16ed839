package content

import (
	"bytes"
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

func firstElement(n *html.Node) *html.Node {
	if n != nil {
		for n = n.FirstChild; n != nil && (n.Type == html.CommentNode || dom.IsBlank(n)); {
			n = n.NextSibling
		}
	}
	return n
}

func isPre(n *html.Node) bool { return n.DataAtom == atom.Pre }

// isListing reports whether a div, table or code element is a block of code, though it is no pre.
func isListing(n *html.Node, t traits) bool {
	first := firstElement(n)
	switch {
	case first == nil:
		return false
	case n.DataAtom == atom.Table:
		return hasGutter(firstElement(first))
	case n.DataAtom == atom.Code:
		return dom.IsAlone(n) && dom.IsBlock(n.Parent) && n.Parent.DataAtom != atom.Td && hasLines(n, t)
	case first.DataAtom == atom.Div || first.DataAtom == atom.Pre:
		if class := dom.Attr(first, "class"); class != "" && useOf(class) == line { // a poem has lines too
			return class != "line" && !strings.HasPrefix(class, "line ") || mentions(t.class, "fragment", "code", "highlight", "source", "syntax")
		}
	}
	return t.preformatted
}

// hasLines reports whether a code element has lines that a code span would spoil. A newline
// in it is only white space, unless a class says that this is a listing.
func hasLines(code *html.Node, t traits) bool {
	breaks, named := 0, t.class != "" && mentions(t.class, "lang", "hljs", "block", "highlight")
	return holds(code, func(n *html.Node) bool {
		if n.DataAtom == atom.Br {
			breaks++
			return named || breaks > 1 || n.NextSibling != nil && strings.HasPrefix(n.NextSibling.Data, "\u00a0")
		}
		return n.DataAtom == atom.Div || named && n.Type == html.TextNode && strings.Contains(strings.TrimSpace(n.Data), "\n")
	})
}

// hasGutter reports whether a row is line numbers beside code.
func hasGutter(row *html.Node) bool {
	numbers := firstElement(row)
	if numbers == nil || numbers.DataAtom != atom.Td || numbers.NextSibling == nil {
		return false
	}
	return (useOf(dom.Attr(numbers, "class")) == gutter && (holds(row, isCode) || hasText(numbers)) ||
		holds(numbers, isPre) && row.NextSibling == nil && strings.HasPrefix(strings.Join(strings.Fields(dom.Text(numbers)), " ")+" ", "1 ")) && isNumbering(numbers)
}

func isCode(n *html.Node) bool {
	return isPre(n) || n.DataAtom == atom.Code || useOf(dom.Attr(n, "class")) == line
}

// isNumbering reports whether an element that may be a gutter holds nothing but numbers.
func isNumbering(n *html.Node) bool {
	return !isPre(n) && !holds(n, func(n *html.Node) bool {
		return n.DataAtom == atom.Img || n.Type == html.TextNode && strings.Trim(n.Data, digits+" \t\n\u00a0.:") != ""
	})
}

// rewriteListing makes a block of code a pre that holds one text, and names its language in data-lang.
func (td *tidier) rewriteListing(n *html.Node) bool {
	language := languageNear(n)
	td.code = td.code[:0]
	td.readCode(n, n.DataAtom != atom.Table && (n.DataAtom != atom.Div || traitsOf(n).preformatted))
	code := string(td.code)
	if strings.Contains(code, "\u00a0") {
		code = strings.ReplaceAll(code, "\u00a0", " ")
	}
	become(n, atom.Pre)
	empty(n)
	n.AppendChild(newText(code))
	n.Attr = []html.Attribute{{Key: "data-lang", Val: language}, {Key: "id", Val: dom.Attr(n, "id")}}
	return true
}

// readCode reads the children of an element. Unless verbatim is set, the white space between them only lays out the markup.
func (td *tidier) readCode(parent *html.Node, verbatim bool) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			if n.Type == html.TextNode && (verbatim || !dom.IsBlank(n)) {
				td.code = append(td.code, n.Data...)
			}
			continue
		}
		switch n.DataAtom {
		case atom.Br:
			td.code = append(td.code, '\n')
		case atom.Button, atom.Script, atom.Style, atom.Svg, atom.Template, atom.Textarea, atom.Select:
		default:
			td.readCodeElement(n, verbatim)
		}
	}
}

func (td *tidier) readCodeElement(n *html.Node, verbatim bool) {
	t := traitsOf(n)
	use, isCell := useOf(t.class), n.DataAtom == atom.Td
	if t.hidden || use == aid || t.role == "tooltip" ||
		(use == gutter || t.muted && hasText(n) || isCell && n == firstElement(n.Parent) && n.NextSibling != nil) && isNumbering(n) {
		return
	}
	isLine := n.DataAtom == atom.Tr || !isCell && (use == line || dom.IsBlock(n))
	if !isLine {
		td.readCode(n, verbatim || use == line || n.DataAtom == atom.Code || isCell && !holds(n, dom.IsBlock))
		return
	}
	td.endLine()
	start := len(td.code)
	td.readCode(n, isPre(n) || use == line || verbatim && n.DataAtom != atom.Tr && n.DataAtom != atom.Table)
	if filler := string(td.code[start:min(len(td.code), start+3)]); filler == " " || filler == "\u00a0" { // it keeps an empty line open
		td.code = td.code[:start]
	}
	switch next := n.NextSibling; {
	case next != nil && (next.DataAtom == atom.Br || verbatim && next.Type == html.TextNode && strings.HasPrefix(next.Data, "\n")):
	case len(td.code) == start && (use == line || n.DataAtom == atom.Tr):
		td.code = append(td.code, '\n')
	default:
		td.endLine()
	}
}

func (td *tidier) endLine() {
	if len(td.code) > 0 && !bytes.HasSuffix(td.code, []byte{'\n'}) {
		td.code = append(td.code, '\n')
	}
}

// languageNear returns what a listing, its code or its wrappers say that it is written in.
func languageNear(listing *html.Node) string {
	inner := firstElement(listing)
	if listing.DataAtom == atom.Table || inner != nil && inner.DataAtom != atom.Code {
		inner = dom.Find(listing, func(n *html.Node) bool { return n.DataAtom == atom.Code && languageOf(n) != "" })
	}
	language := ""
	if inner != nil {
		language = languageOf(inner)
	}
	for n, up := listing, 0; language == "" && n != nil && n.DataAtom != atom.Body && up < 4; n, up = n.Parent, up+1 {
		language = languageOf(n)
	}
	return language
}

func languageOf(n *html.Node) string {
	const longestName, longestClass = 32, 512
	name, class := cmp.Or(dom.Attr(n, "data-language"), dom.Attr(n, "data-lang")), dom.Attr(n, "class")
	previous := ""
	for word := range strings.FieldsSeq(class[:min(len(class), longestClass)]) {
		for _, prefix := range []string{"language-", "lang-", "lang:", "brush:", "highlight-source-", "highlight-", "mw-highlight-lang-", "src-"} {
			if rest, ok := strings.CutPrefix(word, prefix); ok {
				name = cmp.Or(name, rest)
			}
		}
		switch previous {
		case "brush:":
			name = cmp.Or(name, word)
		case "sourceCode", "highlight", "hljs", "syntaxhighlighter", "code":
			if isLanguage(word) {
				name = cmp.Or(name, word)
			}
		}
		if previous = word; (isPre(n) || n.DataAtom == atom.Code) && isLanguage(word) {
			name = cmp.Or(name, word)
		}
	}
	name = strings.ToLower(strings.TrimSuffix(name, ";"))
	if name == "default" || name == "none" || name == "rouge" || name == "undefined" || name == "auto" || len(name) > longestName ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz+#._-"+digits) != "" {
		return ""
	}
	return name
}

// isLanguage knows the languages that highlighters name in a class without a prefix.
func isLanguage(word string) bool {
	return strings.Contains(" ada asm awk bash c clojure cmake console cpp cs csharp css dart diff dockerfile elixir elm erlang fortran fsharp go groovy "+
		"haskell html ini java javascript js json jsx julia kotlin latex lisp lua makefile markdown matlab nginx nix objectivec ocaml perl php "+
		"powershell py python r ruby rust scala scheme scss sh shell sql swift toml ts tsx typescript xml yaml yml zig zsh ", " "+word+" ")
}
