package transport

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/pipecrawl/pipecrawl/internal/format/redirects"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// InFolder reports whether u is under the base URL of one of Options.Folders.
func (c *Client) InFolder(u string) bool {
	return len(c.folders) > 0 && c.folders.holding(urlx.Origin(u), urlx.Path(u)) != nil
}

// File returns the name of the file that answers urlPath, which is
// percent-encoded, has no query and is relative to the folder's base. For a
// directory it is the index page, with or without the final slash.
func File(fsys fs.FS, urlPath string) (name string, ok bool) {
	m, _ := locate(fsys, urlPath)
	return m.name, m.info != nil
}

type folder struct {
	origin string
	dir    string // the base's path, without its final slash
	files  fs.FS
	names  *Speller
	rules  func() (redirects.Rules, error)
}

// folders has the longest base first, so that the innermost folder answers.
type folders []folder

func newFolders(bases map[string]fs.FS) folders {
	var all folders
	for base, files := range bases {
		rules := sync.OnceValues(func() (redirects.Rules, error) { return readRules(files) })
		all = append(all, folder{urlx.Origin(base), strings.TrimSuffix(urlx.Path(base), "/"), files, &Speller{Files: files}, rules})
	}
	slices.SortFunc(all, func(a, b folder) int { return len(b.dir) - len(a.dir) })
	return all
}

func (all folders) holding(origin, urlPath string) *folder {
	for i, f := range all {
		if rest, ok := strings.CutPrefix(urlPath, f.dir); ok && f.origin == origin && (rest == "" || rest[0] == '/') {
			return &all[i]
		}
	}
	return nil
}

// answer returns neither a response nor an error if req is for the network.
func (all folders) answer(req *http.Request, origin string, reach urlx.Zone) (*http.Response, error) {
	if !slices.ContainsFunc(all, func(f folder) bool { return f.origin == origin }) {
		return nil, nil
	}
	f := all.holding(origin, req.URL.RawPath)
	local := f != nil || underLocalhost(req.URL.Hostname())
	allowed := reach&urlx.Folder != 0
	switch {
	case local && !allowed:
		return nil, refusal(req.URL.Hostname(), urlx.Folder)
	case f != nil:
		return f.serve(req)
	case local || allowed && req.URL.RawPath == "/robots.txt":
		return respond(http.StatusNotFound), nil
	}
	return nil, nil
}

func (f *folder) serve(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet && req.Method != http.MethodHead {
		return respond(http.StatusMethodNotAllowed), nil
	}
	rules, err := f.rules()
	if err != nil {
		return nil, err
	}
	urlPath := req.URL.RawPath
	if len(rules) == 0 {
		if m := f.openPage(req); m.file != nil {
			return f.serveFile(req, m)
		}
	}
	m, err := f.locate(urlPath[len(f.dir):])
	switch to, status := rules.Match(f.origin, urlPath, req.URL.RawQuery, m.info != nil); {
	case err != nil:
		return nil, unreadable(m.name, err)
	case status != 0:
		return f.applyRule(req, to, status)
	case m.info == nil:
		return respond(http.StatusNotFound), nil
	case m.index && !strings.HasSuffix(urlPath, "/"):
		// With the origin, a path that starts with "//" is not taken for a host.
		location := f.origin + urlPath + "/"
		if req.URL.ForceQuery {
			location += "?" + req.URL.RawQuery
		}
		resp := respond(http.StatusMovedPermanently)
		resp.Header.Set("Location", location)
		return resp, nil
	}
	return f.serveFile(req, m)
}

// openPage is a short cut for most of a crawl's requests: those for the whole
// of an HTML file in a [Dir], by its own name.
func (f *folder) openPage(req *http.Request) (m match) {
	dir, ok := f.files.(*Dir)
	if ok && req.Method == http.MethodGet && req.Header.Get("If-None-Match") == "" && strings.HasSuffix(req.URL.RawPath, ".html") {
		if m.name = FileName(req.URL.RawPath[len(f.dir):]); f.names.Spell(m.name) == m.name {
			m.file, m.info = dir.openRegular(m.name)
		}
	}
	return m
}

func (f *folder) serveFile(req *http.Request, m match) (*http.Response, error) {
	resp := respond(http.StatusOK)
	// Without a time there is no validator: size alone would hide most edits.
	if modified := m.info.ModTime(); !modified.IsZero() {
		etag := fmt.Sprintf(`"%x-%x"`, m.info.Size(), modified.UnixNano())
		if strings.Contains(req.Header.Get("If-None-Match"), etag) {
			resp = respond(http.StatusNotModified)
		}
		resp.Header.Set("Etag", etag)
		resp.Header.Set("Last-Modified", modified.UTC().Format(http.TimeFormat))
	}
	if resp.StatusCode == http.StatusNotModified {
		return resp, nil
	}
	resp.ContentLength = m.info.Size()
	resp.Header.Set("Content-Length", strconv.FormatInt(resp.ContentLength, 10))
	resp.Header.Set("Content-Type", contentType(m.name))
	if req.Method != http.MethodGet {
		return resp, nil
	}
	if m.file == nil {
		var err error
		if m.file, err = f.files.Open(m.name); err != nil {
			return nil, unreadable(m.name, err)
		}
	}
	resp.Body = fileBody{m.file, m.name}
	return resp, nil
}

// A match is the file that answers a path. Its info is nil if there is none.
type match struct {
	name  string
	info  fs.FileInfo
	index bool    // it is the index page of the directory that the path names
	file  fs.File // if it is open already
}

// FileName returns the name that a path, as for [File], spells in a folder.
func FileName(urlPath string) string { return path.Clean("./" + urlx.Unescape(urlPath)) }

// locate finds only a file whose name has the path's letter case, whatever the disk.
func (f *folder) locate(urlPath string) (match, error) {
	m, err := locate(f.files, urlPath)
	if m.info != nil && f.names.Spell(m.name) != m.name {
		return match{}, nil
	}
	return m, err
}

// locate finds a regular file without opening any, since opening a FIFO blocks.
func locate(fsys fs.FS, urlPath string) (match, error) {
	name := FileName(urlPath)
	if !fs.ValidPath(name) {
		return match{}, nil
	}
	suffixes := []string{"", ".html", "/index.html", "/index.htm"}
	if name == "." || strings.HasSuffix(urlPath, "/") {
		suffixes = suffixes[2:]
	}
	for _, suffix := range suffixes {
		candidate := strings.TrimPrefix(name+suffix, "./")
		info, err := fs.Stat(fsys, candidate)
		if err == nil && info.Mode().IsRegular() {
			return match{name: candidate, info: info, index: strings.HasPrefix(suffix, "/")}, nil
		}
		// A bad name, a dangling link and a link out of the folder fail in many
		// ways, which all mean that there is no such file. These do not.
		for _, fault := range []error{fs.ErrPermission, syscall.EIO, syscall.EMFILE, syscall.ENFILE} {
			if errors.Is(err, fault) {
				return match{name: candidate}, err
			}
		}
	}
	return match{}, nil
}

func respond(status int) *http.Response {
	return &http.Response{
		Status:     strconv.Itoa(status) + " " + http.StatusText(status),
		StatusCode: status,
		Proto:      "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{},
		Body:   http.NoBody,
	}
}

// A fileBody marks its errors as a file's.
type fileBody struct {
	fs.File
	name string
}

func (b fileBody) Read(p []byte) (int, error) {
	n, err := b.File.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // io.Reader promises EOF itself
		err = unreadable(b.name, err)
	}
	return n, err
}

func unreadable(name string, err error) error {
	return &failure{kind: "file", message: "cannot read " + name + ": " + rootCause(err).Error()}
}
