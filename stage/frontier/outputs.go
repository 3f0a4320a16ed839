package frontier

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pipecrawl/pipecrawl/stage"
)

// outputs are all the outputs of a run, as one.
type outputs struct {
	all     []Output
	files   []*File
	durable bool
}

// open checks every file against the store before it opens any. A shared
// store has the records itself, so a file is then only appended to.
func (o *outputs) open(all []Output, saved *Saved, pages int) error {
	o.all, o.durable = all, saved.Durable && !saved.Shared
	unclaimed := maps.Clone(saved.Marks)
	for _, out := range all {
		f, ok := out.(*File)
		if !ok {
			continue
		}
		var mark *Mark
		if m, ok := saved.Marks[f.name]; ok {
			mark = &m
		} else if pages > 0 && o.durable && !f.isDevice() {
			return fmt.Errorf("this crawl was started without %s, so %s would lack its first %d pages; leave it out, or use a new state", f.name, f.path, pages)
		}
		if err := f.check(mark, o.durable); err != nil {
			return err
		}
		o.files = append(o.files, f)
		if !f.isDevice() {
			delete(unclaimed, f.name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unclaimed)) {
		if o.durable || unclaimed[name].Size > 0 {
			return fmt.Errorf("this crawl was started with %s, and that file would miss the rest of it; name the file again, or use a new state", name)
		}
	}
	return o.eachFile(func(f *File) error { return f.open(o.durable, saved.Shared) })
}

func (o *outputs) eachFile(do func(*File) error) error {
	for _, f := range o.files {
		if err := do(f); err != nil {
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

func (o *outputs) flush() error {
	for _, out := range o.all {
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// marks flushes the outputs, and returns how far the files have come.
func (o *outputs) marks() (map[string]Mark, error) {
	if err := o.flush(); err != nil {
		return nil, err
	}
	marks := map[string]Mark{}
	return marks, o.eachFile(func(f *File) (err error) {
		if f.regular && !f.spared {
			marks[f.name], err = f.mark(o.durable)
		}
		return err
	})
}

func (o *outputs) close() (err error) {
	for _, f := range o.files {
		err = errors.Join(err, f.close())
	}
	return err
}
