package engine

import (
	"slices"
	"time"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A request that may not be repeated is announced first: it is committed as skipped,
// and sent only then. So a crawl that dies before its answer is committed leaves it
// skipped. While one is announced, the crawl is no more over than while seeds may come.

// announce sends j through the steps with no request, for the committer to announce.
func (s *scheduler) announce(j *job) *job {
	if j.host.announced == nil {
		j.host.announced = map[urlx.Key]bool{}
	}
	if !j.host.announced[j.Key] {
		s.progress.announced++
	}
	j.host.announced[j.Key], j.announcing = true, true
	s.newPage(j).Drop()
	return j
}

// announced lets jobs be sent whose announcements have been committed.
func (s *scheduler) announced(jobs []*job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for _, j := range jobs {
		if j.epoch == s.lease.current() {
			s.again(j, now)
		}
	}
}

// unsent returns the announced entries of a run that is over, which a later run may send.
func (s *scheduler) unsent() (entries []frontier.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress.announced == 0 {
		return nil
	}
	for _, h := range s.hosts.byName {
		waiting := slices.Clone(h.queue)
		for _, j := range h.retries {
			waiting = append(waiting, j.Entry)
		}
		for _, e := range waiting {
			if h.announced[e.Key] {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// pending reports whether some request has been announced, and is not finished.
func (s *scheduler) pending() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.progress.announced > 0
}

// mayHaveArrived reports whether the server may have got the page's request.
func mayHaveArrived(p *stage.Page) bool {
	return p.Status != 0 || p.Error != nil && !unreachable(p.Error)
}

func skipped(e frontier.Entry, reason stage.Reason, detail string) frontier.Done {
	e.Skip, e.Detail = reason, detail
	return frontier.Done{Entry: e}
}
