package extract_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
)

var story = []string{
	"The harbour at Wend reopened on Monday, four months after a winter storm tore away the end of its northern wall and sank eleven boats at their moorings.",
	"Engineers rebuilt the wall with blocks of granite, each weighing six tonnes, and raised it by a metre. The work cost less than the council had feared.",
	"Short paragraphs count too.",
	"Fishing crews, who had been landing their catch twenty miles up the coast, said that the detour had eaten most of what they earned during the spring.",
	"The harbour master expects the ferry to return in June, once the channel has been dredged and the new lights on the wall have passed their inspection.",
}

func repeat(n int, format string) (all string) {
	for i := range n {
		all += strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return all
}

// newsPage has no landmarks, so its markup does not say where the story is.
func newsPage(head, footer string) string {
	return `<title>Harbour reopens after storm</title>` + head + `<div class=top><ul>` + repeat(8, `<li><a href=/s#>Section #</a>`) + `</ul></div>
		<div class=wrap><div class=post><h1>Harbour reopens after storm</h1><div class=entry><p>` + strings.Join(story[:2], "<p>") +
		`</p><figure><img src=/wall.jpg alt=""><figcaption>The new wall</figcaption></figure><h2>Crews</h2><p>` + strings.Join(story[2:], "<p>") + `</div></div>
		<div class=more-stories><h3>You may also like</h3>` + repeat(4, `<div class=card><a href=/t#><h4>Teaser # about another town</h4></a><p>A summary of it. <a href=/t#>Read more</a></div>`) + `</div>
		<div id=comments><h3>3 comments</h3>` + repeat(3, `<div class=comment><div class=comment-author>Reader #</div><p>Thanks for this, I was there and loved it!</p><a href=/r>Reply</a></div>`) + `</div></div>
		<div class=bottom><p>© Coast Post. All rights reserved. <a href=/privacy>Privacy policy</a> ` + footer + `</div>`
}

func TestMainContentOfAnArticle(t *testing.T) {
	p := run(t, newPage("text/html", newsPage("", "")), extract.Content{Text: true, Markdown: true})
	want := slices.Concat([]string{"Harbour reopens after storm"}, story[:2], []string{"The new wall", "Crews"}, story[2:])
	if diff := cmp.Diff(want, strings.Split(p.Text, "\n")); diff != "" || !strings.Contains(p.Markdown, "/wall.jpg") {
		t.Error(diff, p.Markdown)
	}
}

func TestPagesThatKeepTheirContent(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"documentation":   {newsPage(`<meta name=generator content="Sphinx 7">`, ""), "Teaser 3"},
		"index":           {`<h1>All pages</h1><ul>` + repeat(200, `<li><a href=/#>Page number #</a>`) + `</ul><p>` + story[0], "Page number 199"},
		"index of divs":   {`<h1>All pages</h1>` + repeat(200, `<div><a href=/#>Page number #</a></div>`) + `<p>` + story[0], "Page number 199"},
		"behind a dialog": {`<main aria-hidden=true>Tides</main><div role=dialog><p>` + strings.Join(slices.Repeat(story, 3), "<p>"), "Tides"},
		"short":           {`<nav>x</nav><h1>Contact</h1><p>Call us.<div><a href=/map>Map</a></div>`, "Contact\nCall us.\nMap"},
	} {
		if got := run(t, newPage("text/html", c.html), extract.Text{}).Text; !strings.Contains(got, c.want) {
			t.Errorf("%s: %q lacks %q", name, got, c.want)
		}
	}
}

func newMain(t *testing.T, css string, without ...string) (m extract.Main) {
	t.Helper()
	var err error
	if css != "" {
		m, err = extract.NewMain(css)
	}
	for i := 0; err == nil && i < len(without); i++ {
		m, err = m.Without(without[i])
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestContentAndWithout(t *testing.T) {
	const page = `<nav>a</nav><main>b<p class=x>c</p>d<i>e</i><table><tr><td class=x>f<td>g</table></main><div hidden><p id=h>h</div>`
	for want, m := range map[string]extract.Main{
		"a\nb\nc\nde\nf\tg": newMain(t, "body"),
		"b\nd\n\tg":         newMain(t, "", ".x", "i"),
		"c":                 newMain(t, ".x", "table"),
		"h":                 newMain(t, "#h"),
		"":                  newMain(t, "", "body"),
	} {
		if got := run(t, newPage("text/html", page), extract.Text{Main: m}).Text; got != want || m.NeverMatched() {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNeverMatched(t *testing.T) {
	m, s := newMain(t, "h2"), newSelect(t, "a=h1", "b=h2")
	if m.NeverMatched() || s.NeverMatched() != nil {
		t.Error("before any page, a selector is said never to have matched")
	}
	if run(t, newPage("text/html", "<h1>a"), extract.Text{Main: m}, s); !m.NeverMatched() || !slices.Equal(s.NeverMatched(), []string{"b=h2"}) {
		t.Error(m.NeverMatched(), s.NeverMatched())
	}
	if run(t, newPage("text/html", "<h2>a"), extract.Text{Main: m}, s); m.NeverMatched() || s.NeverMatched() != nil {
		t.Error(m.NeverMatched(), s.NeverMatched())
	}
}

func TestContentHash(t *testing.T) {
	hash := func(page string, s stage.Stage) string { return run(t, newPage("text/html", page), s).ContentHash }
	want := hash(newsPage("", "Monday"), extract.Text{})
	for _, s := range []stage.Stage{extract.Text{}, extract.Markdown{}, extract.Meta{}, extract.Content{ChunkSize: 100}} {
		if got := hash(newsPage("<meta name=csrf content=1>", "Tuesday"), s); got != want || len(got) != 16 {
			t.Errorf("%T: got %q, want %q", s, got, want)
		}
	}
	if hash(strings.Replace(newsPage("", ""), "June", "July", 1), extract.Text{}) == want || hash("<script>a</script>", extract.Text{}) != "" {
		t.Error("another text has the same hash, or no text has one")
	}
}

func TestChunks(t *testing.T) {
	p := run(t, newPage("text/html", `<p>a<h1>T</h1><section id="é 1"><h2>U</h2>b<h3>V<a class=headerlink href="#v">¶</a></h3>c</section><h2>W</h2><blockquote><h2>d</h2></blockquote>`),
		extract.Content{ChunkSize: 100})
	want := []stage.Chunk{
		{URL: "http://a.test/d/", Markdown: "a"},
		{URL: "http://a.test/d/#%C3%A9%201", Headings: []string{"T", "U"}, Markdown: "# T\n\n## U\n\nb"},
		{URL: "http://a.test/d/#v", Headings: []string{"T", "U", "V"}, Markdown: "### V\n\nc"},
		{URL: "http://a.test/d/", Headings: []string{"T", "W"}, Markdown: "## W\n\n> ## d"},
	}
	if diff := cmp.Diff(want, p.Chunks); diff != "" || p.Markdown != "" {
		t.Error(diff, p.Markdown)
	}
}
