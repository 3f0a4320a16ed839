package mdscan

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// anchors returns the ids and names in rendered Markdown, and one for each heading.
func anchors(rendered []byte) (names []string) {
	var heading *strings.Builder // while one is open
	repeats := map[string]int{}
	for z := html.NewTokenizer(bytes.NewReader(rendered)); z.Next() != html.ErrorToken; {
		token := z.Token()
		for _, a := range token.Attr {
			if a.Key == "id" || a.Key == "name" {
				names = append(names, a.Val)
			}
		}
		switch token.DataAtom {
		case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			if heading != nil {
				names = append(names, unique(slug(heading.String()), repeats))
			}
			if heading = nil; token.Type == html.StartTagToken {
				heading = new(strings.Builder)
			}
		}
		if heading != nil && token.Type == html.TextToken {
			heading.WriteString(token.Data)
		}
	}
	return names
}

// slug keeps the word characters and hyphens of a heading, in lower case, and
// makes a hyphen of each space.
func slug(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '-':
			return '-'
		case unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc, unicode.Other_Alphabetic, unicode.Join_Control):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// unique numbers the repeats of a slug: a, a-1, a-2.
func unique(slug string, repeats map[string]int) string {
	name := slug
	for repeats[name] > 0 {
		name = slug + "-" + strconv.Itoa(repeats[slug])
		repeats[slug]++
	}
	repeats[name] = 1
	return name
}
