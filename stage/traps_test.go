package stage

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkTraps has pages of 40 kB with 150 links, a tenth of them new, and a new image.
func BenchmarkTraps(b *testing.B) {
	body := []byte(strings.Repeat(`<div class="row"><p>Some words that every page has, and <a href="/a/link">a link</a></p></div>`, 430))
	for name, format := range map[string]string{
		"plain": "http://h/docs/page-%d.html", "query": "http://h/view.php?f=3&t=%d&sort=new", "dated": "http://h/2027/01/02/post-%d/",
	} {
		b.Run(name, func(b *testing.B) {
			var traps Traps
			for n := 10000; b.Loop(); n += 15 {
				b.StopTimer()
				p := &Page{Record: Record{URL: fmt.Sprintf(format, n), Status: 200, ContentType: "text/html"}}
				p.SetBody(fmt.Appendf(body, "<img src=%d.png>", n))
				for i := range 150 {
					p.Links = append(p.Links, Link{URL: fmt.Sprintf(format, n+i)})
				}
				_ = Normalize{}.Process(b.Context(), p)
				b.StartTimer()
				_ = traps.Process(b.Context(), p)
			}
		})
	}
}
