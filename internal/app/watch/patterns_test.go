package watch

import (
	"fmt"
	"strings"
	"testing"
)

func TestPatterns(t *testing.T) {
	var ps Patterns
	for n := range 3 * maxPatterns {
		ps.Add(fmt.Sprintf("http://h/%d/page", n+10000))
		ps.Add(fmt.Sprintf("http://h/it's?sort=%d&colour=\x1b", n))
		ps.Add(fmt.Sprintf("http://h/cal/2027/%d", n%12+1))
		ps.Add(fmt.Sprintf("http://h/docs/%d.html", n+10000))
	}
	if len(ps.known) > maxPatterns {
		t.Errorf("%d patterns are kept", len(ps.known))
	}
	if got := ps.Traps(); !strings.Contains(got, "49,152 URLs") || !strings.Contains(got, "12,288 http://h/it's?colour&sort\n") {
		t.Errorf("traps:\n%s", got)
	}
	const want = `  most     25% of the pages; to leave them out: --exclude '^http://h/cal/[^?]*\d{4}[^?]*'
  most     25% of the pages; to leave them out: --exclude '^http://h/it\x27s\?'
`
	if got := ps.Largest([]string{"http://h/docs/"}); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
