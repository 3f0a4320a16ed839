package urlx

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func newScope(t testing.TB, mode ScopeMode, prefixes ...string) *Scope {
	t.Helper()
	s, err := NewScope(mode, prefixes)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestScope(t *testing.T) {
	for _, c := range []struct {
		mode                          ScopeMode
		prefixes, seed, root, in, out string
	}{
		{"", "", "http://u:p@a.test/x/y", "http://a.test/",
			"https://a.test/z http://www.a.test/ http://v@a.test/",
			"http://a.test:81/ http://b.a.test/ http://a.test.b/ http://a.test@b.test/ ftp://a.test/"},
		{ScopeHost, "", "https://www.a.test:81/", "https://www.a.test:81/", "http://a.test:81/", "https://a.test/"},
		{ScopeDomain, "", "http://x.a.co.uk/y", "http://x.a.co.uk/",
			"https://a.co.uk:81/ http://y.z.a.co.uk./", "http://b.co.uk/ http://co.uk/ http://aa.co.uk/"},
		{ScopeDomain, "", "http://a.github.io/", "http://a.github.io/", "http://x.a.github.io/", "http://b.github.io/"},
		{ScopeDomain, "", "http://10.0.0.1/", "http://10.0.0.1/", "http://10.0.0.1:81/", "http://11.0.0.1/"},
		{ScopeDomain, "", "http://wiki/", "http://wiki/", "http://wiki/x", "http://a.wiki/"},
		{ScopePath, "", "http://a.test/docs/i.html?x=/y/#/z/", "http://a.test/docs/",
			"http://a.test/docs http://a.test/docs?x https://www.a.test/docs/a/b http://a.test/%64ocs/",
			"http://a.test/ http://a.test/docs-old http://a.test/Docs/ http://a.test/docs%2Fa http://a.test/?/docs/ http://b.test/docs/"},
		{ScopePath, "", "http://a.test/docs", "http://a.test/", "http://a.test/ http://a.test/x/y", "http://b.test/"},
		{ScopePath, "", "http://a.test/a//", "http://a.test/a//", "http://a.test/a//b", "http://a.test/a/b"},
		{ScopeAny, "", "http://a.test/x/", "http://a.test/", "https://b.test/", "mailto:a@b.test"},
		{ScopeAny, "a.test/docs https://B.test/é/ c.test", "http://d.test/", "http://d.test/",
			"http://a.test/docs/x http://b.test/%c3%a9 http://c.test/x", "http://d.test/ http://a.test/ http://a.test/docs-old"},
	} {
		for _, added := range []string{c.seed, c.root} {
			s := newScope(t, c.mode, strings.Fields(c.prefixes)...)
			if got := s.Root(added); got != c.root {
				t.Errorf("%s: Root(%q) = %q, want %q", c.mode, added, got, c.root)
			}
			if first, again := s.Add(added), s.Add(c.seed); first != (c.mode != ScopeAny) || again {
				t.Errorf("%s: Add(%q) = %v, then %v", c.mode, added, first, again)
			}
			for _, u := range strings.Fields(c.in + " " + c.out) {
				if want := slices.Contains(strings.Fields(c.in), u); s.Contains(u) != want {
					t.Errorf("%s of %q: Contains(%q) = %v", c.mode, added, u, !want)
				}
			}
		}
	}
}

func TestScopeGrowsOnlyUpwards(t *testing.T) {
	s := newScope(t, ScopePath)
	got := []bool{s.Add("http://a.test/a/b/"), s.Add("http://a.test/a/b/c/"), s.Add("http://a.test/a/")}
	if want := []bool{true, false, true}; !slices.Equal(got, want) {
		t.Errorf("grew = %v, want %v", got, want)
	}
}

func TestNewScopeErrors(t *testing.T) {
	if _, err := NewScope("site", nil); err == nil || !strings.Contains(err.Error(), `"site"`) {
		t.Errorf("unknown mode: %v", err)
	}
	for _, prefix := range []string{"/docs", "ftp://a.test/", "http://a.test/?x"} {
		if _, err := NewScope("", []string{prefix}); err == nil || !strings.Contains(err.Error(), prefix) {
			t.Errorf("prefix %q: %v", prefix, err)
		}
	}
}

func TestScopeConcurrently(t *testing.T) {
	const sites = 5000
	s := newScope(t, ScopeHost)
	var grew atomic.Int64
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range sites {
				if s.Add(fmt.Sprintf("http://%d.test/", i)) {
					grew.Add(1)
				}
				if !s.Contains(fmt.Sprintf("http://%d.test/", i/2)) || s.Contains(fmt.Sprintf("http://%d.other/", i)) {
					t.Errorf("wrong answer after %d sites", i)
				}
			}
		})
	}
	wg.Wait()
	if grew.Load() != sites {
		t.Errorf("grew %d times, want %d", grew.Load(), sites)
	}
}
