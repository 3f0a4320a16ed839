package urlx

import (
	"slices"
	"strings"
)

// A route is a URL's path and query, in the words that an application routes by.
type route struct {
	segments []segment
	params   []param
}

// A segment is one part of a path, without its extension and its ;parameters.
type segment struct {
	text, extension string
	words           []string
}

type param struct {
	name  []string
	value string
}

func parseRoute(u string) route {
	path, query, _ := strings.Cut(Target(u), "?")
	r := route{segments: splitPath(path)}
	for pair := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' || c == ';' }) {
		name, value, _ := strings.Cut(pair, "=")
		r.params = append(r.params, param{splitWords(Unescape(name)), Unescape(value)})
	}
	return r
}

func splitPath(path string) (segments []segment) {
	for text := range strings.SplitSeq(path, "/") {
		text, _, _ = strings.Cut(text, ";")
		var extension string
		if dot := strings.LastIndexByte(text, '.'); dot > 0 {
			if end := strings.ToLower(text[dot+1:]); scripts[end] || files[end] || strings.HasSuffix(end, "html") || end == "htm" {
				text, extension = text[:dot], end
			}
		}
		if text != "" {
			segments = append(segments, segment{text, extension, splitWords(Unescape(text))})
		}
	}
	return segments
}

// routes returns the path, and the paths that the query holds.
func (r route) routes() [][]segment {
	routes := [][]segment{r.segments}
	for _, p := range r.params {
		if p.isRoute() && strings.Contains(p.value, "/") && !strings.Contains(p.value, "://") {
			routes = append(routes, splitPath(p.value))
		}
	}
	return routes
}

var (
	scripts = setOf("action ashx asp aspx cfm cgi do jsf json jsp jspa php pl")
	files   = setOf("avif css gif ico jpeg jpg js mjs mp3 mp4 otf pdf png svg ttf webm webp woff woff2 zip")
)

// isFile reports whether the path names an image, a script or the like, and the query no command.
func (r route) isFile() bool {
	return len(r.segments) > 0 && files[r.segments[len(r.segments)-1].extension] &&
		!slices.ContainsFunc(r.segments, segment.isScript) && !slices.ContainsFunc(r.params, param.isCommand)
}

func (s segment) isScript() bool { return scripts[s.extension] }
func (s segment) isHTML() bool   { return strings.Contains(s.extension, "htm") }
func (s segment) isID() bool     { return isID(s.text) }

func (p param) isRoute() bool { return len(p.name) == 1 && routeParams[p.name[0]] }

// isPage reports whether p picks a page by name, as in ?page=logout, and is no search.
func (p param) isPage() bool {
	return p.isRoute() && p.name[0] != "q" && (p.name[0] != "title" || strings.Contains(p.value, ":"))
}

func (p param) isCommand() bool {
	return len(p.name) == 1 && commandParams[p.name[0]] || len(p.name) > 1 && p.name[len(p.name)-1] == "action"
}

// isObject reports whether p names something to act on, as in ?id=7 or ?post=7.
func (p param) isObject() bool {
	name := strings.Join(p.name, "")
	return strings.HasSuffix(name, "id") || isID(p.value) && !slices.Contains([]string{"page", "v", "ver", "version"}, name)
}

// isID reports whether s is a number, a hash or a UUID.
func isID(s string) bool {
	const shortestHash = 12
	return isNumber(s) || len(s) >= shortestHash && isHex(strings.ReplaceAll(s, "-", ""))
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
func isHex(s string) bool    { return s != "" && strings.Trim(s, "0123456789abcdefABCDEF") == "" }

// splitWords returns the words of a name in lower case: "user", "logout" for
// User_LogOut. Bytes outside ASCII count as letters.
func splitWords(name string) (words []string) {
	isLower := func(c byte) bool { return 'a' <= c && c <= 'z' }
	isUpper := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	start := 0
	end := func(i int) {
		word, n := strings.ToLower(name[start:i]), len(words)
		switch {
		case word == "":
		case n > 0 && (words[n-1] == "log" || words[n-1] == "sign") && slices.Contains([]string{"in", "on", "out", "off"}, word):
			words[n-1] += word
		default:
			words = append(words, word)
		}
	}
	for i := range len(name) {
		switch c := name[i]; {
		case isUpper(c) && i > 0 && isLower(name[i-1]):
			end(i)
			start = i
		case !isUpper(c) && !isLower(c) && (c < '0' || c > '9') && c < 0x80:
			end(i)
			start = i + 1
		}
	}
	end(len(name))
	return words
}

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

func (s set) has(word string) bool { return s[word] }
