package urlx

import (
	"fmt"
	"strings"
	"testing"
)

const (
	benchPage = "http://127.0.0.1:8103/java.base/java/util/concurrent/Future.html"
	benchLink = "http://127.0.0.1:8103/java.base/java/util/concurrent/ExecutorService.html"
)

func BenchmarkAppendResolve(b *testing.B) {
	for _, c := range [][2]string{
		{"relative", "../../java/lang/String.html"},
		{"absolute", "https://docs.oracle.com/x?y=1"},
		{"member", "Foo.html#bar(int,%5B%5D)"},
		{"fragment", "#x"},
		{"mailto", "mailto:someone@example.com"},
		{"non-ASCII", "/wiki/東京都の歴史"},
		{"IDN", "https://bücher.example/x"},
		{"8KiB/segments", strings.Repeat("a/", 4096)},
		{"2KiB/ftp", "ftp://a" + strings.Repeat("/", 2040)},
		{"2KiB/userinfo", "//" + strings.Repeat("é", 1000) + "@a/"},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			base := NewBase(benchPage)
			var buf []byte
			for b.Loop() {
				buf, _ = base.AppendResolve(buf[:0], c[1])
			}
		})
	}
}

func BenchmarkLink(b *testing.B) {
	run := func(name string, f func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				f()
			}
		})
	}
	base := NewBase(benchPage)
	run("NewBase", func() { NewBase(benchPage) })
	run("Resolve", func() { _, _ = base.Resolve("../../java/lang/String.html") })
	run("Key", func() { Normalizer{}.Key(benchLink) })
	run("Key/loose", func() { Normalizer{Loose: true}.Key(benchLink) })
	run("IsTrap", func() { IsTrap(benchLink, benchPage) })
	run("IsTrap/query", func() { IsTrap("https://example.com/search?q=a%20b&page=2&sort=new", benchPage) })
	run("IsTrap/deep", func() { IsTrap("https://example.com/a/b/c/d/e/f/g/h/i/j/k.html", benchPage) })
	run("HostZone", func() { HostZone("https://docs.example.com/x") })
}

func BenchmarkContains(b *testing.B) {
	for _, mode := range []ScopeMode{ScopeHost, ScopeDomain, ScopePath} {
		for _, roots := range []int{1, 1_000_000} {
			b.Run(fmt.Sprint(mode, "/", roots), func(b *testing.B) {
				b.ReportAllocs()
				s := newScope(b, mode)
				for i := range roots {
					s.Add(fmt.Sprintf("https://docs.example%d.com/api/", i))
				}
				for b.Loop() {
					s.Contains("https://docs.example0.com/api/java.base/java/lang/String.html")
				}
			})
		}
	}
}
