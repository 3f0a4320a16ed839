package watch

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl"
)

// Metrics serves the stats in Prometheus's text format.
func Metrics(stats func() pipecrawl.Stats) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = io.WriteString(w, exposition(stats())) // the scraper has gone, if this fails
	})
}

func exposition(s pipecrawl.Stats) string {
	var m metrics
	labelled(&m, "pages_total", "Pages done, by status or error kind.", "outcome", s.Pages)
	labelled(&m, "skipped", "URLs found and not requested, by reason.", "reason", s.Skips)
	m.single("queued", "URLs that wait to be done.", s.TotalQueued())
	m.single("bytes_total", "Bytes of the pages' bodies.", int(s.Bytes))
	m.single("retries_total", "Requests that were tried again.", s.Retries)
	m.single("requests_in_flight", "Requests that have started and not ended.", len(s.Requests))
	m.single("hosts_waiting", "Hosts that wait out a delay or a back-off.", s.Waiting)
	labelled(&m, "host_limit", "Requests at once that a host in use may get now.", "host", s.Limits)

	queue, workers, pages, busy := map[string]int{}, map[string]int{}, map[string]int{}, map[string]float64{}
	for _, step := range s.Steps {
		queue[step.Name], workers[step.Name], pages[step.Name], busy[step.Name] = step.Queue, step.Workers, step.Pages, step.Busy.Seconds()
	}
	labelled(&m, "stage_queue", "Pages that wait for a worker.", "stage", queue)
	labelled(&m, "stage_workers", "Workers.", "stage", workers)
	labelled(&m, "stage_pages_total", "Pages processed.", "stage", pages)
	labelled(&m, "stage_busy_seconds_total", "Time that the workers spent on pages.", "stage", busy)
	return m.String()
}

type metrics struct{ strings.Builder }

func (m *metrics) declare(name, help string) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	m.printf("# HELP pipecrawl_%s %s\n# TYPE pipecrawl_%[1]s %[3]s\n", name, help, kind)
}

func (m *metrics) printf(format string, args ...any) { _, _ = fmt.Fprintf(m, format, args...) }

func (m *metrics) single(name, help string, value int) {
	m.declare(name, help)
	m.printf("pipecrawl_%s %d\n", name, value)
}

func labelled[K ~string, V int | float64](m *metrics, name, help, label string, values map[K]V) {
	m.declare(name, help)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, k := range slices.Sorted(maps.Keys(values)) {
		m.printf("pipecrawl_%s{%s=\"%s\"} %v\n", name, label, escape.Replace(string(k)), values[k])
	}
}
