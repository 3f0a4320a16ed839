// Package mathml writes MathML as TeX.
package mathml

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// TeX returns a math element as TeX, without delimiters: the source that it carries,
// if it has one, or else a translation of its presentation markup.
func TeX(math *html.Node) string {
	source := dom.Find(math, func(n *html.Node) bool {
		return n.Data == "annotation" && strings.HasSuffix(strings.ToLower(dom.Attr(n, "encoding")), "tex")
	})
	if source != nil {
		return dom.Verbatim(source)
	}
	if tex := cmp.Or(dom.Attr(math, "data-latex"), dom.Attr(math, "alttext")); tex != "" && !isSpoken(tex) {
		return tex
	}
	var w writer
	w.node(math)
	return strings.TrimSpace(w.String())
}

// isSpoken reports whether an alttext is words for a screen reader, and not TeX.
func isSpoken(text string) bool {
	return strings.Count(text, " ") > 1 && !strings.ContainsAny(text, `\^_{=+`)
}

type writer struct {
	strings.Builder
	inCommand bool // a letter would become a part of the command that was written last
}

func (w *writer) write(s string) {
	if s == "" {
		return
	}
	if w.inCommand && isLetter(rune(s[0])) {
		w.WriteByte(' ')
	}
	w.WriteString(s)
	rest := strings.TrimRightFunc(s, isLetter)
	w.inCommand = rest != s && strings.HasSuffix(rest, `\`)
}

func isLetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

func arguments(n *html.Node) (args []*html.Node) {
	for c := range n.ChildNodes() {
		if c.Type == html.ElementNode {
			args = append(args, c)
		}
	}
	return args
}

// forms are how the elements with a fixed number of arguments are written. A digit
// stands for an argument, and @ for the first as the base of a script.
var forms = map[string]string{
	"mfrac": `\frac{0}{1}`, "mroot": `\sqrt[1]{0}`, "msup": "@^{1}", "msub": "@_{1}", "msubsup": "@_{1}^{2}",
	"munderover": "@_{1}^{2}", "munder": `\underset{1}{0}`, "mover": `\overset{1}{0}`,
}

func (w *writer) node(n *html.Node) {
	args := arguments(n)
	switch n.Data {
	case "mi", "mn", "mo", "mtext", "ms":
		w.token(n)
	case "annotation", "annotation-xml", "mphantom", "none":
	case "semantics", "maction":
		w.fill("0", args)
	case "mspace":
		w.write(`\,`)
	case "msqrt":
		w.list(`\sqrt{`, args, "", "}")
	case "menclose":
		w.list(cmp.Or(enclosures[dom.Attr(n, "notation")], `\boxed`)+"{", args, "", "}")
	case "mfenced":
		w.list(symbols(attrOr(n, "open", "(")), args, symbols(attrOr(n, "separators", ",")), symbols(attrOr(n, "close", ")")))
	case "mtable":
		w.list(`\begin{matrix}`, args, ` \\ `, `\end{matrix}`)
	case "mtr", "mlabeledtr":
		w.list("", args, " & ", "")
	case "mmultiscripts":
		w.multiscripts(args)
	default:
		if form := formOf(n, args); form != "" {
			w.fill(form, args)
		} else if len(args) > 0 {
			w.list("", args, "", "")
		} else {
			w.write(symbols(dom.Line(n)))
		}
	}
}

func formOf(n *html.Node, args []*html.Node) string {
	under := n.Data == "munder"
	switch {
	case n.Data == "mfrac" && strings.HasPrefix(dom.Attr(n, "linethickness"), "0") && strings.Trim(dom.Attr(n, "linethickness"), "0.ptxem") == "":
		return `{0 \atop 1}`
	case !under && n.Data != "mover" || len(args) < 2:
	case under && strings.Contains(" ∑ ∏ ∫ ⋃ ⋂ lim max min sup inf ", " "+shortText(args[0])+" "):
		return "@_{1}"
	case under && accents[shortText(args[1])] == `\overline`:
		return `\underline{0}`
	case !under && accents[shortText(args[1])] != "":
		return accents[shortText(args[1])] + "{0}"
	}
	return forms[n.Data]
}

// shortText returns the text of a token, and "?" for any other element.
func shortText(n *html.Node) string {
	if n.FirstChild == nil || n.FirstChild != n.LastChild || n.FirstChild.Type != html.TextNode {
		return "?"
	}
	return strings.TrimSpace(n.FirstChild.Data)
}

func attrOr(n *html.Node, name, otherwise string) string {
	if value, ok := dom.Lookup(n, name); ok {
		first, _ := utf8.DecodeRuneInString(strings.TrimSpace(value) + " ")
		return strings.TrimSpace(string(first))
	}
	return otherwise
}

func (w *writer) fill(form string, args []*html.Node) {
	for form != "" {
		i := strings.IndexAny(form, "@012")
		if i < 0 {
			w.write(form)
			return
		}
		w.write(form[:i])
		switch arg := int(form[i] - '0'); {
		case form[i] == '@' && len(args) > 0 && (shortText(args[0]) != "?" || args[0].Data == "mfenced"):
			w.node(args[0])
		case form[i] == '@':
			w.fill("{0}", args)
		case arg < len(args):
			w.node(args[arg])
		}
		form = form[i+1:]
	}
}

func (w *writer) list(open string, args []*html.Node, between, end string) {
	w.write(open)
	for i, arg := range args {
		if i > 0 {
			w.write(between)
		}
		w.node(arg)
	}
	w.write(end)
}

// multiscripts takes a base, pairs of scripts after it, and after mprescripts, pairs before it.
func (w *writer) multiscripts(args []*html.Node) {
	pairs := func(scripts []*html.Node) {
		for ; len(scripts) >= 2; scripts = scripts[2:] {
			w.fill("{}_{0}^{1}", scripts)
		}
	}
	for i, arg := range args {
		if arg.Data == "mprescripts" {
			pairs(args[i+1:])
			args = args[:i]
			break
		}
	}
	if len(args) > 0 {
		w.node(args[0])
		pairs(args[1:])
	}
}

func (w *writer) token(n *html.Node) {
	text := dom.Line(n)
	word := len(text) > 1 && strings.TrimFunc(text, isLetter) == ""
	switch font := fonts[dom.Attr(n, "mathvariant")]; {
	case text == "":
	case n.Data == "mtext" || n.Data == "ms":
		w.write(`\text{` + textEscaper.Replace(strings.ReplaceAll(dom.Verbatim(n), "\u00a0", " ")) + "}")
	case word && strings.Contains(functions, " "+text+" "):
		w.write(`\` + text)
	case font != "" || word:
		w.write(cmp.Or(font, `\mathrm`) + "{" + symbols(text) + "}")
	default:
		w.write(symbols(text))
	}
}

// symbols writes the characters that TeX has commands for as those.
func symbols(text string) string {
	var w writer
	for _, r := range text {
		if command, ok := commands[r]; ok {
			w.write(command)
		} else {
			w.write(string(r))
		}
	}
	return w.String()
}
