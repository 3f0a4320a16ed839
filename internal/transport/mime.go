package transport

import (
	"path"
	"strings"
)

// IsHTML reports whether a folder serves the named file as HTML or XHTML.
func IsHTML(name string) bool { return strings.Contains(contentType(name), "html") }

// IsMarkdown reports whether a folder serves the named file as Markdown.
func IsMarkdown(name string) bool { return contentType(name) == "text/markdown" }

const unknownType = "application/octet-stream"

// contentType gives a file's type by its extension. Package mime would answer
// differently on each machine, and add a charset that overrides the page's own.
func contentType(name string) string {
	switch ext := strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")); ext {
	case "html", "htm", "shtml":
		return "text/html"
	case "css", "csv":
		return "text/" + ext
	case "js", "mjs":
		return "text/javascript"
	case "md", "markdown":
		return "text/markdown"
	case "txt":
		return "text/plain"
	case "json", "pdf", "wasm", "xml", "zip":
		return "application/" + ext
	case "atom", "rss", "xhtml":
		return "application/" + ext + "+xml"
	case "webmanifest":
		return "application/manifest+json"
	case "gz":
		return "application/gzip"
	case "avif", "bmp", "gif", "png", "webp":
		return "image/" + ext
	case "jpg", "jpeg":
		return "image/jpeg"
	case "svg":
		return "image/svg+xml"
	case "ico":
		return "image/vnd.microsoft.icon"
	case "otf", "ttf", "woff", "woff2":
		return "font/" + ext
	case "mp4", "webm":
		return "video/" + ext
	case "ogg", "wav":
		return "audio/" + ext
	case "mp3":
		return "audio/mpeg"
	}
	return unknownType
}
