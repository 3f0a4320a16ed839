package stage_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pipecrawl/pipecrawl/stage"
)

func TestStepsThatShareWorkersKeepTheirOwnRules(t *testing.T) {
	var seen []string
	step := func(name string, seesDropped bool, do func(*stage.Page) error) stage.Step {
		return stage.Step{Name: name, SeesDropped: seesDropped, Stage: stage.Func(func(_ context.Context, p *stage.Page) error {
			seen = append(seen, name)
			return do(p)
		})}
	}
	in := make(chan *stage.Page, 1)
	in <- new(stage.Page)
	close(in)
	var g errgroup.Group
	out := step("first", false, func(*stage.Page) error { return nil }).Start(t.Context(), &g, in,
		step("fails", false, func(*stage.Page) error { return errors.New("no") }),
		step("drops", false, func(p *stage.Page) error { p.Drop(); return nil }),
		step("hidden", false, func(*stage.Page) error { return nil }),
		step("last", true, func(*stage.Page) error { return nil }))
	page := <-out
	if err := g.Wait(); err != nil || page.Error.Step != "fails" || !slices.Equal(seen, []string{"first", "fails", "drops", "last"}) {
		t.Errorf("error %v, the page's %v, after %v", err, page.Error, seen)
	}
}
