//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A job is a command to be measured. Its stdout is discarded.
type job struct {
	name   string
	argv   []string
	exits  []int  // codes besides 0 that are no failure
	before func() // not measured, like after
	after  func(stderr string)
	bare   bool // so short that measuring its memory would show in its time

	crashes int // how many times in a row it may crash, and be run again
}

// A sample is what one run took.
type sample struct{ wall, cpu, megabytes float64 }

func (b *bench) crawler(name string, args ...string) job {
	return job{name: name, argv: append([]string{b.pipecrawl}, args...)}
}

func (b *bench) once(j job) sample {
	if j.before != nil {
		j.before()
	}
	// A child of ours would count our own memory in its peak. One of time's does not.
	argv := j.argv
	if !j.bare {
		argv = append([]string{"time", "-q", "-f", "%M", "-o", b.file("peak")}, argv...)
	}
	cmd := b.command(argv[0], argv[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	check(cmd.Start())
	defer time.AfterFunc(longestRun, func() { _ = cmd.Cancel() }).Stop()
	err := cmd.Wait()
	s := sample{wall: time.Since(start).Seconds()}
	if j.crashes > 0 && cmd.ProcessState.ExitCode() == 128+int(syscall.SIGSEGV) {
		fmt.Fprintf(os.Stderr, "bench: %s crashed, and is run again\n", j.name)
		j.crashes--
		return b.once(j)
	}
	if err != nil && !slices.Contains(j.exits, cmd.ProcessState.ExitCode()) {
		failf("%v: %v\n%s", j.argv, err, &stderr)
	}
	s.cpu = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	if !j.bare {
		s.megabytes = must(strconv.ParseFloat(strings.TrimSpace(string(must(os.ReadFile(b.file("peak"))))), 64)) * 1024 / 1e6
	}
	if j.after != nil {
		j.after(stderr.String())
	}
	return s
}

const (
	slowRun    = 4 * time.Second // a job that takes longer is not run in every round
	longestRun = time.Hour       // one that takes longer has hung
)

// inTurn runs the jobs one after another, round after round, so that a drift in
// the machine's speed falls on all alike. A slow job takes part in three rounds.
func (b *bench) inTurn(rounds int, jobs ...job) []samples {
	all := make([]samples, len(jobs))
	for round := range rounds {
		for i, j := range jobs {
			if round < 3 || len(all[i]) == round && all[i][0].wall < slowRun.Seconds() {
				all[i] = append(all[i], b.once(j))
			}
		}
	}
	return all
}

type samples []sample

func wall(s sample) float64      { return s.wall }
func cpu(s sample) float64       { return s.cpu }
func megabytes(s sample) float64 { return s.megabytes }

func (ss samples) median(of func(sample) float64) float64 {
	var values []float64
	for _, s := range ss {
		values = append(values, of(s))
	}
	return median(values)
}

// over returns the median of the ratios of ss to base, round by round.
func (ss samples) over(base samples, of func(sample) float64) float64 {
	var ratios []float64
	for i := range min(len(ss), len(base)) {
		ratios = append(ratios, of(ss[i])/of(base[i]))
	}
	return median(ratios)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// heading starts a table whose first columns are text, and the rest numbers.
func heading(texts int, columns ...string) {
	fmt.Println()
	row(columns...)
	fmt.Println(strings.Repeat("|---", texts) + strings.Repeat("|--:", len(columns)-texts) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func seconds(s float64) string {
	if s < 0.1 {
		return fmt.Sprintf("%.3f", s)
	}
	return fmt.Sprintf("%.2f", s)
}

func whole(x float64) string { return fmt.Sprintf("%.0f", x) }
func times(x float64) string { return fmt.Sprintf("%.2fx", x) }

func comparisonHeading() {
	heading(2, "Site", "Program", "Wall s", "CPU s", "Peak MB", "Wall ratio", "CPU ratio")
}

// compare prints a row for each job, with its times over those of the first.
func (b *bench) compare(subject string, jobs ...job) {
	all := b.inTurn(b.runs, jobs...)
	for i, ss := range all {
		ratios := []string{"", ""}
		if i > 0 {
			subject, ratios = "", []string{times(ss.over(all[0], wall)), times(ss.over(all[0], cpu))}
		}
		row(append([]string{subject, jobs[i].name, seconds(ss.median(wall)), seconds(ss.median(cpu)), whole(ss.median(megabytes))}, ratios...)...)
	}
}
