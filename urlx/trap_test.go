package urlx

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// crawl counts the pages of a site on which every URL answers, giving up past limit.
func crawl(t *testing.T, seed string, limit int, links func(page string) []string) int {
	t.Helper()
	queue, seen := []string{seed}, map[string]bool{seed: true}
	for i := 0; i < len(queue) && len(queue) <= limit; i++ {
		base := NewBase(queue[i])
		for _, ref := range links(queue[i]) {
			u, err := base.Resolve(ref)
			if err != nil {
				t.Fatal(err)
			}
			if !seen[u] && !IsTrap(u, queue[i]) {
				queue, seen[u] = append(queue, u), true
			}
		}
	}
	return len(queue)
}

func TestTrapsEnd(t *testing.T) {
	// In a link, {t} is the page's path and query, and {e} is the same escaped.
	for _, c := range []struct {
		seed, links string
		most        int
	}{
		{"/loop/", "again/", 10},
		{"/", "a/b/", 10},
		{"/", "0/", 10},
		{"/", "a/b/c/d/e/f/g/h/i/j/k/l/m/n/o/p/q/r/page.html", 10},
		{"/x/y/", "../y/y/", 10},
		{"/x/y/z/page", "/en{t}", 10},
		{"/x", "{t}/", 12},
		{"/", "a/ b/", 300},
		{"/", "a/ b/ c/", 3700},
		{"/", "a/i.html b/i.html c/i.html", 3700},
		{"/", "a/x/ b/y/ c/z/", 3700},
		{"/", "a/ b/ a-much-longer-name.html", 600},
		{"/x/y/z/page", "/en{t} /de{t} /fr{t}", 3700},
		{"/?x=1", "{t}&x=1", 10},
		{"/?q", "{t}&a=1 {t}&b=1 {t}&c=1", 3700},
		{"/?a=1&amp;", "{t}amp;", 10},
		{"/?dir=.", "{t}/a {t}/b", 300},
		{"/login", "/login?next={t}", 10},
		{"/login", "/login?next={e}", 10},
		{"/", "/login?next={e} /join?next={e}", 300},
		{"/x.html", "{t}a", 25},
		{"/x", "{t}.html", 10},
		{"/x", "{t};id=1", 10},
		{"/?page=1", "{t}1", 25},
	} {
		got := crawl(t, "http://a.test"+c.seed, c.most, func(page string) []string {
			return strings.Fields(strings.NewReplacer("{t}", Target(page), "{e}", url.QueryEscape(Target(page))).Replace(c.links))
		})
		if got > c.most {
			t.Errorf("links %q from %q: more than %d pages", c.links, c.seed, c.most)
		}
	}
}

func TestEscapingAgainEnds(t *testing.T) {
	for _, escape := range []*strings.Replacer{strings.NewReplacer("%", "%25"), strings.NewReplacer("&", "&amp;"), strings.NewReplacer("&", "&amp%3B")} {
		got := crawl(t, "http://a.test/?a=%2F&b=%2F&c", 12, func(page string) []string { return []string{escape.Replace(page)} })
		if got > 12 {
			t.Errorf("%q: no end", escape.Replace("%&"))
		}
	}
}

func TestRealSitesAreNoTraps(t *testing.T) {
	var deep, facets strings.Builder
	for i := range 100 {
		fmt.Fprintf(&deep, "/level%d", i)
		fmt.Fprintf(&facets, "&f=shop%%2Fshoes%%2F%d", i)
	}
	for _, target := range []string{
		"/maven2/org/apache/maven/maven/3.9/maven/maven-3.9.pom",
		"/spring/spring/tree/main/spring/src/main/java/org/spring/spring/A.java",
		"/p/node_modules/a/node_modules/b/node_modules/c/node_modules/d/node_modules/e/",
		"/a/a/a/x/a/a/a/", "/a/a/a/a/a/a/i.html", "/tiles/0/0/0/0/0.png", "/files/000/000/000/001/original/",
		"/2020/01/01/01/01/01/", "/item/00000000000000000001", "/?page=1000000000000", "/wiki/Aaaaaaaaaaaaaaaa",
		"/?a=1&b=1&c=1&d=1&e=1&f=1&g=1&h=1&i=1&j=1", "/?qty[]=1&qty[]=1&qty[]=1&qty[]=1&id=7",
		"/sso?to=%2Fa%3Fto%3D%252Fb%253Fto%253D%25252Fc", deep.String(), "/?q" + facets.String(),
	} {
		// Reach it from each of its prefixes, and each prefix from the one before.
		const origin = "http://a.test"
		u, last := origin+target, origin+"/"
		for i := len(last); i <= len(u); i++ {
			if IsTrap(u, u[:i]) || IsTrap(u[:i], u[:i-1]) || IsTrap(u[:i], last) {
				t.Errorf("%.80q is a trap after %d bytes", u, i)
				break
			}
			if strings.HasSuffix(u[:i], "/") {
				last = u[:i]
			}
		}
	}
}

func TestTrapDependsOnTheLinkingPage(t *testing.T) {
	const shard = "http://a.test/0/0/0/0/0/0/0/1/"
	for _, c := range []struct {
		u, from string
		want    bool
	}{
		{shard, "http://a.test/sitemap.xml", false},
		{shard + "next.html", shard, false},
		{shard + "images/", shard, false},
		{shard + "0/", shard, true},
		{"http://a.test" + strings.Repeat("/again", 20), "", true},
		{"http://a.test/#" + strings.Repeat("/again", 20), "", false},
	} {
		if IsTrap(c.u, c.from) != c.want {
			t.Errorf("IsTrap(%q, %q) = %v", c.u, c.from, !c.want)
		}
	}
}
