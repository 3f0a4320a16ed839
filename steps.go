package pipecrawl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/stage"
)

// Steps returns the steps, in order.
func (p *Pipeline) Steps() []stage.Step { return slices.Clone(p.steps) }

// Shape returns the options of all the steps that are a [stage.Shaper], sorted.
func (p *Pipeline) Shape() (options []string) {
	for _, s := range stagesOf[stage.Shaper](p) {
		options = append(options, s.Shape()...)
	}
	slices.Sort(options)
	return slices.Clip(slices.Compact(options))
}

// InsertBefore adds a step before the one with the given name.
func (p *Pipeline) InsertBefore(name string, step stage.Step) error { return p.insert(name, 0, step) }

// InsertAfter adds a step after the one with the given name.
func (p *Pipeline) InsertAfter(name string, step stage.Step) error { return p.insert(name, 1, step) }

// Replace gives the named step another stage. It keeps its name and workers.
func (p *Pipeline) Replace(name string, s stage.Stage) error {
	i, err := p.find(name)
	if err != nil {
		return err
	}
	if s == nil {
		return fmt.Errorf("step %q needs a stage", name)
	}
	p.steps[i].Stage = s
	return nil
}

// Remove takes out the named step. Without "robots", the crawl ignores
// robots.txt; without "scope", it follows every link.
func (p *Pipeline) Remove(name string) error {
	i, err := p.find(name)
	if err != nil {
		return err
	}
	if name == "fetch" {
		return errors.New(`step "fetch" can be replaced, but not removed`)
	}
	p.steps = slices.Delete(p.steps, i, i+1)
	return nil
}

// SetWorkers sets how many pages the named step processes at once. For "fetch",
// that is the crawl's concurrency.
func (p *Pipeline) SetWorkers(name string, n int) error {
	i, err := p.find(name)
	if err != nil {
		return err
	}
	if n < 1 {
		return fmt.Errorf("step %q needs at least one worker, not %d", name, n)
	}
	p.steps[i].Workers = n
	return nil
}

func (p *Pipeline) insert(name string, offset int, step stage.Step) error {
	i, err := p.find(name)
	if err != nil {
		return err
	}
	if step.Name == "" || step.Stage == nil {
		return errors.New("a step needs a name and a stage")
	}
	if _, err := p.find(step.Name); err == nil {
		return fmt.Errorf("there is a step %q already", step.Name)
	}
	p.steps = slices.Insert(p.steps, i+offset, step)
	return nil
}

func (p *Pipeline) find(name string) (int, error) {
	var names []string
	for i, step := range p.steps {
		if step.Name == name {
			return i, nil
		}
		names = append(names, step.Name)
	}
	return 0, fmt.Errorf("there is no step %q; the steps are %s", name, strings.Join(names, ", "))
}
