package markdown_test

import (
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
)

func process(t *testing.T, body string) *stage.Page {
	t.Helper()
	p := &stage.Page{Record: stage.Record{URL: "http://a.test/d/", Status: 200, ContentType: "text/html"}}
	p.SetBody([]byte(body))
	if err := (extract.Markdown{}).Process(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestConvert(t *testing.T) {
	// In what is wanted, ' stands for a backtick.
	for name, c := range map[string]struct{ html, want string }{
		"heading":           {`<h2>A<br>b <a href="#a">¶</a></h2><h3> </h3>c`, "## A b\n\nc"},
		"breaks":            {`a<br>b<br><br>c<br>`, "a  \nb\n\nc"},
		"emphasis":          {`a<b> b </b>c <i>d</i><i>e</i> <s>f</s><b></b>`, "a **b** c *de* ~~f~~"},
		"unreadable marks":  {`<b>Note:</b>this a<i>(b)</i>`, "Note:this a(b)"},
		"code span":         {"<code>a  <i>b</i></code> <code>`c</code>", "'a b' '' 'c ''"},
		"link":              {`<a href="../x?b=1+2&a#f()">x</a>`, "[x](http://a.test/x?b=1+2&a#f())"},
		"link in code":      {`<code><a href=x>T</a></code> <code>f(<a href=x>T</a> t)</code>`, "['T'](http://a.test/d/x) f([T](http://a.test/d/x) t)"},
		"link round blocks": {`<a href=/x><h2>a</h2><p>b</p></a>`, "## [a](http://a.test/x)\n\n[b](http://a.test/x)"},
		"links to nowhere":  {`<a href=" JavaScript:f()">a</a> <a href="http://[">b</a> <a name=c>c</a><a href=d></a>`, "a b c"},
		"password":          {`<a href="//u:p@b.test/">a</a>`, "[a](http://b.test/)"},
		"images":            {`a <img src=/i alt="b [c]"><img src=/i alt=again> <img src=/j alt=""><img src="data:,x" alt=d>`, `a ![b \[c\]](http://a.test/i) d`},
		"code block":        {"<pre><code class='x language-Go'>a\n\n\t```b\n</code></pre>", "''''go\na\n\n\t'''b\n''''"},
		"wrapped language":  {`<div class="highlight-c"><div class=highlight><pre><span class=linenos>1</span>a</pre></div></div>`, "'''c\na\n'''"},
		"unknown language":  {`<div class="highlight-default"><pre><div>a</div><div>b</div></pre></div>`, "'''\na\nb\n'''"},
		"nested lists":      {`<ol start=9><li>a<ul><li><p>b</p><li>c</ul><li>d<li></ol>`, "9. a\n   - b\n   - c\n10. d"},
		"loose list":        {`<ul><li>a<pre>b</pre><li>c</ul>`, "- a\n\n  '''\n  b\n  '''\n\n- c"},
		"list of sections":  {`<ul><li><section><h2>a</h2>b</section></ul>`, "## a\n\nb"},
		"definitions":       {`<dl><dt>a<dd>b<dd>c</dd><div><dt>d<dd><p>e</div></dl>`, "- a  \n  b  \n  c\n- d\n\n  e"},
		"quote":             {`a<blockquote><p>b<p>c</blockquote>d`, "a\n\n> b\n>\n> c\n\nd"},
		"note":              {`<p class=admonition-title>Note<p>a`, "**Note**\n\na"},
		"footnote":          {`<span class=label><a role=doc-backlink href="#r">1</a></span> <p>a`, "1 a"},
		"table": {
			`<table><caption>T</caption><tr><th>a<th>b<tr><td><code>c|d</code><td><p>e<ul><li>f</ul></table>`,
			"**T**\n\n| a | b |\n| --- | --- |\n| 'c\\|d' | e<br>f |",
		},
		"spans": {
			`<table><tr><td rowspan=2>a<td colspan=2>b<tr><td>c<td>d</table>`,
			"|  |  |  |\n| --- | --- | --- |\n| a | b |  |\n|  | c | d |",
		},
		"empty rows and columns": {`<table><tr><th><th>a<tr><td><td><tr><td colspan=1><td colspan=99999>b</table>`, "| a |\n| --- |\n| b |"},
		"layout table":           {`<table><tr><td><h1>a</h1><td>b<tr><td>c<td>d</table>`, "# a\n\nb\n\nc d"},
		"table of divs":          {`<div><div class=table-header>a</div> <div class=table-header>b</div><div>c</div><div>d</div></div>`, "| a | b |\n| --- | --- |\n| c | d |"},
		"text like syntax":       {`<p># a<p>1. &lt;b> *c* [d](e) &amp;amp;`, "\\# a\n\n1\\. \\<b> \\*c\\* [d]\\(e) &amp\\;"},
		"text unlike syntax":     {`a_b [c] 1. AT&amp;T - d #e (f)`, "a_b [c] 1. AT&T - d #e (f)"},
	} {
		if got, want := process(t, c.html).Markdown, strings.ReplaceAll(c.want, "'", "`"); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"indentation": {strings.Repeat("<blockquote>", 490) + "<pre>" + strings.Repeat("a\n", 100_000), "64 MiB"},
		"one link":    {`<a href="` + strings.Repeat("x", 8000) + `">` + strings.Repeat("a<br>", 10_000), "64 MiB"},
		"spans":       {"<table>" + strings.Repeat("<tr><td colspan=1000 rowspan=1000>", 200), "64 MiB"},
	} {
		if p := process(t, c.html); p.Markdown != "" || !strings.Contains(p.Failed["markdown"], c.want) {
			t.Errorf("%s: %d bytes, and failed is %v", name, len(p.Markdown), p.Failed)
		}
	}
}
