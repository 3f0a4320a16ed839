package engine

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
)

// outputs are all the outputs of a run, as one.
type outputs struct {
	all     []frontier.Output
	opened  []frontier.Resumable
	marked  []frontier.Resumable // those of them that take part in this run's commits
	rewound bool
}

// open checks every output against the store, and changes none.
func (o *outputs) open(all []frontier.Output, saved *frontier.Saved, pages int) error {
	o.all = all
	unclaimed := maps.Clone(saved.Marks)
	for _, out := range all {
		r, ok := out.(frontier.Resumable)
		if !ok {
			continue
		}
		resumes, err := r.Open(saved)
		if err != nil {
			return err
		}
		if o.opened = append(o.opened, r); !resumes || saved.Shared { // a shared store has the records itself
			continue
		}
		if _, known := unclaimed[r.Name()]; !known && pages > 0 && saved.Durable {
			return fmt.Errorf("this crawl was started without %s, which would lack its first %d pages; leave it out, or use a new state", r.Name(), pages)
		}
		o.marked = append(o.marked, r)
		delete(unclaimed, r.Name())
	}
	for _, name := range slices.Sorted(maps.Keys(unclaimed)) {
		if saved.Durable || unclaimed[name].Size > 0 {
			return fmt.Errorf("this crawl was started with %s, and that file would miss the rest of it; name the file again, or use a new state", name)
		}
	}
	return nil
}

// rewind drops what the outputs hold beyond their marks, the first time only.
func (o *outputs) rewind() error {
	if o.rewound {
		return nil
	}
	o.rewound = true
	for _, r := range o.marked {
		if err := r.Rewind(); err != nil {
			return err
		}
	}
	return nil
}

func (o *outputs) write(p *stage.Page) (stop error) {
	defer p.Release()
	if p.Dropped() {
		return nil
	}
	for _, out := range o.all {
		if err := out.Write(p); errors.Is(err, stage.ErrStop) {
			stop = err
		} else if err != nil {
			return err
		}
	}
	return stop
}

// archive hands exchanges to the outputs that take them.
func (o *outputs) archive(exchanges []*stage.Exchange) error {
	for _, x := range exchanges {
		for _, out := range o.all {
			if a, ok := out.(frontier.Archive); ok {
				if err := a.WriteExchange(x); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (o *outputs) flush() error {
	for _, out := range o.all {
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// marks flushes the outputs, and returns how far they have come.
func (o *outputs) marks() (map[string]frontier.Mark, error) {
	if err := o.flush(); err != nil {
		return nil, err
	}
	marks := map[string]frontier.Mark{}
	for _, r := range o.marked {
		if mark, err := r.Mark(); err != nil {
			return nil, err
		} else if mark != nil {
			marks[r.Name()] = *mark
		}
	}
	return marks, nil
}

// finish writes the closing records, and returns the marks from before them,
// since the next run writes those anew.
func (o *outputs) finish(closing []iter.Seq2[*stage.Page, error]) (map[string]frontier.Mark, error) {
	marks, err := o.marks()
	if err != nil {
		return nil, err
	}
	for _, records := range closing {
		for p, err := range records {
			if err == nil {
				err = o.write(p)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	ends, err := o.marks()
	for name, mark := range marks {
		mark.End = new(ends[name].Size)
		marks[name] = mark
	}
	return marks, err
}

func (o *outputs) close(ended bool) (err error) {
	for _, r := range o.opened {
		err = errors.Join(err, r.Close(ended))
	}
	return err
}
