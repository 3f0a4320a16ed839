package stage

import (
	"context"
	"slices"
)

// Join returns the steps as a crawl runs them. Links that a step adds or changes
// first pass the link steps before it, so each link passes each of those once,
// wherever it comes from. After the last step, every link is absolute or invalid.
func Join(steps []Step) []Step {
	joined := slices.Clone(steps)
	var linkSteps []Step
	for i, step := range steps {
		j := &joint{Stage: step.Stage, earlier: slices.Clip(linkSteps)}
		if step.Role == NamesLinks {
			j.earlier = nil // changing links is its job
		}
		j.before = step.Role > NamesLinks && len(linkSteps) == 0
		j.after = step.Role >= NamesLinks || len(linkSteps) > 0 || i == len(steps)-1
		if j.after {
			joined[i].Stage = j
		}
		if step.Role >= NamesLinks {
			linkSteps = append(linkSteps, joined[i])
		}
	}
	return joined
}

// A joint is a stage that sees to the links which are new before or after another.
type joint struct {
	Stage
	earlier       []Step // the link steps that they have missed
	before, after bool
}

func (j *joint) Process(ctx context.Context, p *Page) (err error) {
	if j.before {
		p.parseLinks()
	}
	defer func() { // also if the stage panics
		if p.allLinks((*Link).isResolved) {
			return
		}
		if fatal := catchUp(ctx, p, j.earlier); fatal != nil {
			err = fatal
		}
	}()
	return j.Stage.Process(ctx, p)
}

// catchUp passes the page's new links through steps, and leaves the others as they are.
func catchUp(ctx context.Context, p *Page, steps []Step) error {
	if len(steps) == 0 {
		p.parseLinks()
		return nil
	}
	all, details := p.Links, p.LinkDetails
	p.Links, p.LinkDetails = slices.DeleteFunc(slices.Clone(all), func(l Link) bool { return l.isResolved() }), nil
	for i := range steps {
		if err := steps[i].Apply(ctx, p); err != nil {
			return err
		}
	}
	late, links := p.Links, all[:0]
	for _, l := range all { // they keep their places
		if l.isResolved() {
			links = append(links, l)
		} else if len(late) > 0 {
			links, late = append(links, late[0]), late[1:]
		}
	}
	p.Links, p.LinkDetails = append(links, late...), details
	p.mergeLinks()
	return nil
}

// parseLinks takes the links that no built-in stage has resolved as absolute URLs.
func (p *Page) parseLinks() {
	for i := range p.Links {
		p.Links[i].parse()
	}
}

func (p *Page) allLinks(are func(*Link) bool) bool {
	for i := range p.Links {
		if !are(&p.Links[i]) {
			return false
		}
	}
	return true
}
