package engine

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/pipecrawl/pipecrawl/stage"
)

func TestGrades(t *testing.T) {
	gradeOf := func(r stage.Record, header http.Header) grade {
		r.URL = "http://a.test/page"
		return symptomOf(&stage.Page{Record: r, Response: &http.Response{Header: header}}).grade
	}
	for want, statuses := range map[grade][]int{
		served: {200, 204, 304}, ordinary: {400, 404, 410}, closed: {401, 403, 407}, failed: {408, 500, 502, 503, 504}, refused: {429},
	} {
		for _, status := range statuses {
			equal(t, fmt.Sprint("status ", status), gradeOf(stage.Record{Status: status}, nil), want)
		}
	}
	for err, want := range map[*stage.Error]grade{
		{Kind: stage.KindTimeout, Temporary: true}: failed, {Kind: stage.KindTLS}: closed, {Kind: stage.KindStage}: exempt, {Kind: stage.KindFile}: exempt,
		{Kind: stage.KindUnavailable}: refused,
	} {
		equal(t, string(err.Kind), gradeOf(stage.Record{Error: err}, nil), want)
	}
	equal(t, "a move", gradeOf(stage.Record{Status: 301, Location: "http://a.test/new"}, nil), ordinary)
	equal(t, "a way to log in", gradeOf(stage.Record{Status: 302, Location: "http://a.test/login?next=/page"}, nil), closed)
	equal(t, "a challenge", gradeOf(stage.Record{Status: 403}, http.Header{"Cf-Mitigated": {"challenge"}}), refused)
}

func TestPagesThatComeOutAlike(t *testing.T) {
	examined := func(title string, refs ...string) symptom {
		p := &stage.Page{Record: stage.Record{URL: "http://a.test/page", Status: 200, ContentType: "text/html", Title: title}}
		for _, ref := range refs {
			p.Links = append(p.Links, stage.Link{URL: ref})
		}
		s := symptomOf(p)
		s.examine(p, false)
		return s
	}
	for name, c := range map[string]struct {
		a, b  symptom
		alike bool
	}{
		"one title and as many links":  {examined("Shop", "/a"), examined("Shop", "/b"), true},
		"other titles":                 {examined("Tea", "/a"), examined("Tin", "/a"), false},
		"more links":                   {examined("Shop", "/a"), examined("Shop", "/a", "/b"), false},
		"dead ends with a request id":  {examined("Check 9f2c41d07a"), examined("Check 51be0c77d3"), true},
		"pages with an article number": {examined("Part 20240001", "/a"), examined("Part 20240002", "/a"), false},
	} {
		equal(t, name, c.a.fingerprint == c.b.fingerprint, c.alike)
	}
	equal(t, "links only to itself and elsewhere", examined("Sorry", "#top", "https://status.test/", "mailto:a@b.test").deadEnd, true)
	equal(t, "an absolute link into the site", examined("Sorry", "https://www.a.test/").deadEnd, false)
}
