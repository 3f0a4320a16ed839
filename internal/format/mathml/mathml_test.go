package mathml

import (
	"testing"

	"golang.org/x/net/html"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/htmltree"
)

func TestTeX(t *testing.T) {
	for markup, want := range map[string]string{
		`><mi>α</mi><mi>x</mi><mo>≤</mo><mi>sin</mi><mo>&#x2061;</mo><mi>y</mi>`:                  `\alpha x\le\sin y`,
		`><msup><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mn>10</mn></msup>`:                    `{a+b}^{10}`,
		`><munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover>`:                                `\sum_{i}^{n}`,
		`><munder><mo>lim</mo><mi>n</mi></munder><mover><mi>v</mi><mo>→</mo></mover>`:             `\lim_{n}\vec{v}`,
		`><mroot><mi>x</mi><mn>3</mn></mroot><mi mathvariant=bold>v</mi>`:                         `\sqrt[3]{x}\mathbf{v}`,
		`><mfenced open="{" close="}"><mi>a</mi><mi>b</mi></mfenced><mtext>if 5%</mtext>`:         `\{a,b\}\text{if 5\%}`,
		`><mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd>3</mtable>`:      `\begin{matrix}1 & 2 \\ 3\end{matrix}`,
		`><mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>`:           `{}_{6}^{14}C`,
		`><mfrac linethickness=0><mi>n</mi><mi>k</mi></mfrac><mfrac><mn>1</mn></mfrac>`:           `{n \atop k}\frac{1}{}`,
		` alttext="x squared plus one"><msup><mi>x</mi><mn>2</mn></msup>`:                         `x^{2}`,
		`><semantics><mi>x</mi><annotation encoding=text/plain>ex</annotation></semantics>`:       `x`,
		`><semantics><mi>x</mi><annotation encoding=application/x-tex>y</annotation></semantics>`: `y`,
	} {
		math := dom.Find(htmltree.Parse([]byte("<math"+markup)), func(n *html.Node) bool { return n.Data == "math" })
		if got := TeX(math); got != want {
			t.Errorf("%s: got %s, want %s", markup, got, want)
		}
	}
}
