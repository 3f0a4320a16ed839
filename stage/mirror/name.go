package mirror

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// In bytes. Windows takes 260 characters for a path, with the folder's own.
const (
	maxSegment = 120
	maxPath    = 200
)

// extensions are those by which a browser knows a file's type; it is given the first.
var extensions = map[string][]string{
	"text/html": {".html", ".htm"}, "application/xhtml+xml": {".xhtml"}, "text/css": {".css"},
	"text/javascript": {".js", ".mjs"}, "application/javascript": {".js", ".mjs"}, "application/x-javascript": {".js", ".mjs"},
	"image/svg+xml": {".svg"}, "image/png": {".png"}, "image/jpeg": {".jpg", ".jpeg"}, "image/gif": {".gif"}, "image/webp": {".webp"},
	"image/avif": {".avif"}, "application/pdf": {".pdf"}, "video/mp4": {".mp4", ".m4v"}, "video/webm": {".webm"}, "audio/mpeg": {".mp3"},
	"application/rss+xml": {".xml", ".rss"}, "application/atom+xml": {".xml", ".atom"},
}

// running are the extensions of files whose scripts a browser runs.
var running = []string{".html", ".htm", ".shtml", ".xhtml", ".xht", ".svg", ".mht", ".mhtml"}

// wanted returns the segments of the name that a URL's file has if no other wants it.
func wanted(url, mediaType string) []string {
	urlPath, query, _ := strings.Cut(urlx.Target(url), "?")
	segments := strings.Split(strings.Replace(urlx.Host(url), ":", "_", 1)+urlPath, "/")
	last := len(segments) - 1
	for i, segment := range segments[:last] {
		segments[i] = shorten(safe(segment), maxSegment)
	}
	stem := safe(cmp.Or(segments[last], "index"))
	ext := extension(stem)
	stem = strings.TrimSuffix(stem, ext)
	switch known := extensions[mediaType]; {
	case known != nil && !slices.Contains(known, strings.ToLower(ext)):
		stem, ext = stem+ext, known[0]
	case known == nil && slices.Contains(running, strings.ToLower(ext)):
		stem, ext = stem+ext, ".txt" // what was served as text stays text
	}
	if more := query + strings.ReplaceAll(urlx.Route(url), "/", "_"); more != "" {
		stem += "@" + safe(strings.Replace(more, "#", "", 1))
		if ext == "" && slices.Contains(running, strings.ToLower(extension(stem))) {
			ext = ".txt"
		}
	}
	segments[last] = shorten(stem, maxSegment-len(ext)) + ext
	if len(strings.Join(segments, "/")) > maxPath {
		return []string{shorten(segments[0], maxPath/4), "_long", shorten(stem, maxPath/2) + ext}
	}
	return segments
}

// extension is like path.Ext, for one of a usual length.
func extension(name string) string {
	if ext := path.Ext(name); len(ext) <= len(".webmanifest") {
		return ext
	}
	return ""
}

// reserved matches the names of Windows's devices, and its short names such as PROGRA~1.
var reserved = regexp.MustCompile(`(?i)^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]|[^.]{1,6}~[0-9]+) *(\.|$)`)

// safe returns a segment of a URL as a name that every system takes, and none hides. It
// decodes the segment, but for what has to stay escaped.
func safe(segment string) string {
	var b strings.Builder
	text := urlx.Unescape(segment)
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		atEdge := (i == 0 || i+size == len(text)) && (r == '.' || r == ' ')
		if atEdge || r == utf8.RuneError || !unicode.IsPrint(r) || strings.ContainsRune(`<>:"/\|?*`, r) {
			for _, c := range []byte(text[i : i+size]) {
				fmt.Fprintf(&b, "%%%02X", c)
			}
		} else {
			b.WriteRune(r)
		}
		i += size
	}
	switch name := b.String(); {
	case !reserved.MatchString(name):
		return cmp.Or(name, "_")
	case strings.Contains(name, "~"):
		return "_" + strings.ReplaceAll(name, "~", "%7E")
	default:
		return "_" + name
	}
}

// shorten cuts a name to limit bytes, of which the last tell it from others that start alike.
func shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	tag := tagOf(name)
	return strings.ToValidUTF8(name[:limit-len(tag)], "") + tag
}

func tagOf(text string) string { return fmt.Sprintf("-%08x", uint32(xxh3.HashString(text))) }

// names are the files and folders of a copy, by a key that is equal for paths which
// some disk takes for one. The value is a folder's path, or "" for a file.
type names map[string]string

func nameKey(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(name)
	}
	return norm.NFD.String(cases.Fold().String(strings.ToUpper(norm.NFD.String(name))))
}

// keep takes note of a name that has been given.
func (n names) keep(name string) {
	n[nameKey(name)] = ""
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		n[nameKey(dir)] = dir
	}
}

// give returns a name for a URL's file that is not taken. Folders that differ only in case are one.
func (n names) give(url, mediaType string) string {
	var dir string
	segments := wanted(url, mediaType)
	for _, segment := range segments[:len(segments)-1] {
		for dir += segment; ; dir += "_" {
			if spelled, taken := n[nameKey(dir)]; !taken || spelled != "" {
				dir = cmp.Or(spelled, dir) + "/"
				break
			}
		}
	}
	name := dir + segments[len(segments)-1]
	ext := extension(segments[len(segments)-1])
	for stem, salt := strings.TrimSuffix(name, ext), url; ; salt += " " {
		if _, taken := n[nameKey(name)]; !taken {
			n.keep(name)
			return name
		}
		name = stem + tagOf(salt) + ext
	}
}
