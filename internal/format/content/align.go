package content

import (
	"slices"
	"strings"
)

// align says which of a page's words are those of its main text. It pairs the longest common runs
// first, and at last the short passages that lie near to what it has found.
func align(page, want []string, ends []int) []bool {
	found, used := make([]bool, len(page)), make([]bool, len(want))
	pair := func(i, j int) {
		for ; i > 0 && j > 0 && !found[i-1] && !used[j-1] && page[i-1] == want[j-1]; i, j = i-1, j-1 {
		}
		for ; i < len(page) && j < len(want) && !found[i] && !used[j] && page[i] == want[j]; i, j = i+1, j+1 {
			found[i], used[j] = true, true
		}
	}
	runsOf := func(size int) func(i int) {
		runs := map[string][]int{}
		for j := 0; j+size <= len(want); j++ {
			if key := strings.Join(want[j:j+size], " "); !slices.Contains(used[j:j+size], true) {
				runs[key] = append(runs[key], j)
			}
		}
		return func(i int) {
			if slices.Contains(found[i:i+size], true) {
				return
			}
			for _, j := range runs[strings.Join(page[i:i+size], " ")] {
				if !slices.Contains(used[j:j+size], true) {
					pair(i, j)
					return
				}
			}
		}
	}
	for _, size := range []int{40, 16, 8, 4} {
		for i, try := 0, runsOf(size); i+size <= len(page); i++ {
			try(i)
		}
	}
	const near = 20
	for size := 3; size > 0; size-- {
		try, start := runsOf(size), 0
		for _, end := range ends {
			for i := start; end-start <= 2*size && i+size <= end && slices.Contains(found[max(start-near, 0):min(end+near, len(found))], true); i++ {
				try(i)
			}
			start = end
		}
	}
	return found
}
