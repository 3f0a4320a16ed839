package urlx

import "testing"

func TestFamily(t *testing.T) {
	const origin = "http://h:2027"
	for _, c := range []struct {
		target, want string
		sure         bool
	}{
		{"/", "", false},
		{"/a/123.html", "", false},
		{"/item/31415", "", false},
		{"/?", "/?", true},
		{"/list?sort=2027-01", "/list?", true},
		{"/item/2027?tab=1", "/item/2027?", true},
		{"/cal/2027/1/", "/cal/{date}/", true},
		{"/cal/2027-12-31?view=day", "/cal/{date}?", true},
		{"/cal/31.12.2027", "/cal/{date}", true},
		{"/cal/20271231.html", "/cal/{date}.html", true},
		{"/cal/2027/March/05", "/cal/{date}", true},
		{"/cal/2027-W05", "/cal/{date}", true},
		{"/2027/01/02/a-post", "/{date}/a-post", true},
		{"/cal/2027/", "/cal/{date}/", false},
	} {
		if c.want != "" {
			c.want = origin + c.want
		}
		if got, sure := Family(origin + c.target); got != c.want || sure != c.sure {
			t.Errorf("Family(%q) = %q, %v; want %q, %v", c.target, got, sure, c.want, c.sure)
		}
	}
}

func TestEchoes(t *testing.T) {
	for u, want := range map[string]bool{
		"/login?to=%2Flist%3Fq%3Da%2520b": true, "/login?to=/list?sort=new": true,
		"/login?to=%2Flist": false, "/list?sort=new&page=2": false, "/list?after=YQ%3D%3D": false, "/go?to=%2F%3Fsort%3Dold": false,
	} {
		if got := Echoes("http://h"+u, "http://h/list?q=a%20b&sort=new"); got != want {
			t.Errorf("Echoes(%q) = %v", u, got)
		}
	}
}

func TestDate(t *testing.T) {
	for target, want := range map[string]string{
		"/?page=2027": "", "/?m=3&d=4": "", "/?y=2027&view=list&m=3": "2027 3 ", "/2027/March/": "2027 March ", "/?on=20271231": "20271231 ",
	} {
		if got := Date("http://h:2027" + target); got != want {
			t.Errorf("Date(%q) = %q, want %q", target, got, want)
		}
	}
}
