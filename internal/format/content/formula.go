package content

import (
	"cmp"
	"iter"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/mathml"
)

// rewriteFormula turns a formula in any of its forms into TeX, and reports whether n was one.
func rewriteFormula(n *html.Node, t traits) bool {
	display := mentions(t.class, "display", "dsp", "block") || n.DataAtom == atom.Div || dom.Attr(n, "display") == "true"
	source := n
	if !isFormulaSource(n) {
		source = dom.Find(n, isFormulaSource)
	}
	if strings.Contains(t.class, "MathJax") || strings.Contains(t.class, "MJX") {
		if next := n.NextSibling; next != nil && isTeXScript(next) { // which has its source
			becomeText(n, html.TextNode, "")
			return true
		}
	}
	var tex string
	switch {
	case source == nil && strings.HasPrefix(t.class, "katex"): // it has only what is drawn
		tex = dom.Line(n)
	case source == nil:
		return rewriteBareTeX(n, t, display)
	case source != n && mentions(t.class, "math", "tex") && isWrapper(n, source) && !mentions(t.class, "katex", "mwe-", "mathjax"):
		return false
	case source.DataAtom == atom.Math:
		tex, display = mathml.TeX(source), display || dom.Attr(source, "display") == "block"
	case source.DataAtom == atom.Script:
		tex, display = dom.Verbatim(source), display || strings.Contains(dom.Attr(source, "type"), "display")
	default:
		var displayed bool
		tex, displayed = undelimited(cmp.Or(dom.Attr(source, "data-latex"), dom.Attr(source, "alt")))
		display = display || displayed
	}
	becomeFormula(n, tex, display)
	return true
}

func isFormulaSource(n *html.Node) bool {
	return n.DataAtom == atom.Math || isTeXScript(n) || n.DataAtom == atom.Img && dom.Attr(n, "alt") != "" || dom.Attr(n, "data-latex") != ""
}

func isTeXScript(n *html.Node) bool {
	return n.DataAtom == atom.Script && strings.HasPrefix(dom.Attr(n, "type"), "math/tex")
}

// isWrapper reports whether an element has text or further formulas beside a formula's source.
func isWrapper(n, source *html.Node) bool {
	for ; source != n; source = source.Parent {
		if !dom.IsAlone(source) {
			return true
		}
	}
	return false
}

// rewriteBareTeX takes an element that is marked as a formula, and holds only its TeX.
func rewriteBareTeX(n *html.Node, t traits, display bool) bool {
	if n.FirstChild == nil || n.FirstChild != n.LastChild || n.FirstChild.Type != html.TextNode {
		return false
	}
	text := strings.TrimSpace(n.FirstChild.Data)
	for start, end := range delimited(text) {
		if start > 0 || end < len(text) {
			return false
		}
	}
	tex, displayed := undelimited(text)
	if tex == text && !texCommand.MatchString(text) && !mentions(t.class, "inline", "display") {
		return false
	}
	becomeFormula(n, tex, displayed || display && tex == text)
	return true
}

var delimiters = [...]struct {
	open, end string
	display   bool
}{
	{"$$", "$$", true}, {`\[`, `\]`, true}, {"$", "$", false}, {`\(`, `\)`, false},
	{`\begin{equation}`, `\end{equation}`, true}, {`\begin{equation*}`, `\end{equation*}`, true},
	{`\begin{align}`, `\end{align}`, true}, {`\begin{align*}`, `\end{align*}`, true},
}

// undelimited takes the delimiters off a formula. An environment is a part of it.
func undelimited(text string) (tex string, display bool) {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, `\begin{`) {
		return text, true
	}
	for _, d := range delimiters {
		if rest, ok := strings.CutPrefix(text, d.open); ok && strings.HasSuffix(rest, d.end) {
			return strings.TrimSuffix(rest, d.end), d.display
		}
	}
	return text, false
}

// delimited yields the start and end of each part of a text that has the delimiters of TeX around it.
func delimited(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		var unclosed [len(delimiters)]bool
		for i := 0; i < len(text); i++ {
			for k := 0; k < len(delimiters) && (text[i] == '$' || text[i] == '\\'); k++ {
				d := delimiters[k]
				if unclosed[k] || !strings.HasPrefix(text[i:], d.open) {
					continue
				}
				tex, rest, closed := strings.Cut(text[i+len(d.open):], d.end)
				// As in Pandoc, single dollar signs have no space inside them and no digit after them.
				if unclosed[k] = !closed; !closed || tex == "" || d.open == "$" && (tex != strings.TrimSpace(tex) || rest != strings.TrimLeft(rest, digits)) {
					continue
				}
				if !yield(i, len(text)-len(rest)) {
					return
				}
				i = len(text) - len(rest) - 1
				break
			}
		}
	}
}

var (
	texCommand = regexp.MustCompile(`\\[a-zA-Z]{2}|[_^]\{`)
	texComment = regexp.MustCompile(`(^|[^\\])%.*\n`)
)

// becomeFormula makes n a formula on one line, between dollar signs.
func becomeFormula(n *html.Node, tex string, display bool) {
	if strings.Contains(tex, "%") {
		tex = texComment.ReplaceAllString(tex, "$1 ")
	}
	tex = strings.Join(strings.Fields(tex), " ")
	for _, wrapper := range []string{`{\displaystyle `, `{\textstyle `} { // a wiki's
		if rest, ok := strings.CutPrefix(tex, wrapper); ok && strings.HasSuffix(rest, "}") {
			tex = strings.TrimSpace(strings.TrimSuffix(rest, "}"))
		}
	}
	if strings.HasSuffix(tex, `\`) && !strings.HasSuffix(tex, `\\`) { // it was a space, and would escape the dollar sign
		tex = tex[:len(tex)-1]
	}
	switch {
	case tex == "":
		becomeText(n, html.TextNode, "")
	case display:
		become(n, atom.P)
		empty(n)
		n.Attr = []html.Attribute{{Key: "id", Val: dom.Attr(n, "id")}}
		n.AppendChild(&html.Node{Type: html.RawNode, Data: "$$" + tex + "$$"})
	default:
		becomeText(n, html.RawNode, "$"+tex+"$")
	}
}

// findTeX makes formulas of the TeX between delimiters in ordinary text. On a page that
// loads no typesetter, and between single dollar signs, it wants a sign that this is TeX.
func (td *tidier) findTeX() {
	for _, n := range td.maybeTeX {
		text, copied := n.Data, 0
		if n.Type != html.TextNode || n.Parent == nil || !td.typesets && !strings.ContainsAny(text, `\{`) {
			continue
		}
		for start, end := range delimited(text) {
			written := text[start:end]
			tex, display := undelimited(written)
			price := written[0] == '$' && !display && strings.Contains(tex, " ") && !strings.ContainsAny(tex, `\_^=<>+`)
			if price || !td.typesets && !texCommand.MatchString(tex) {
				continue
			}
			formula := new(html.Node)
			becomeFormula(formula, tex, display)
			n.Parent.InsertBefore(newText(text[copied:start]), n)
			n.Parent.InsertBefore(formula, n)
			copied = end
		}
		n.Data = text[copied:]
	}
}
