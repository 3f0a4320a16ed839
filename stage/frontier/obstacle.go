package frontier

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
)

// An Obstacle is the error of a run in which no seed could be crawled. It
// describes what the first one ran into.
type Obstacle struct {
	URL    string
	Status int          // what the URL answered,
	Err    *stage.Error // or how it failed,
	Skip   stage.Reason // or why it has no record
	Detail string
	From   string // the seed, if URL is where it redirects to
}

func (o *Obstacle) Error() string {
	what := o.URL
	if o.From != "" {
		what = fmt.Sprintf("%s redirects to %s", o.From, o.URL)
	}
	why := o.Detail
	switch {
	case o.Skip == stage.SkipRobots:
		why = "robots.txt forbids it: " + why
	case why != "":
	case o.Err != nil:
		why = fmt.Sprintf("%s error: %s", o.Err.Kind, o.Err.Message)
	case o.Status != 0:
		why = strings.TrimSpace(fmt.Sprintf("status %d %s", o.Status, http.StatusText(o.Status)))
	default:
		why = "skipped: " + string(o.Skip)
	}
	return fmt.Sprintf("nothing could be crawled: %s: %s", what, why)
}
