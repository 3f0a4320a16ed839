package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Statuses are ranges of HTTP statuses, as the value of a flag.
type Statuses [][2]int

// Set adds a list such as "403,500-504" or "5xx".
func (s *Statuses) Set(list string) error {
	for item := range strings.SplitSeq(strings.ToLower(list), ",") {
		first, last, _ := strings.Cut(item, "-")
		low, _ := strconv.Atoi(strings.TrimSpace(strings.Replace(first, "xx", "00", 1))) // 0 is refused below
		high, _ := strconv.Atoi(strings.TrimSpace(strings.Replace(cmp.Or(last, first), "xx", "99", 1)))
		if low < 100 || high < low || high > 999 {
			return fmt.Errorf("%q is not a status such as 403, or a range such as 500-504 or 5xx", item)
		}
		*s = append(*s, [2]int{low, high})
	}
	return nil
}

// String returns "", since there is no default to show.
func (s *Statuses) String() string { return "" }

// Type names the value in a command's help.
func (s *Statuses) Type() string { return "STATUS" }

func (s *Statuses) has(status int) bool {
	return slices.ContainsFunc(*s, func(r [2]int) bool { return r[0] <= status && status <= r[1] })
}
