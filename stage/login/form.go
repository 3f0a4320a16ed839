package login

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// An htmlForm is a form element that has a password field.
type htmlForm struct {
	node     *html.Node
	controls []*html.Node // that are not disabled, in document order
}

// passwordForms returns the forms of a page that have a password field.
func passwordForms(doc *html.Node) (forms []*htmlForm) {
	var controls []*html.Node
	owners, byID := map[*html.Node]*htmlForm{}, map[string]*htmlForm{}
	var last *htmlForm
	for n := range doc.Descendants() {
		switch n.DataAtom {
		case atom.Form:
			last = &htmlForm{node: n}
			forms, byID[dom.Attr(n, "id")] = append(forms, last), last
		case atom.Input, atom.Button, atom.Select, atom.Textarea:
			// A form between the rows of a table is left empty by the parser, and owns what follows it.
			if last != nil && (last.node.FirstChild == nil || within(n, last.node)) {
				owners[n] = last
			}
			controls = append(controls, n)
		}
	}
	for _, n := range controls {
		owner := owners[n]
		if id := dom.Attr(n, "form"); id != "" {
			owner = byID[id]
		}
		if owner != nil && !has(n, "disabled") {
			owner.controls = append(owner.controls, n)
		}
	}
	return slices.DeleteFunc(forms, func(f *htmlForm) bool { return len(f.names("password")) == 0 })
}

func within(n, ancestor *html.Node) bool {
	for n != nil && n != ancestor {
		n = n.Parent
	}
	return n != nil
}

func has(n *html.Node, attr string) bool {
	_, found := dom.Lookup(n, attr)
	return found
}

func typeOf(n *html.Node) string {
	switch kind := strings.ToLower(dom.Attr(n, "type")); n.DataAtom {
	case atom.Input:
		return cmp.Or(kind, "text")
	case atom.Button:
		return cmp.Or(kind, "submit")
	}
	return n.Data
}

// names returns the names of the controls of these types, or of all.
func (f *htmlForm) names(types ...string) (names []string) {
	for _, n := range f.controls {
		if name := dom.Attr(n, "name"); name != "" && (types == nil || slices.Contains(types, typeOf(n))) {
			names = append(names, name)
		}
	}
	return names
}

// typed returns the names of the controls that a person types in.
func (f *htmlForm) typed() []string { return f.names("text", "email", "tel", "number", "password") }

// choose returns the form that has the most of the fields. Of those it takes the one
// with the least to type, as a form to sign up asks for more than one to log in.
func choose(forms []*htmlForm, fields map[string]string) *htmlForm {
	lacking := func(f *htmlForm) int { return len(f.lacks(fields)) }
	return slices.MinFunc(forms, func(a, b *htmlForm) int { return cmp.Or(lacking(a)-lacking(b), len(a.typed())-len(b.typed())) })
}

// lacks returns the fields that the form has no control for.
func (f *htmlForm) lacks(fields map[string]string) []string {
	names := f.names()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool { return slices.Contains(names, name) })
}

// check finds a mistyped name before it costs an attempt. A field that the form lacks
// is allowed if nothing is left to type, as a script may add one.
func (f *htmlForm) check(fields map[string]string) error {
	given := func(name string) bool { return fields[name] != "" }
	unfilled := slices.DeleteFunc(f.typed(), given)
	if !slices.ContainsFunc(f.names("password"), given) || len(unfilled) > 0 && len(f.lacks(fields)) > 0 {
		return fmt.Errorf("the form has the fields %q, and there is no value for %q", f.typed(), unfilled)
	}
	return nil
}

// submit returns the URL and the request that pressing Enter in the filled form of page p makes.
func (f *htmlForm) submit(p *stage.Page, fields map[string]string) (string, *stage.Request, error) {
	action, method := dom.Attr(f.node, "action"), dom.Attr(f.node, "method")
	var button *html.Node
	if i := slices.IndexFunc(f.controls, func(n *html.Node) bool { return typeOf(n) == "submit" || typeOf(n) == "image" }); i >= 0 {
		button = f.controls[i]
		action, method = cmp.Or(dom.Attr(button, "formaction"), action), cmp.Or(dom.Attr(button, "formmethod"), method)
	}
	if !strings.EqualFold(method, http.MethodPost) {
		return "", nil, errors.New("the form is not posted, so a script sends it or the password would be in a URL; log in with a browser, and use its cookies")
	}
	base := baseOf(p)
	target, err := base.Resolve(cmp.Or(strings.TrimSpace(action), p.URL))
	if err != nil {
		return "", nil, fmt.Errorf("the form's action is no URL: %w", err)
	}

	escape := url.QueryEscape
	if base.Query != nil && !strings.Contains(strings.ToLower(dom.Attr(f.node, "accept-charset")), "utf-8") {
		escape = func(text string) string {
			encoded, _ := encoding.HTMLEscapeUnsupported(base.Query.NewEncoder()).String(text) // it has no other failure
			return url.QueryEscape(encoded)
		}
	}
	var pairs []string
	for _, n := range f.controls {
		name := dom.Attr(n, "name")
		if _, given := fields[name]; name != "" && !given {
			for _, value := range values(n, n == button) {
				pairs = append(pairs, escape(name)+"="+escape(value))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pairs = append(pairs, escape(name)+"="+escape(fields[name]))
	}
	request := &stage.Request{Method: http.MethodPost, ContentType: "application/x-www-form-urlencoded", Body: strings.Join(pairs, "&")}
	return urlx.Normalizer{}.Clean(target), request, nil
}

// values returns what a control sends that nobody has touched.
func values(n *html.Node, pressed bool) []string {
	value, found := dom.Lookup(n, "value")
	switch typeOf(n) {
	case "checkbox", "radio":
		if !has(n, "checked") {
			return nil
		} else if !found {
			value = "on"
		}
	case "submit", "image", "button", "reset", "file":
		if !pressed {
			return nil
		}
	case "textarea":
		value = dom.Verbatim(n)
	case "select":
		return selected(n)
	}
	return []string{value}
}

func selected(list *html.Node) (chosen []string) {
	var first []string
	for n := range list.Descendants() {
		if n.DataAtom != atom.Option || has(n, "disabled") {
			continue
		}
		value, found := dom.Lookup(n, "value")
		if !found {
			value = dom.Line(n)
		}
		if has(n, "selected") {
			chosen = append(chosen, value)
		} else if first == nil {
			first = []string{value}
		}
	}
	if chosen == nil && !has(list, "multiple") {
		return first
	}
	return chosen
}
