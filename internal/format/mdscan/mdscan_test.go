package mdscan

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// found lists each link as "line:byte tag href text".
func found(doc *Doc) (links []string) {
	for _, l := range doc.Links {
		before := doc.Text[:l.Offset]
		links = append(links, strings.TrimSpace(fmt.Sprintf("%d:%d %s %s %s",
			1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n'), l.Tag, l.Href, l.Text)))
	}
	return links
}

func TestLinks(t *testing.T) {
	for source, want := range map[string][]string{
		`[a *b*](x.md#y "title") ![alt](<a b.png>)`:          {"1:9 a x.md#y a b", "1:33 img a b.png alt"},
		`[![badge](b.svg)](ci)`:                              {"1:11 img b.svg badge", "1:19 a ci badge"},
		`[a](x\_y?a&amp;b) [empty]()`:                        {"1:5 a x_y?a&b a"},
		"[a][r] [r]\n\n[r]: x\n[unused]: y\n[//]: # (note)":  {"3:6 a x a"},
		"<https://a.test/x>, www.b.test. me@c.test":          {"1:2 a https://a.test/x", "1:21 a http://www.b.test"},
		"(http://127.0.0.1:81/é_(b)), https://a.test/'":      {"1:2 a http://127.0.0.1:81/é_(b)", "1:31 a https://a.test/"},
		"See https://a.test/x.":                              {"1:5 a https://a.test/x"},
		"a <a href='x'>b</a>\n\n> <p>\n> <img src=y alt=z>":  {"1:12 a x b", "4:12 img y z"},
		"| a |\n|---|\n| [b](x) |":                           {"3:7 a x b"},
		"- a\n\t- [b](x)":                                    {"2:8 a x b"},
		"a[^1]\n\n[^1]: note [b](x)":                         {"3:16 a x b"},
		"---\nurl: https://a.test/\n---\n[a](x)":             {"4:5 a x a"},
		"---\n\n[a](x)\n\n---\n":                             {"3:5 a x a"},
		"The <script> tag\n\n<img src=x>":                    {"3:10 img x"},
		"`[a](x) <a href=x>` \\<a href=x>\n\n    [a](x)":     nil,
		"```\n[a](x) https://a.test/ <a href=x>\n```":        nil,
		"<!--\n\n[a](x) <a href=x>\n-->\na <!-- [a](x) -->.": nil,
	} {
		if diff := cmp.Diff(want, found(Scan([]byte(source)))); diff != "" {
			t.Errorf("%q (-want +got):\n%s", source, diff)
		}
	}
}

func TestAnchors(t *testing.T) {
	const source = "---\ntitle: No\n---\n# Set-up & run\n## `a_b()` *and* [C](x)\nSet-up & run\n---\n## Set-up & run-1\n" +
		"## Кофе, café?\n## 🚀 Go\n## 1.2 &lt;b&gt; <sup>c</sup>\nThe <title> tag <a name=n></a>\n\n<h2 id=i>In HTML</h2>\n\n```\n# code\n```"
	want := []string{"set-up--run", "a_b-and-c", "set-up--run-1", "set-up--run-1-1", "кофе-café", "-go", "12-b-c", "n", "i", "in-html"}
	if diff := cmp.Diff(want, Scan([]byte(source)).Anchors); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# Thé\n\n[a][r]\n\n[r]: é.md\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, source := range []string{clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), wide} {
		doc := Scan([]byte(source))
		if diff := cmp.Diff([]string{"5:6 a é.md a", "thé"}, append(found(doc), doc.Anchors...)); diff != "" {
			t.Errorf("%q: %s", source, diff)
		}
	}
}
