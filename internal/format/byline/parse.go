package byline

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
)

const longestNames = 200

var (
	credit = regexp.MustCompile(`(?i)(?:^|[|·•–—,\d] ?)(?:(?:written|authored|posted|published|story|words|articles?) )?(?:by|von|par|por|auth?ors?|auteur)(?:[ :]+|$)`)
	// What follows the names in a byline.
	afterNames = regexp.MustCompile(`(?i)\s*[|·•/(]|\s[-–—]\s|,?\s(?:on|in|at|is|last|updated|published|posted|reviewed|edited)\b|,?\s*\b` + monthNames + `\.? \d|,?\s*\d`)
)

// names returns the names in a byline, or "" if it does not look like one.
func names(byline string) string {
	if len(byline) > 4*longestNames || strings.Contains(byline, "://") {
		return ""
	}
	for line := range strings.Lines(html.UnescapeString(byline)) {
		line = strings.Join(strings.Fields(line), " ")
		if at := credit.FindStringIndex(line); at != nil {
			line = line[at[1]:]
		}
		if at := afterNames.FindStringIndex(line); at != nil && strings.Contains(line, " ") {
			line = line[:at[0]]
		}
		switch line = strings.Trim(line, " ,:;-–—"); strings.ToLower(line) {
		case "", "about the author", "about author", "the author", "published", "posted", "updated", "written", "share":
		case "admin", "administrator", "unknown", "null", "undefined", "none":
			return ""
		default:
			const mostWords = 7 // in one name
			if len(line) > longestNames || strings.Count(line, " ") >= mostWords*(1+strings.Count(line, ",")) || !strings.ContainsFunc(line, unicode.IsLetter) {
				return ""
			}
			return line
		}
	}
	return ""
}

// properNames is like names, for the page's text, where only names in capitals count. A link may be a user's name too.
func properNames(byline string, isLink bool) string {
	found := names(byline)
	if isLink && !strings.Contains(found, " ") {
		return found
	}
	for i, word := range strings.Fields(found) {
		if first, _ := utf8.DecodeRuneInString(word); unicode.IsLower(first) && (i == 0 || !strings.Contains(particles, " "+word+" ")) {
			return ""
		}
	}
	return found
}

const particles = " and with und et y e de del della der den van von da di du dos la le bin al of the "

const monthNames = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`

var (
	yearFirst  = regexp.MustCompile(`\b(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?:\D|$)`)
	monthFirst = regexp.MustCompile(`(?i)\b` + monthNames + `\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})`)
	dayFirst   = regexp.MustCompile(`(?i)\b(\d\d?)(?:st|nd|rd|th|\.)?[ -](?:of )?` + monthNames + `[.,]?[ -](\d{4})`)
	yearLast   = regexp.MustCompile(`\b(\d\d?)([./-])(\d\d?)[./-](\d{4})\b`)
)

// date returns the first date in a text in ISO 8601, with its time if it is written that way, or "".
func date(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if !strings.Contains(text, "20") && !strings.Contains(text, "19") {
		return ""
	}
	for _, form := range [][2]string{
		{time.RFC3339, time.RFC3339}, {"2006-01-02T15:04:05Z0700", time.RFC3339}, {"2006-01-02T15:04Z07:00", time.RFC3339},
		{"2006-01-02T15:04:05", "2006-01-02T15:04:05"}, {"20060102", time.DateOnly},
	} {
		if t, err := time.Parse(form[0], strings.Replace(text, " ", "T", 1)); err == nil {
			if t.Year() < 1000 || t.Unix() == 0 { // a program's value for none
				return ""
			}
			return t.Format(form[1])
		}
	}
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return day(m[1], m[2], m[3])
	}
	if m := monthFirst.FindStringSubmatch(text); m != nil {
		return day(m[3], m[1], m[2])
	}
	if m := dayFirst.FindStringSubmatch(text); m != nil {
		return day(m[3], m[2], m[1])
	}
	m := yearLast.FindStringSubmatch(text)
	if m == nil {
		return ""
	}
	// 03/04/2025 is another day in another country, and so tells nothing.
	european, american := day(m[4], m[3], m[1]), day(m[4], m[1], m[3])
	switch {
	case m[2] == "." || american == "" || american == european:
		return european
	case european == "":
		return american
	}
	return ""
}

// day returns a date in ISO 8601, or "" if there is no such day. The month is a number or three letters.
func day(year, month, day string) string {
	m, err := strconv.Atoi(month)
	if err != nil {
		m = strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", strings.ToLower(month))/4 + 1
	}
	iso := fmt.Sprintf("%s-%02d-%02s", year, m, day)
	if _, err := time.Parse(time.DateOnly, iso); err != nil || year < "1000" {
		return ""
	}
	return iso
}

var dateInPath = regexp.MustCompile(`/((?:19|20)\d\d)[/-](\d\d?)[/-](\d\d?)(?:[/-]|$)`)

func dateInURL(url string) string {
	if m := dateInPath.FindStringSubmatch(url); m != nil {
		return day(m[1], m[2], m[3])
	}
	return ""
}
