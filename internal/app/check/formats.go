package check

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/plain"
)

// JSON returns a line for each problem. The known ones are among them, so that
// the result can be the next baseline.
func (r *Result) JSON() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for i := range r.Problems {
		_ = encoder.Encode(&r.Problems[i]) // neither the type nor a Buffer can fail
	}
	return out.Bytes()
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns a report with a test case for each problem, which is skipped
// unless it fails the check, and one that says whether the check was complete.
func (r *Result) JUnit() []byte {
	suite := junitSuite{Name: "pipecrawl check", Tests: 1 + len(r.Problems), Failures: r.Failures()}
	suite.Skipped = len(r.Problems) - suite.Failures
	complete := junitCase{Class: "check", Name: "the check is complete", Output: r.Summary()}
	if len(r.Gaps) > 0 {
		suite.Errors, complete.Error = 1, &junitOutcome{Message: plain.Line(strings.Join(r.Gaps, "; "))}
	}
	suite.Cases = append(suite.Cases, complete)
	for i := range r.Problems {
		p := &r.Problems[i]
		var places strings.Builder
		for _, ref := range p.Referrers {
			places.WriteString(ref.describe() + "\n")
		}
		outcome := &junitOutcome{Message: p.why(), Text: places.String()}
		c := junitCase{Class: string(p.Verdict), Name: p.URL, Skipped: outcome}
		if p.Fails {
			c.Failure, c.Skipped = outcome, nil
		}
		if len(p.Referrers) > 0 && p.Referrers[0].File != "" {
			c.File, c.Line = filepath.ToSlash(p.Referrers[0].File), p.Referrers[0].Line
		}
		suite.Cases = append(suite.Cases, c)
	}
	out, _ := xml.MarshalIndent(struct { // these types cannot fail
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, out)
}

// GitHub returns workflow commands that annotate the problems which the baseline
// does not have: at most so many links to each, or all for 0. GitHub shows only a
// step's first ten errors, so each problem has one before any has a second.
func (r *Result) GitHub(most int) []byte {
	var first, further []string
	for _, gap := range r.Gaps {
		first = append(first, annotation("error", "title=incomplete check", plain.Line(gap)))
	}
	for i := range r.Problems {
		if p := &r.Problems[i]; !p.Known {
			all := p.annotations(most)
			first, further = append(first, all[0]), append(further, all[1:]...)
		}
	}
	return []byte(strings.Join(append(first, further...), ""))
}

// annotations returns at least one: errors if p fails the check, or else warnings.
func (p *Problem) annotations(most int) (all []string) {
	level, title, message := "warning", "title="+string(p.Verdict)+" link", p.URL+" ("+p.why()+")"
	if p.Fails {
		level = "error"
	}
	shown, rest := p.abridge(most)
	served := []string{message} // links with no file to annotate share one annotation
	for _, ref := range shown {
		if ref.File == "" {
			served = append(served, ref.describe())
			continue
		}
		place := "file=" + inProperty.Replace(plain.Line(filepath.ToSlash(ref.File)))
		if ref.Line > 0 {
			place += fmt.Sprintf(",line=%d,col=%d", ref.Line, ref.Col)
		}
		all = append(all, annotation(level, place+","+title, message, ref.describe(), rest))
	}
	if len(served) > 1 || len(shown) == 0 {
		all = append(all, annotation(level, title, append(served, rest)...))
	}
	return all
}

var (
	inMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	inProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func annotation(level, properties string, lines ...string) string {
	return fmt.Sprintf("::%s %s::%s\n", level, properties, inMessage.Replace(strings.TrimSpace(strings.Join(lines, "\n"))))
}
