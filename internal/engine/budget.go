package engine

// A budget counts pages against MaxPages. A job takes one when it is admitted,
// and gives it back if it gets no record after all.
type budget struct {
	limit     int  // or 0 for none
	allowance int  // pages that may yet be started
	starved   bool // a host is waiting for some
}

func (b *budget) spent() bool { return b.limit > 0 && b.allowance <= 0 }

// has reports whether a page may be started, and notes the demand if not.
func (b *budget) has() bool {
	b.starved = b.starved || b.spent()
	return !b.spent()
}

// add reports whether hosts that were waiting can go on.
func (b *budget) add(pages int) (relieved bool) {
	b.allowance += pages
	if relieved = b.starved && !b.spent(); relieved {
		b.starved = false
	}
	return relieved
}
