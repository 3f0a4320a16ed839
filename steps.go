package pipecrawl

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/pipecrawl/pipecrawl/internal/engine"
	"github.com/pipecrawl/pipecrawl/stage"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// Steps returns the steps, in order.
func (p *Pipeline) Steps() []stage.Step { return slices.Clone(p.steps) }

// Step returns the step with the given name.
func (p *Pipeline) Step(name string) (stage.Step, error) {
	i, err := p.find(name)
	if err != nil {
		return stage.Step{}, err
	}
	return p.steps[i], nil
}

// Keys returns a function that gives a URL its key, as the steps do now.
func (p *Pipeline) Keys() func(url string) urlx.Key { return engine.Keys(p.steps) }

// InsertBefore adds a step before the one with the given name.
func (p *Pipeline) InsertBefore(name string, step stage.Step) error { return p.insert(name, 0, step) }

// InsertAfter adds steps, in their order, after the one with the given name.
func (p *Pipeline) InsertAfter(name string, steps ...stage.Step) error {
	for _, step := range steps {
		if err := p.insert(name, 1, step); err != nil {
			return err
		}
		name = step.Name
	}
	return nil
}

// Replace gives the named step another stage. It keeps its name, its workers and
// all that it declares, so the new stage may wrap the old one; see [Pipeline.Step].
func (p *Pipeline) Replace(name string, s stage.Stage) error {
	i, err := p.find(name)
	if err != nil {
		return err
	}
	if s == nil {
		return fmt.Errorf("step %q needs a stage", name)
	}
	p.steps[i].Stage = s
	p.closeLater(s)
	if f, ok := s.(*stage.Fetch); ok && f.Client == nil { // or it would go around the proxy, and have no login
		f.Client = p.client
		return p.addLogin(&p.steps[i])
	}
	return nil
}

// Remove takes out the named step. Without "robots", the crawl ignores
// robots.txt; without "scope", it follows every link.
func (p *Pipeline) Remove(name string) error {
	i, err := p.find(name)
	if err != nil {
		return err
	}
	if p.steps[i].Role == stage.Fetches {
		return fmt.Errorf("step %q can be replaced, but not removed", name)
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
	if p.steps[i].Workers = n; p.steps[i].Role == stage.Fetches {
		p.cfg.Concurrency = n
	}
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
	if step.Role == stage.Fetches {
		return errors.New("a pipeline has one step that fetches; replace its stage")
	}
	p.steps = slices.Insert(p.steps, i+offset, step)
	p.closeLater(step.Stage)
	return nil
}

// closeLater has a stage closed at the end of the run, even if another wraps it by then.
func (p *Pipeline) closeLater(s stage.Stage) {
	if c, ok := s.(io.Closer); ok && (!reflect.TypeOf(c).Comparable() || !slices.Contains(p.closers, c)) {
		p.closers = append(p.closers, c)
	}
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
