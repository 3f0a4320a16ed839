package extract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage/extract"
)

// A rewrite is HTML and the Markdown that it becomes, in which ' stands for a backtick.
type rewrite struct{ html, want string }

func checkRewrites(t *testing.T, cases map[string]rewrite) {
	t.Helper()
	for name, c := range cases {
		got := run(t, newPage("text/html", c.html), extract.Markdown{}).Markdown
		if got, want := strings.ReplaceAll(got, "http://a.test", ""), strings.ReplaceAll(c.want, "'", "`"); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestFormulas(t *testing.T) {
	const annotated = `<math><semantics><mi>x</mi><annotation encoding="application/x-tex">\frac{a}{b}+c^2</annotation></semantics></math>`
	checkRewrites(t, map[string]rewrite{
		"MathML":         {`Add <math><mfrac><mn>3</mn><mn>4</mn></mfrac></math> cup`, `Add $\frac{3}{4}$ cup`},
		"block":          {`a<math display=block><msup><mi>π</mi><mn>2</mn></msup></math>b`, "a\n\n$$\\pi^{2}$$\n\nb"},
		"KaTeX":          {`<span class=katex><span class=katex-mathml>` + annotated + `</span><span class=katex-html aria-hidden=true>ab+c2</span></span>`, `$\frac{a}{b}+c^2$`},
		"KaTeX, block":   {`<span class=katex-display><span class=katex><span class=katex-mathml>` + annotated + `</span></span></span>`, `$$\frac{a}{b}+c^2$$`},
		"MathJax 2":      {`<span class=MathJax_Preview>x</span><span class=MathJax><nobr>x</nobr>` + annotated + `</span><script type=math/tex>x_1</script>`, `$x_1$`},
		"MathJax 2, raw": {`<p><script type="math/tex; mode=display">a % note` + "\n" + `+ 5\%</script>`, `$$a + 5\%$$`},
		"MathJax 3":      {`<mjx-container class=MathJax><mjx-math aria-hidden=true>x</mjx-math><mjx-assistive-mml><math><msqrt><mi>x</mi></msqrt></math></mjx-assistive-mml></mjx-container>`, `$\sqrt{x}$`},
		"wiki":           {`<span class=mwe-math-element><span style="display: none;"><math alttext="{\displaystyle e^{x}}"><mi>e</mi></math></span><img src=/m aria-hidden=true alt="{\displaystyle e^{x}}"></span>`, `$e^{x}$`},
		"image":          {`a <img class=formulaInl alt="$ A^* $" src=/f.png>`, `a $A^*$`},
		"marked":         {`a <span class="math inline">\(b_1\)</span>`, `a $b_1$`},
		"in the text":    {`If \(\alpha_1\) then $$\sum_i x$$ holds`, "If $\\alpha_1$ then\n\n$$\\sum_i x$$\n\nholds"},
		"typesetter":     {`<script src=/mathjax.js></script>Let $x_1$ cost $5 or $6.`, `Let $x_1$ cost $5 or $6.`},
		"not TeX":        {`Write \(a*\) for $5 and <code>$\alpha$</code>`, `Write \\(a\*\\) for $5 and '$\alpha$'`},
		"stays text":     {`<math alttext="<img src=x>[a](b)"></math>`, `$< img src=x>[a] (b)$`},
		"in a cell":      {`<table><tr><th>a<tr><td><math alttext="|x|"></math></table>`, "| a |\n| --- |\n| $\\|x\\|$ |"},
		"cents":          {`$14<sup>95</sup>, not 14<sup>95</sup>`, `$14.95, not 14^95`},
	})
}

func TestMedia(t *testing.T) {
	checkRewrites(t, map[string]rewrite{
		"lazy":          {`<img alt=a src=/blank.gif width=1 data-src=/a.jpg>`, `![a](/a.jpg)`},
		"srcset":        {`<img alt=a src="data:," srcset="/s.jpg 300w, /l,1.jpg 900w, /m.jpg 600w">`, `![a](/l,1.jpg)`},
		"picture":       {`<picture><source srcset="/a.webp"><img alt=a></picture>`, `![a](/a.webp)`},
		"noscript":      {`b <img alt=a src=/blank.gif><noscript><img alt=a src=/a.jpg></noscript>`, `b ![a](/a.jpg)`},
		"captioned":     {`<figure><img alt="" src=/a.jpg><figcaption>b</figcaption></figure>`, "![](/a.jpg)\n\nb"},
		"only a figure": {`<p>x</p><main><img alt="A heron on a post" src=/a.jpg></main>`, "![A heron on a post](/a.jpg)"},
		"pixel":         {`a<img src=/t.gif width=1 height=1>`, `a`},
		"emoji":         {`a <img class=emoji alt=🙂 src=/e.png>`, `a 🙂`},
		"players":       {`<p>a<p><iframe title=Talk src=/e></iframe><p><video><source src=/v.mp4>No video</video><iframe src=/t width=0></iframe>`, "a\n\n[Talk](/e)\n\n[Video](/v.mp4)"},
	})
}

func TestListings(t *testing.T) {
	const ab = "'''\na\n  b\n'''"
	checkRewrites(t, map[string]rewrite{
		"divs":             {"<div class=fragment><div class=line><span class=lineno> 1</span>a</div>\n<div class=line> </div>\n<div class=line>&nbsp; b</div><div class=ttc>x</div></div>", "'''\na\n\n  b\n'''"},
		"spans":            {`<pre><code><span class=line>a</span><span class=line>  b</span></code></pre>`, ab},
		"spans with lines": {"<pre><span class=line>a</span>\n<span class=line></span>\n<span class=line>b\n</span><span class=line>c</span></pre>", "'''\na\n\nb\nc\n'''"},
		"gutter column":    {"<table><tr><td><pre>1\n2</pre><td><pre><code class=language-c>a\n  b</code></pre></table>", "'''c\na\n  b\n'''"},
		"row for a line":   {"<table><tr><td class=blob-num><td class=blob-code>a<tr><td class=blob-num>\n<td class=blob-code>  b</table>", ab},
		"code alone":       {`<div><code>a<br>&nbsp; b</code></div>`, ab},
		"wrapped markup":   {"<div><code>f(a,\n b,\n c)</code></div>", "'f(a, b, c)'"},
		"styled":           {`<div style="font-family: monospace; white-space: pre"><div>a</div><div>  b</div></div>`, ab},
		"controls":         {"<pre class=line-numbers><button>Copy</button>a<span role=tooltip>x</span>\n  b</pre>", ab},
		"only numbers":     {"<pre class=line-numbers>1\n2</pre>", "'''\n1\n2\n'''"},
		"brush":            {`<pre class="brush: js; gutter: false">a</pre>`, "'''js\na\n'''"},
		"a poem":           {`<div class=stanza><div class=line>a</div><div class=line>b</div></div>`, "a\n\nb"},
		"in a table":       {"<table><tr><th>In<th>Out<tr><td><pre>a\n  b</pre><td>c<tr><td>d<td></table>", "**In**\n\n" + ab + "\n\n**Out**\n\nc\n\n**In**\n\nd"},
		"Doxygen": {
			`<meta name=generator content="Doxygen 1.9"><div id=top>x</div><div class=headertitle><div class=title>T</div></div>` +
				`<table class=memname><tr><td>int f<td>(<td>int<td>a,<tr><td><td><td>int<td>b<tr><td><td>)</table>`,
			"# T\n\n'''\nint f(int a, int b)\n'''",
		},
	})
}

func TestSignsAndControls(t *testing.T) {
	cell := func(html, want string) rewrite {
		return rewrite{"<table><tr><th>a<tr><td>" + html + "</table>", "| a |\n| --- |\n| " + want + " |"}
	}
	checkRewrites(t, map[string]rewrite{
		"tabs by name":  {`<div role=tablist><button role=tab aria-controls=q>B</button><button role=tab id=t>A</button></div><div role=tabpanel aria-labelledby=t>a</div><div id=q role=tabpanel hidden>b</div>`, "**A**\n\na\n\n**B**\n\nb"},
		"tabs by order": {`<div><div class=tabbed-labels><label>A</label><label>B</label></div><div><div class=tabbed-block>a</div><div class=tabbed-block>b</div></div></div>`, "**A**\n\na\n\n**B**\n\nb"},
		"tasks":         {`<ul><li><input type=checkbox checked disabled> a<li><input type=checkbox disabled>b</ul>`, "- [x] a\n- [ ] b"},
		"named icon":    cell(`<svg role=img aria-label=Yes><path/></svg>`, "Yes"),
		"titled icon":   cell(`<svg><title>No</title></svg>`, "No"),
		"tick":          cell(`<i class="fa fa-check" aria-hidden=true></i>`, "✓"),
		"small image":   cell(`<img src=/y.png width=16 alt=Yes>`, "Yes"),
		"word":          {`<p>A <button>run</button> ends.<p><button>Share</button>`, "A run ends."},
		"labels":        {`<div><span class=a>Tin</span><span class=b>$6</span></div><div><span class=a>T</span><span class=b>in</span></div>`, "Tin $6\n\nTin"},
		"edit links":    {`<h2>a <a href="/w?action=edit">edit</a></h2><p>b <a href=/e>Edit this page</a> <a href=/editing>edit</a>`, "## a\n\nb [edit](/editing)"},
		"stray list":    {`<ul><li>a</li><ul><li>b</ul></ul>`, "- a\n  - b"},
	})
}

func TestHiddenContent(t *testing.T) {
	checkRewrites(t, map[string]rewrite{
		"streamed": {
			`<main>a<!--$?--><template id=B:0></template><p>Wait</p><!--/$-->d</main><div hidden id=S:0><p>b</p><template id=P:1></template></div><div hidden id=S:1><p>c</div>`,
			"a\n\nb\n\nc\n\nd",
		},
		"behind a dialog": {`<div aria-hidden=true><p>a</div><div role=dialog>Cookies?</div>`, "a"},
		"until loaded":    {`<p>Wait</p><div style="display:none"><p>one<p>two<p>three</div>`, "Wait\n\none\n\ntwo\n\nthree"},
		"just hidden":     {`<p>What the page shows</p><div hidden><p>x<p>x<p>x</div>`, "What the page shows"},
		"accordion":       {`<h3>a</h3><div class=accordion-body hidden>b</div>`, "### a\n\nb"},
		"shadow root":     {`<x-y><template shadowrootmode=open>a</template></x-y><template>x</template>`, "a"},
		"unclosed":        {strings.Repeat("<span>a ", 700), strings.TrimSpace(strings.Repeat("a ", 700))},
	})
}

// A large page has a leaner tree, unless a selector is to search it.
func TestLargeTable(t *testing.T) {
	var page strings.Builder
	page.WriteString("<table><tr><td>a<td>b<td>c</tr>\n")
	for i := 0; page.Len() < 1_100_000; i++ {
		fmt.Fprintf(&page, "<tr><td>%d *</td> <td></td><td>%s</td>\n<td><b>c</b> $5</td></tr>\n", i, strings.Repeat("d|  ", 50))
	}
	page.WriteString("</table><table><tr><td><h2>e</h2><td>f<tr><td>g<td>h</table><table><tr><td class=gutter>1<td>i</table>")
	searched, err := extract.Main{}.Without(".none")
	if err != nil {
		t.Fatal(err)
	}
	lean := run(t, newPage("text/html", page.String()), extract.Content{Text: true, Markdown: true})
	full := run(t, newPage("text/html", page.String()), extract.Content{Text: true, Markdown: true, Main: searched})
	if lean.Text != full.Text || lean.Markdown != full.Markdown || !strings.Contains(lean.Markdown, `| 7 \* |  | d\| d\|`) {
		t.Errorf("the text ends %q and %q, and the Markdown %q and %q", last(lean.Text), last(full.Text), last(lean.Markdown), last(full.Markdown))
	}
}

func last(s string) string { return s[max(len(s)-80, 0):] }
