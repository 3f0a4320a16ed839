package urlx

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/net/publicsuffix"
)

// A ScopeMode says how much of the web a seed brings into a [Scope].
// The zero value means ScopeHost.
type ScopeMode string

// The modes. A site is a host and port, over http and https, with and without "www.".
const (
	ScopeHost   ScopeMode = "host"   // the seed's site
	ScopeDomain ScopeMode = "domain" // its registrable domain on any port; an IP address or a single label is itself
	ScopePath   ScopeMode = "path"   // its directory on its site, by whole segments: /docs/ has /docs and not /docs-old
	ScopeAny    ScopeMode = "any"    // every http(s) URL
)

// A Scope is the set of http(s) URLs that a crawl may follow. It is safe for
// concurrent use. It keeps 11 to 22 bytes for each root, and with ScopeDomain
// for each host met inside. Contains does the same work for many roots as for one.
type Scope struct {
	mode  ScopeMode
	fixed bool   // made from prefixes
	salt  uint64 // so that no page can aim for a collision
	roots hashSet
}

// NewScope returns a Scope that grows by mode as seeds are added. If there are
// prefixes, they alone are the scope and seeds add nothing. A prefix is read as
// by [Seed], and names a directory with or without the last slash.
func NewScope(mode ScopeMode, prefixes []string) (*Scope, error) {
	switch mode {
	case "", ScopeHost, ScopeDomain, ScopePath, ScopeAny:
	default:
		return nil, fmt.Errorf("unknown scope %q: use host, domain, path or any", mode)
	}
	s := &Scope{mode: mode, salt: rand.Uint64()}
	for _, prefix := range prefixes {
		u, err := Seed(prefix)
		if err != nil {
			return nil, fmt.Errorf("prefix: %w", err)
		}
		if u = (Normalizer{}).Clean(u); strings.Contains(u, "?") {
			return nil, fmt.Errorf("prefix %q has a query: give a directory", u)
		}
		s.mode = ScopePath
		s.Add(strings.TrimSuffix(u, "/") + "/")
	}
	s.fixed = len(prefixes) > 0
	return s, nil
}

// Root returns the shortest URL that stands for the seed's share of the scope:
// its origin and "/", or for ScopePath its origin and directory. Adding it is
// the same as adding the seed.
func (s *Scope) Root(seed string) string {
	seed, _, _ = CutUserinfo(seed)
	if s.mode == ScopePath {
		return Origin(seed) + directory(Path(seed))
	}
	return Origin(seed) + "/"
}

// Add brings in a seed's share, and reports whether any of it was new.
func (s *Scope) Add(seed string) (grew bool) {
	if s.fixed || s.mode == ScopeAny || !IsHTTP(seed) {
		return false
	}
	hash, found := s.find(strings.TrimSuffix(s.Root(seed), "/"))
	return !found && s.roots.add(hash)
}

// Site returns what the URLs of one site have in common: the [Host] without "www.".
func Site(u string) string { return strings.TrimPrefix(Host(u), "www.") }

// Contains reports whether u is in the scope.
func (s *Scope) Contains(u string) bool {
	if !IsHTTP(u) {
		return false
	}
	if s.mode == ScopeAny {
		return true
	}
	_, found := s.find(u)
	return found
}

// find looks for a root at or above u. If there is none, hash is what u would have as a root.
func (s *Scope) find(u string) (hash uint64, found bool) {
	if s.mode == ScopeDomain {
		return s.findDomain(Hostname(u))
	}
	hash = xxh3.HashStringSeed(Site(u), s.salt)
	if found = s.roots.has(hash); found || s.mode != ScopePath {
		return hash, found
	}
	path, ok := strings.CutPrefix(Path(u), "/")
	if !ok {
		return hash, false
	}
	if strings.Contains(path, "%") {
		path = string(appendNormalEscapes(nil, path))
	}
	for segment := range strings.SplitSeq(path, "/") {
		if hash = xxh3.HashStringSeed(segment, hash); s.roots.has(hash) {
			return hash, true
		}
	}
	return hash, false
}

// findDomain remembers the hosts that it finds, as the public suffix list is slow.
func (s *Scope) findDomain(hostname string) (hash uint64, found bool) {
	host := xxh3.HashStringSeed(hostname, s.salt)
	if s.roots.has(host) {
		return host, true
	}
	hash = xxh3.HashStringSeed(domain(hostname), s.salt)
	if found = s.roots.has(hash); found {
		s.roots.add(host)
	}
	return hash, found
}

// domain returns the registrable domain of a host, or the host if it has none.
func domain(hostname string) string {
	hostname = strings.TrimSuffix(hostname, ".")
	if _, ok := literal(hostname); ok || !strings.Contains(hostname, ".") {
		return hostname
	}
	if d, err := publicsuffix.EffectiveTLDPlusOne(hostname); err == nil {
		return d
	}
	return hostname
}
