package extract_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/bound"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/extract"
)

// scraped returns a page that has passed the parse stage and then s.
func scraped(t *testing.T, markup string, s stage.Stage, err error) *stage.Page {
	t.Helper()
	p := &stage.Page{Record: stage.Record{URL: "http://a.test/shop/", Status: 200, ContentType: "text/html"}}
	p.SetUTF8([]byte(markup))
	if err != nil || (stage.Parse{Assets: true}).Process(t.Context(), p) != nil || s.Process(t.Context(), p) != nil {
		t.Fatal("cannot scrape", markup, err)
	}
	return p
}

func TestItems(t *testing.T) {
	for _, c := range []struct{ markup, each, specs, want string }{
		{`<li><b>A</b><i>1</i><i>2</i><li><b>B</b><li><i></i>`, "li", "b=b|i=i|all[]=i",
			`[{"all":["1","2"],"b":"A","i":"1"},{"all":[],"b":"B","i":null},{"all":[""],"b":null,"i":""}]`},
		{`<li>A<ul><li>B<i>2</i></ul>`, "li", "own=::text|i=i|any=:scope i", `[{"any":"2","i":null,"own":"A"},{"any":"2","i":"2","own":"B"}]`},
		{`<div class=shop><p><a>x</a><a href=1 id=a>y</a></div>`, "p", "u=.shop a@href", `[{"u":"http://a.test/shop/1"}]`},
		{`<a href=1 id=a>x</a>`, "a", "id=@id|u=a@href|all=|inner=a", `[{"all":"x","id":"a","inner":null,"u":"http://a.test/shop/1"}]`},
		{`<dl><dt><b><i>no</i></b><i>A</i></dt> <dd>1<dt><i>B</i><dt>C<dd>3</dl>`, "dt", "k=> i|v=+ dd", `[{"k":"A","v":"1"},{"k":"B","v":null},{"k":null,"v":"3"}]`},
		{`<p><span>a <b>&amp; b</b> c</span>`, "p", "own=span::text|html=span::html", `[{"html":"a \u003cb\u003e\u0026amp; b\u003c/b\u003e c","own":"a c"}]`},
		{`<p>`, "li", "a=a", `null`},
	} {
		s, err := extract.NewItems(c.each, strings.Split(c.specs, "|")...)
		if got, _ := json.Marshal(scraped(t, c.markup, s, err).Items); string(got) != c.want {
			t.Errorf("%s in %s:\n got %s\nwant %s", c.specs, c.markup, got, c.want)
		}
	}
}

func TestPricesDoNotFuse(t *testing.T) {
	for markup, want := range map[string]string{
		`<del>99.00</del>1.50`: "99.00 1.50", `<i>$99</i><b>$1</b>`: "$99 $1", `<i>99 €</i><b>1 €</b>`: "99 € 1 €", `19<sup>99</sup>`: "19 99",
		`<del><i>$</i>9</del><ins><i>$</i>7</ins>`: "$9 $7",
		`<i>$</i>9<i>.50</i>`:                      "$9.50", `9<i>€</i>`: "9€", `un<b>usual</b>`: "unusual", `20<mark>2</mark>4`: "2024", `1<!-- -->2`: "12", `H<sub>2</sub>O`: "H2O",
	} {
		s, err := extract.NewSelect("v=p")
		if got := fmt.Sprint(scraped(t, "<p>"+markup, s, err).Fields["v"]); got != "["+want+"]" {
			t.Errorf("%s: got %s, want %s", markup, got, want)
		}
	}
}

func TestALinkCarriesTheFirstItemThatItIsIn(t *testing.T) {
	s, err := extract.NewItems("li", "n=b")
	p := scraped(t, `<a href=1></a><a href=out></a><li><b>A</b><a href="/shop/1#top"></a><ul><li><b>B</b><a href=2></a><a href=1></a></ul>
		<li><b>`+strings.Repeat("x", bound.RequestBytes)+`</b><a href=large></a>`, s, err)
	var got []string
	for _, l := range p.Links {
		if l.Request != nil {
			got = append(got, l.URL+string(l.Request.Data))
		}
	}
	if want := `1{"n":"A"} /shop/1{"n":"A"} 2{"n":"B"}`; strings.Join(got, " ") != want || !strings.Contains(p.Failed["data"], "256 KiB") || len(p.Items) != 3 {
		t.Errorf("got %v and %v, want %s", got, p.Failed, want)
	}
}

func TestFollow(t *testing.T) {
	s, err := extract.NewFollow("main", "a.next")
	p := scraped(t, `<base href=/b/><link rel=stylesheet href=css><link rel=canonical href=self><meta http-equiv=refresh content="0;url=moved">
		<a href=" both "></a><a href=nav><img src=logo></a><main><p><a href="/b/both#x"></a><iframe src=frame></iframe></main><a class=next href=?p=2></a>`, s, err)
	var skipped []string
	for _, l := range p.Links {
		if l.Skip == stage.SkipExcluded {
			skipped = append(skipped, l.URL)
		}
	}
	if strings.Join(skipped, " ") != "self nav" || len(p.Links) != 9 {
		t.Errorf("skipped %v of %v", skipped, p.Links)
	}
}

func TestHreflangHasOneSpelling(t *testing.T) {
	var markup string
	for i, tag := range []string{"en-us", "EN-US", "ZH-hant-tw", "X-Default", "de-x-ab", "DE"} {
		markup += fmt.Sprintf(`<link rel=alternate hreflang=%s href=a:%d>`, tag, i)
	}
	if got := fmt.Sprint(scraped(t, markup, extract.Meta{}, nil).Meta.Hreflang); got != "map[de:a:5 de-x-ab:a:4 en-US:a:0 x-default:a:3 zh-Hant-TW:a:2]" {
		t.Error(got)
	}
}
