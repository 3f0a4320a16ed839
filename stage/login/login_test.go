package login_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pipecrawl/pipecrawl"
	"github.com/pipecrawl/pipecrawl/internal/testkit/shoptest"
	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/login"
)

var toLogin = sitetest.Redirect(302, "/login?next=here")

func as(url, password string) pipecrawl.Config {
	return pipecrawl.Config{Seeds: []string{url}, Login: &login.Form{URL: url + "/login", Fields: map[string]string{"user": shoptest.User, "password": password}}}
}

func crawl(t *testing.T, cfg pipecrawl.Config) (records string, err error) {
	t.Helper()
	p, err := pipecrawl.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err = p.Run(t.Context(), pipecrawl.NDJSON(&out)); err == nil && p.Stats().End != frontier.EndComplete {
		t.Errorf("the crawl is %s", p.Stats().End)
	}
	if strings.Contains(fmt.Sprint(&out, err), "s3cret") {
		t.Errorf("the password is in: %v\n%s", err, &out)
	}
	return out.String(), err
}

func TestLogsInAgainWhenTheSessionLapses(t *testing.T) {
	for name, stranger := range map[string]http.HandlerFunc{
		"redirect": toLogin, "401": sitetest.Status(401), "403": sitetest.Status(403), "404": sitetest.Status(404),
		"form": sitetest.HTML(shoptest.Form(0)), "bare public page": sitetest.HTML(`<title>Guest</title>`),
		"public page": sitetest.HTML(`<title>Guest</title><a href="/login">Log in</a>`),
	} {
		for _, lifetime := range []int{0, 3, 20} {
			t.Run(fmt.Sprint(name, lifetime), func(t *testing.T) {
				shop := (&shoptest.Shop{Products: 40, Stranger: stranger, Lifetime: lifetime}).Serve(t)
				records, err := crawl(t, as(shop.URL, shoptest.Password))
				if teas, all := strings.Count(records, `"title":"Tea `), strings.Count(records, "\n"); err != nil || teas != 40 || all != 40+10+8 {
					t.Errorf("%v, with %d products in %d records:\n%s", err, teas, all, records)
				}
				if posts := shop.Posts(); lifetime == 0 && posts != 1 || lifetime == 20 && posts > 4 || slices.Contains(shop.Fetched(), "/logout") {
					t.Errorf("%d logins in %v", posts, shop.Fetched())
				}
			})
		}
	}
}

func TestAClosedSectionIsNoLapse(t *testing.T) {
	for name, closed := range map[string]http.HandlerFunc{"redirect": toLogin, "403": sitetest.Status(403), "404": sitetest.Status(404), "bare": sitetest.Titled(sitetest.HTML("<a href=/></a>"))} {
		t.Run(name, func(t *testing.T) {
			shop := &shoptest.Shop{Products: 20, Stranger: toLogin, More: sitetest.Routes{}}
			for n := range 60 {
				shop.More[fmt.Sprint("/staff/", n)] = closed
			}
			records, err := crawl(t, as(shop.Serve(t).URL, shoptest.Password))
			if err != nil || strings.Count(records, `"title":"Tea `) != 20 || strings.Count(records, `"page","url":"`+shop.URL+"/staff/") != 60 || shop.Posts() > 4 {
				t.Errorf("%v, after %d logins:\n%s", err, shop.Posts(), records)
			}
		})
	}
}

func TestAWrongPasswordIsPostedOnce(t *testing.T) {
	form := sitetest.HTML(shoptest.Form(0))
	for name, answer := range map[string]http.HandlerFunc{
		"the form":         sitetest.HTML(shoptest.Form(1), "Set-Cookie", "a=b"),
		"a captcha":        sitetest.HTML(strings.Replace(shoptest.Form(1), "<button>", "<input name=captcha><button>", 1), "Set-Cookie", "a=b"),
		"back to the form": sitetest.Redirect(302, "/login?password=s3cret"),
		"a status":         sitetest.Status(403),
		"a message":        sitetest.HTML("Wrong password"),
		"a public page":    sitetest.Redirect(302, "/sorry", "Set-Cookie", "flash=no"),
	} {
		t.Run(name, func(t *testing.T) {
			site := sitetest.Serve(t, sitetest.Routes{
				"/login": sitetest.InTurn(form, answer, form), "/": toLogin, "/sorry": sitetest.HTML("Sorry"), "*": form,
			})
			records, err := crawl(t, as(site.URL, "s3cret"))
			posts := slices.DeleteFunc(site.Log(), func(r sitetest.Request) bool { return r.Header.Get("Content-Type") == "" })
			if !errors.Is(err, login.ErrRefused) || records != "" || len(posts) != 1 {
				t.Errorf("%v, after %d posts:\n%s", err, len(posts), records)
			}
		})
	}
}

func TestThePasswordGoesNowhereElse(t *testing.T) {
	other := sitetest.Serve(t, sitetest.Routes{"/form": sitetest.HTML(shoptest.Form(0))})
	changed := func(from, to string) http.HandlerFunc {
		return sitetest.HTML(strings.Replace(shoptest.Form(0), from, to, 1))
	}
	for name, c := range map[string]struct {
		login http.HandlerFunc
		want  string
	}{
		"action":    {changed("/login", other.URL), "another origin"},
		"base":      {changed("<form", `<base href="`+other.URL+`"><form`), "another origin"},
		"button":    {changed("<button", `<button formaction="`+other.URL+`"`), "another origin"},
		"moved":     {sitetest.Redirect(302, other.URL+"/form"), "another origin"},
		"passed on": {sitetest.InTurn(changed("", ""), sitetest.Redirect(307, other.URL)), "another origin"},
		"in a URL":  {changed("post", "get"), "not posted"},
		"mistyped":  {changed(`name="user"`, `name="email"`), `no value for ["email"]`},
		"no form":   {sitetest.HTML("<div id=app></div>"), "no form with a password field"},
		"no page":   {sitetest.Status(404), "status 404"},
	} {
		_, err := crawl(t, as(sitetest.Serve(t, sitetest.Routes{"/login": c.login}).URL, "s3cret"))
		if _, ok := errors.AsType[*login.Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, want %q", name, err, c.want)
		}
	}
	if got := other.Fetched(); !slices.Equal(got, []string{"/form"}) {
		t.Errorf("the other origin got %v", got)
	}
}

func TestFillsInAFormAsABrowserDoes(t *testing.T) {
	const fields = `<input name=user><input type=PASSWORD name=password>`
	for page, want := range map[string]string{
		`<form method=post action=/search><input name=q></form><form method=post action=/join>` + fields + `<input type=password name=again></form>
		<form method=POST id=f>` + fields + `<input type=hidden name=t value="a&amp;b"><input type=checkbox name=off><input type=checkbox name=on checked>
		<input name=no disabled><select name=s><option>x<option selected value=y>Y</select><select name=first><option>x<option>y</select>
		<button type=button name=show></button><button name=go value=1></button><input type=submit name=cancel></form>
		<input type=hidden name=outside value=1 form=f>`: "t=a%26b&on=on&s=y&first=x&go=1&outside=1&password=%C3%A9&user=ada",
		`<table><form method=post><tr><td>` + fields + `</td></tr></form></table>`: "password=%C3%A9&user=ada",
		`latin<form method=post>` + fields + `</form>`:                             "password=%E9&user=ada",
	} {
		contentType := "text/html; charset=utf-8"
		if strings.HasPrefix(page, "latin") {
			contentType = "text/html; charset=latin1"
		}
		posted := make(chan string, 1)
		site := sitetest.Serve(t, sitetest.Routes{
			"/": sitetest.HTML("<title>In</title>"),
			"/login": sitetest.InTurn(sitetest.Status(503), sitetest.Reply(200, contentType, page), func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				posted <- r.Referer() + " " + string(body)
				sitetest.HTML("Welcome", "Set-Cookie", "a=b")(w, r)
			}),
		})
		if records, err := crawl(t, as(site.URL, "é")); err != nil || !strings.Contains(records, `"title":"In"`) {
			t.Fatal(err, records)
		}
		if got := <-posted; got != site.URL+"/login "+want {
			t.Errorf("posted %s, want %s", got, want)
		}
	}
}

func TestLoggingInKeepsTheDelay(t *testing.T) {
	shop := (&shoptest.Shop{Products: 3, Stranger: toLogin, Lifetime: 3}).Serve(t)
	cfg := as(shop.URL, shoptest.Password)
	cfg.Delay = 30 * time.Millisecond
	if _, err := crawl(t, cfg); err != nil || shop.Posts() < 2 {
		t.Fatal(err, shop.Posts())
	}
	log := shop.Log()
	if took, least := log[len(log)-1].At.Sub(log[0].At), time.Duration(len(log)-2)*cfg.Delay; took < least {
		t.Errorf("%d requests in %v", len(log), took)
	}
}
