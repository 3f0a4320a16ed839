package urlx

import (
	"path"
	"slices"
	"strings"
)

// IsLogin reports whether u looks like the page where one logs in, as [IsLogout] would.
func IsLogin(u string) bool { return does(u, "login", "logon", "signin") }

// IsLogout reports whether requesting u is likely to end a session: whether its
// last segment, or its action parameter, is a word such as logout or sign_out.
// An .html file is only about logging out.
func IsLogout(u string) bool { return does(u, "logout", "logoff", "signout", "signoff") }

func does(u string, verbs ...string) bool {
	is := func(word string) bool {
		if len(word) > len("sign_out") {
			return false
		}
		word = strings.ReplaceAll(strings.ReplaceAll(word, "-", ""), "_", "")
		return slices.Contains(verbs, strings.ToLower(word))
	}
	page, query, _ := strings.Cut(Target(u), "?")
	if name, extension, _ := strings.Cut(path.Base(page), "."); is(name) && !strings.HasPrefix(extension, "htm") {
		return true
	}
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		if is(name) || is(value) && slices.Contains([]string{"action", "do", "mode", "op", "task"}, name) {
			return true
		}
	}
	return false
}
