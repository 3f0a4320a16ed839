package urlx

import (
	"slices"
	"strings"
)

// Action says why a request for u may change something for a user who is logged
// in, or returns "" if nothing suggests that. It looks for an anti-forgery token,
// and for a verb such as delete or logout where applications put their commands:
// /posts/7/delete, ?action=trash, ?remove_item=3. A page that only mentions one,
// such as /docs/sql-delete.html or /search?q=delete, is no action.
func Action(u string) (why string) {
	r := parseRoute(u)
	if r.isFile() && !slices.ContainsFunc(r.segments, isCommandDirectory) {
		return "" // a token on an image or a download grants access
	}
	if r.names(logoutWords) {
		return "it would log the crawl out"
	}
	if slices.ContainsFunc(r.params, param.isToken) {
		return "it carries an anti-forgery token"
	}
	if verb := r.verb(); verb != "" {
		return "it looks like the command " + verb
	}
	return ""
}

// IsLogin reports whether u looks like the page where one logs in, such as
// /users/sign_in, /wp-login.php or ?title=Special:UserLogin.
func IsLogin(u string) bool {
	r := parseRoute(u)
	path := strings.TrimSuffix(Path(u), "/")
	return r.names(loginWords) && !r.names(logoutWords) || strings.HasSuffix(path, "/session/new") || strings.HasSuffix(path, "/sessions/new")
}

// IsLogout reports whether requesting u is likely to end a session.
func IsLogout(u string) bool { return parseRoute(u).names(logoutWords) }

var (
	loginWords  = setOf("login logon signin signon")
	logoutWords = setOf("logout logoff signout signoff")
	// sessionWords may stand beside those in one name, as in wp-login or Special:UserLogout.
	sessionWords = setOf(`account accounts admin all auth cas confirm customer do everywhere force form index j member members
		oauth oidc page portal saml security service session sessions site special spring sso user users wp`)

	// A sureVerb is a command wherever a route or a parameter is named for it.
	sureVerbs = setOf(`activate approve ban cancel deactivate del delete destroy disable dismiss enable erase impersonate
		purge reject remove revert revoke rollback toggle trash unapprove unarchive unban unblock undelete undo unfollow
		uninstall unlike unlink unlock unpin unpublish unspam unstar unsubscribe untrash unwatch wipe`)
	// An objectVerb is one only with something to act on: /cart/add/5 and ?like=5, but not /posts/add.
	objectVerbs = setOf(`accept add clear clone close complete confirm decline demote deny disconnect discard downvote drop
		duplicate empty favorite favourite flag flush follow hide join kill leave like lock mark merge move mute pin
		promote publish reboot refund reopen resend resolve restart restore retry save send shutdown spam star
		subscribe suspend switch upvote vote`)
	// A nounVerb is one only after its object: /posts/7/archive, but not /archive/2024 or ?start=20.
	nounVerbs = setOf("archive block install reset run start stop sync update upgrade watch")
	// objects make a command of a verb with no id, as in /clear-cache or /mark-all-read.
	objects = setOf(`account all as avatar basket cache cart comment comments cookies data history item items log logs me
		messages my notifications post profile read session sessions to trash unread user users wishlist`)

	// commandParams hold a command, as in ?do=delete.
	commandParams = setOf("a act action cmd command do event func function job method mode op operation sa subaction task")
	// routeParams may hold a route, as in ?route=account/logout.
	routeParams = setOf("c controller p page path q r route title url view")
	// topics are directories whose entries are named for what they are about.
	topics = setOf(`blog categories category commands doc docs documentation faq glossary guide guides help kb manual
		reference tag tags topic topics wiki`)

	tokenNames = setOf("authenticator crumb formkey logoutkey mypostkey sectok sesc sesskey")
)

// names reports whether the route, or a command in the query, is one of the words.
func (r route) names(words set) bool {
	is := func(name []string) bool {
		return slices.ContainsFunc(name, words.has) &&
			!slices.ContainsFunc(name, func(w string) bool { return !words[w] && !sessionWords[w] })
	}
	for _, segments := range r.routes() {
		for i := len(segments) - 1; i >= 0; i-- {
			s := segments[i]
			if is(s.words) && (s.words[0] == "special" || !isTopic(segments, i)) {
				return true
			}
			if !s.isID() && (len(s.words) != 1 || !sessionWords[s.words[0]]) { // /logout/all, but not /logout/tips
				break
			}
		}
	}
	return slices.ContainsFunc(r.params, func(p param) bool {
		return is(p.name) || p.isCommand() && slices.ContainsFunc(splitWords(p.value), words.has) ||
			p.isPage() && is(splitWords(p.value))
	})
}

// isTopic reports whether segment i is what a page is about, as in /wiki/Delete
// or /docs/auth/logout.html.
func isTopic(segments []segment, i int) bool {
	in := func(s segment) bool { return len(s.words) == 1 && topics[s.words[0]] }
	return i > 0 && i == len(segments)-1 && (in(segments[i-1]) || segments[i].isHTML() && slices.ContainsFunc(segments[:i], in))
}

// verb returns the command that the route or the query gives, if any.
func (r route) verb() string {
	aimed := slices.ContainsFunc(r.params, param.isObject)
	for _, segments := range r.routes() {
		for i := range segments {
			if verb := verbAt(segments, i, aimed); verb != "" {
				return verb
			}
		}
	}
	for _, p := range r.params {
		if verb := p.verb(); verb != "" {
			return verb
		}
	}
	return ""
}

// verbAt returns the command that segment i gives. aimed says that the query names an object.
func verbAt(segments []segment, i int, aimed bool) string {
	const longestCommand = 3 // words, as in mark_as_read; more are a title
	s := segments[i]
	if len(s.words) == 0 || len(s.words) > longestCommand {
		return ""
	}
	last := i == len(segments)-1
	afterID := i > 0 && segments[i-1].isID() && !isDate(segments[:i])
	aimed = aimed && last || !last && segments[i+1].isID()
	if !aimed && !afterID && (isTopic(segments, i) || s.isHTML()) {
		return ""
	}
	verb, rest := s.words[0], s.words[1:]
	if end := s.words[len(rest)]; len(rest) == 1 && sureVerbs[end] { // post_delete.php
		verb, rest = end, s.words[:1]
	}
	plain := !slices.ContainsFunc(rest, func(w string) bool { return !objects[w] && !isID(w) })
	switch {
	case sureVerbs[verb] && (plain || aimed || afterID || s.isScript()),
		objectVerbs[verb] && (aimed || afterID && plain || plain && len(rest) > 0 && verb != "add"),
		nounVerbs[verb] && afterID && plain && last:
		return verb
	}
	return ""
}

// isCommandDirectory finds /files/delete/a.png.
func isCommandDirectory(s segment) bool {
	return s.extension == "" && len(s.words) == 1 && sureVerbs[s.words[0]]
}

// isDate reports whether the path ends in a year, or a year with its month or day.
func isDate(segments []segment) bool {
	return slices.ContainsFunc(segments[max(len(segments)-3, 0):], func(s segment) bool {
		return len(s.text) == len("2024") && isNumber(s.text) && s.text >= "1990" && s.text < "2100"
	}) && len(segments[len(segments)-1].text) <= len("31")
}

// verb returns the command in ?action=trash, ?do=deletecomment or ?remove_item=3.
func (p param) verb() string {
	if p.isCommand() {
		for _, word := range splitWords(p.value) {
			if verb := leadingVerb(word); verb != "" {
				return verb
			}
		}
	}
	if len(p.name) == 0 {
		return ""
	}
	if verb := p.name[0]; sureVerbs[verb] || objectVerbs[verb] && isID(p.value) && (len(p.name) == 1 || objects[p.name[1]] || p.name[1] == "id") {
		return verb
	}
	return ""
}

// leadingVerb returns the verb that a word is, or starts with if another word follows it.
func leadingVerb(word string) string {
	const shortestVerb, shortestObject = len("mark"), len("all")
	if sureVerbs[word] || objectVerbs[word] || nounVerbs[word] {
		return word
	}
	for n := shortestVerb; n <= len(word)-shortestObject && n <= len("unsubscribe"); n++ {
		if verb := word[:n]; sureVerbs[verb] || objectVerbs[verb] && word != "markdown" {
			return verb
		}
	}
	return ""
}

// isToken reports whether p is an anti-forgery token, by the names that frameworks give theirs.
func (p param) isToken() bool {
	const shortest = 8
	name := strings.Join(p.name, "")
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch {
	case len(name) == 32 && isHex(name): // Joomla's token is the name
		return p.value == "1"
	case tokenNames[name] || has("csrf", "xsrf") || strings.HasSuffix(name, "nonce") && !has("annonce"):
		return p.value != ""
	case name == "hash": // phpBB's is this short; a commit's or a file's is longer
		return len(p.value) == shortest && isHex(p.value)
	case name == "t": // XenForo's is a time and a hash
		_, hash, _ := strings.Cut(p.value, ",")
		return len(hash) == 32 && isHex(hash)
	}
	return (strings.HasSuffix(name, "token") || name == "formhash") && len(p.value) >= shortest &&
		!has("pag", "next", "prev", "continu", "cursor", "skip", "resum") // these say where a list goes on
}
