package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// A rig feeds attempts to one host's health, each begun after the one before has ended.
type rig struct {
	health
	in            situation
	events        uint64
	stood, voided int
}

// newRig returns a host that has served so many pages, and has more queued.
func newRig(pages int) *rig {
	r := &rig{in: situation{now: time.Unix(1e9, 0), patience: time.Minute, queued: true}}
	r.try(strings.Repeat("page ", pages))
	return r
}

// job returns an attempt that came out as the word says. Each "page" is like no other.
func (r *rig) job(url, word string) *job {
	r.events += 2
	p := &stage.Page{Record: stage.Record{URL: url, Status: 200, ContentType: "text/html", Title: word, Links: []stage.Link{{URL: "/", Skip: "seen"}}}}
	switch word {
	case "page":
		p.Title = url
	case "dead-end":
		p.Links = nil
	case "login", "notice":
		p.Status, p.Location = 302, "http://a.test/"+word
	case "wall":
	default:
		_, _ = fmt.Sscan(word, &p.Status) // the rest are statuses
	}
	j := &job{Entry: frontier.Entry{URL: url}, page: p, symptom: symptomOf(p), attempts: 1, started: r.events, ended: r.events + 1}
	if j.symptom.grade == served {
		j.symptom.examine(p, r.in.loggedIn)
	}
	return j
}

func (r *rig) try(words string) {
	for word := range strings.FieldsSeq(words) {
		r.observe(r.job(fmt.Sprint("http://a.test/", r.events), word), &r.in)
		r.decide()
	}
}

// decide lets the health review its attempts, and counts what it decides.
func (r *rig) decide() {
	r.review(&r.in)
	for _, j := range r.in.decided {
		if j.fate == void {
			r.voided++
		} else {
			r.stood++
		}
	}
	r.in.decided = nil
}

// answerProbe waits for the probe that is due, and returns how long that took.
func (r *rig) answerProbe(word string) time.Duration {
	q := r.healthCheck
	wait := q.due.Sub(r.in.now)
	r.in.now = q.due
	r.probed(r.job(q.probe.URL, word), &r.in)
	r.decide()
	return wait
}

func TestWhenAHostIsSuspected(t *testing.T) {
	for _, c := range []struct {
		attempts      string
		midway, atEnd bool
	}{
		{"page page page", false, false},
		{"503 503", false, true},
		{"503 503 503", true, true},
		{"403 500 429", true, true},
		{"503 503 page 503 503 page", false, false},
		{"404 404 404 404", false, false},
		{"404 404 404 404 404", false, true},
		{strings.Repeat("404 ", 8), true, true},
		{"wall", false, false},
		{"wall wall", false, true},
		{strings.Repeat("wall ", 8), true, true},
		{"notice notice", false, true},
		{"dead-end", false, true},
		{"dead-end page", false, false},
	} {
		r := newRig(10)
		r.try(c.attempts)
		equal(t, c.attempts+", with more queued", r.condition == suspected, c.midway)
		r.in.queued = false
		r.decide()
		equal(t, c.attempts+", at the end", r.condition == suspected, c.atEnd)
		if r.condition == working {
			equal(t, c.attempts+": attempts that stand", r.stood, 10+len(strings.Fields(c.attempts)))
		}
	}
}

func TestAnswersThatOvertakeOneAnother(t *testing.T) {
	t.Run("two alike count with another between them", func(t *testing.T) {
		r := newRig(3)
		for i, word := range []string{"wall", "page", "wall"} {
			j := r.job(fmt.Sprint("http://a.test/together", i), word)
			j.started = 0
			r.observe(j, &r.in)
		}
		r.in.queued = false
		r.decide()
		equal(t, "condition", r.condition, suspected)
	})
	t.Run("a page that is served during the probe does not cost the patience", func(t *testing.T) {
		r := newRig(10)
		r.try("503 503 503 page")
		r.answerProbe("503")
		equal(t, "condition", r.condition, down)
	})
}

func TestAProbeDecides(t *testing.T) {
	for _, word := range []string{"503", "403", "404", "login", "notice", "wall", "dead-end"} {
		suspect := func() (r *rig, attempts int) {
			for r = newRig(10); r.condition == working; attempts++ {
				r.try(word)
			}
			return r, attempts
		}
		t.Run(word+" on some pages", func(t *testing.T) {
			r, attempts := suspect()
			for r.condition == suspected {
				r.answerProbe("page")
			}
			equal(t, "condition", r.condition, working)
			equal(t, "attempts that stand, and void ones", []int{r.stood, r.voided}, []int{10 + attempts, 0})

			r.try(strings.Repeat(word+" ", attempts))
			equal(t, "condition after as many again", r.condition, working)
		})
		t.Run(word+" on all pages", func(t *testing.T) {
			r, attempts := suspect()
			r.answerProbe(word)
			equal(t, "condition", r.condition, down)
			equal(t, "attempts that stand, and void ones", []int{r.stood, r.voided}, []int{10, attempts})
			r.answerProbe("page")
			equal(t, "condition after a good probe", r.condition, working)
		})
	}
}

func TestAHostThatIsDown(t *testing.T) {
	waits := func(r *rig, word string) (seconds []int) {
		for r.try(strings.Repeat(word+" ", 3)); r.condition == suspected || r.condition == down; {
			seconds = append(seconds, int(r.answerProbe(word)/time.Second))
		}
		equal(t, "condition", r.condition, left)
		return seconds
	}
	equal(t, "waits, up to the patience", waits(newRig(10), "503"), []int{0, 1, 2, 4, 8, 15, 15, 15})
	equal(t, "waits for one that has never answered", waits(newRig(0), "503"), []int{0})
	loggedIn := newRig(10)
	loggedIn.in.loggedIn = true
	equal(t, "waits for a lapsed login", waits(loggedIn, "401"), []int{0})
}

func TestAPauseBeyondThePatience(t *testing.T) {
	r := newRig(10)
	r.paused(r.in.now.Add(40*time.Second), &r.in)
	equal(t, "condition after one pause", r.condition, working)
	r.in.now = r.in.now.Add(40 * time.Second)
	r.paused(r.in.now.Add(40*time.Second), &r.in)
	equal(t, "condition after two, with no page between", r.condition, left)
}

func TestARunThatEndsKeepsNoDoubtfulAnswer(t *testing.T) {
	r := newRig(10)
	r.try("404 403")
	r.end(&r.in)
	r.decide()
	equal(t, "attempts that stand, and void ones", []int{r.stood, r.voided}, []int{11, 1})
}

func TestChoosingWitnesses(t *testing.T) {
	r, known := newRig(0), witnesses{}
	for _, path := range []string{"/", "/docs/1", "/shop/1", "/docs/2"} {
		known.add(r.job("http://a.test"+path, "page"))
	}
	for word, want := range map[string][]string{"503": {"/docs/2"}, "404": {"/"}, "login": {"/docs/2", "/shop/index", "/"}} {
		suspect := r.job("http://a.test/docs/3", word)
		suspect.Depth, suspect.Referrer = 1, "http://a.test/shop/index"
		var got []string
		for _, w := range known.choose(suspect) {
			got = append(got, strings.TrimPrefix(w.url, "http://a.test"))
		}
		equal(t, "witnesses for "+word, got, want)
	}
	for i := range 100 {
		known.add(r.job(fmt.Sprintf("http://a.test/%d/", i), "page"))
	}
	equal(t, "witnesses kept", len(known), maxWitnesses)
	equal(t, "the first is kept", slices.IndexFunc(known, func(w witness) bool { return w.url == "http://a.test/" }), 0)
}
