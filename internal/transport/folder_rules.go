package transport

import (
	"io/fs"
	"net/http"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/format/redirects"
)

// readRules reads the folder's _redirects file, if it has one.
func readRules(files fs.FS) (redirects.Rules, error) {
	const name = "_redirects"
	if m, _ := locate(files, "/"+name); m.name != name {
		return nil, nil
	}
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	return redirects.Parse(text), nil
}

// applyRule answers as a rule of _redirects says.
func (f *folder) applyRule(req *http.Request, to string, status int) (*http.Response, error) {
	if status == http.StatusOK {
		target, _, _ := strings.Cut(to, "?")
		if rest, ok := strings.CutPrefix(target, f.dir+"/"); ok {
			if m, _ := f.locate("/" + rest); m.info != nil {
				// The page of an app that routes every URL does not make up for a missing image.
				if asked := req.URL.RawPath; IsHTML(m.name) && !IsHTML(asked) && contentType(asked) != unknownType {
					return respond(http.StatusNotFound), nil
				}
				return f.serveFile(req, m)
			}
		}
		status = http.StatusFound // the host would pass on what is there
	}
	resp := respond(status)
	if status/100 == 3 {
		resp.Header.Set("Location", to)
	}
	return resp, nil
}
