package check

import (
	"context"
	"path"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/transport"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// What can be wrong with a link by the look of it. Each is the reason of a problem.
const (
	faultScheme    stage.Reason = "mistyped_scheme"
	faultLocalFile stage.Reason = "local_file"
	faultBasePath  stage.Reason = "missing_base_path"
	faultOutside   stage.Reason = "outside_folder"
)

// skipHosted marks a link that only the site's host or CDN can answer.
const skipHosted stage.Reason = "hosted"

// readWritten is a step that sees the references as they are written, before they are resolved.
func (s *site) readWritten(_ context.Context, p *stage.Page) error {
	if !p.IsHTML() && p.ContentType != "text/css" {
		return nil
	}
	// An error page is shown under any URL, and has a base so that its styles are
	// found. Its generator means the anchors that it links to as its own.
	if p.Base != "" && path.Base(urlx.Path(p.URL)) == "404.html" {
		replaceRef(p, "#", p.URL)
	}
	if f, _ := s.folderOf(p.URL); f != nil && urlx.Path(f.base) != "/" {
		s.markMissingBase(f, p)
	}
	return nil
}

func replaceRef(p *stage.Page, from, to string) {
	for i := range p.Links {
		if p.Links[i].URL == from {
			p.Links[i].URL = to
		}
	}
	for i := range p.LinkDetails {
		if p.LinkDetails[i].URL == from {
			p.LinkDetails[i].URL = to
		}
	}
}

// markMissingBase marks the links that leave the base path, and would be right within
// it. The host's home page, and a URL written in full, are taken as meant.
func (s *site) markMissingBase(f *folder, p *stage.Page) {
	resolver := p.Resolver()
	for i := range p.Links {
		l := &p.Links[i]
		mayLeave := strings.HasPrefix(l.URL, "/") || strings.HasPrefix(l.URL, "../") || strings.HasPrefix(p.Base, "/")
		if !mayLeave || strings.Contains(l.URL, "//") {
			continue
		}
		url, err := resolver.Resolve(l.URL)
		if err != nil || urlx.Origin(url) != urlx.Origin(f.base) || s.inFolder(url) {
			continue
		}
		if name, ok := transport.File(f.names.Files, urlx.Path(url)); ok && !strings.HasPrefix(name, "index.htm") {
			l.Skip, l.Detail = faultBasePath, "it lacks the base path; the file is at "+urlx.Path(f.url(name))
		}
	}
}

// markSlip marks a resolved link that is not what it seems to be.
func (s *site) markSlip(l *stage.Link) {
	switch {
	case l.Skip == stage.SkipScheme:
		scheme, _, _ := strings.Cut(l.URL, ":")
		if meant := meantScheme(scheme); meant != "" {
			l.Skip, l.Detail = faultScheme, "the scheme looks like a slip for "+meant
		} else if (scheme == "file" || len(scheme) == len("C")) && l.Rel != "canonical" { // packaged manuals name their own files so
			l.Skip, l.Detail = faultLocalFile, "a file on the author's machine"
		}
	case l.Skip != "":
	case strings.Contains(l.URL, "/cdn-cgi/l/email-protection"): // Cloudflare's script makes it a mailto: again
		l.Skip = stage.SkipScheme
	case (strings.Contains(l.URL, "/cdn-cgi/") || strings.Contains(l.URL, "/.netlify/")) && s.inFolder(l.URL):
		l.Skip = skipHosted
	}
}

// meantScheme returns the common scheme that this one is one keystroke away from, if any.
func meantScheme(scheme string) string {
	if strings.HasPrefix(scheme, "www.") || scheme == "localhost" { // a host with its port
		return "http"
	}
	for _, common := range []string{"https", "http", "mailto"} {
		if oneEditApart(scheme, common) {
			return common
		}
	}
	return ""
}

// oneEditApart reports whether a letter is missing, extra or wrong, or two are swapped.
func oneEditApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
