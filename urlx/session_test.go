package urlx

import "testing"

func TestLoginAndLogout(t *testing.T) {
	for target, want := range map[string]string{
		"/logout": "out", "/accounts/logout/": "out", "/users/sign_out?x=1": "out", "/Account/LogOff": "out", "/logout.php": "out",
		"/wp-login.php?action=logout&n=1": "out", "/?logout": "out", "/login?next=/": "in", "/users/sign-in": "in",
		"/docs/logout.html": "", "/how-to-logout": "", "/logout/tips": "", "/search?q=logout": "", "/": "", "/blog": "",
	} {
		if u := "http://logout/" + target[1:]; IsLogin(u) != (want == "in") || IsLogout(u) != (want == "out") {
			t.Errorf("%s: login %v and logout %v, want %q", target, IsLogin(u), IsLogout(u), want)
		}
	}
}
