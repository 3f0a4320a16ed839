// Package shoptest serves a shop for tests. It has pages of products, some without a
// price and some that have moved, and may be behind a login.
package shoptest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
)

// The login that a shop accepts, in the fields "user" and "password".
const (
	User     = "ada"
	Password = "s3cret +&=é"
)

// PerPage is how many products a page lists.
const PerPage = 5

// A Shop lists its products at /?page=1 and so on. Each has a page with a .sku.
type Shop struct {
	Products int
	// Stranger, if set, answers whoever is not logged in, and /login has a form.
	Stranger http.HandlerFunc
	// Lifetime, if set, is how many requests a session lasts.
	Lifetime int
	// More are further pages, which the first listing links to. They are as private as the others.
	More sitetest.Routes

	*sitetest.Site

	mu       sync.Mutex
	sessions []int // how many requests each has had; -1 if it is not logged in
	posts    int
}

// Product returns what the shop says of product n. price may be "".
func Product(n int) (name, price, sku string) {
	if name, sku = fmt.Sprintf("Tea %d", n), fmt.Sprintf("T-%d", n); n%3 != 0 {
		price = fmt.Sprintf("%d.50", n)
	}
	return name, price, sku
}

// Serve starts the shop, which ends with the test.
func (s *Shop) Serve(t testing.TB) *Shop {
	s.Site = sitetest.Serve(t, sitetest.Routes{"*": s.answer})
	return s
}

// Posts returns how often the login form has been posted.
func (s *Shop) Posts() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.posts
}

func (s *Shop) answer(w http.ResponseWriter, r *http.Request) {
	kind, number, _ := strings.Cut(r.URL.Path[1:], "/")
	n, _ := strconv.Atoi(number)
	switch {
	case kind == "login":
		s.login(w, r)
	case s.Stranger != nil && !s.admits(r):
		s.Stranger(w, r)
	case s.More[r.URL.Path] != nil:
		s.More[r.URL.Path](w, r)
	case kind == "":
		page, _ := strconv.Atoi(r.FormValue("page"))
		sitetest.HTML(s.listing(max(page, 1)))(w, r)
	case kind == "old":
		http.Redirect(w, r, "/tea/"+number, http.StatusFound)
	case kind == "tea":
		name, _, sku := Product(n)
		sitetest.HTML(fmt.Sprintf(`<title>%s</title><a href="/logout">Log out</a><a href="/">Shop</a><p class="sku">%s</p>`, name, sku))(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *Shop) listing(page int) string {
	var b strings.Builder
	fmt.Fprintf(&b, `<title>Page %d</title><a href="/logout">Log out</a>`, page)
	for path := range s.More {
		fmt.Fprintf(&b, `<a href="%s">More</a>`, path)
	}
	for n := (page-1)*PerPage + 1; n <= min(page*PerPage, s.Products); n++ {
		name, price, _ := Product(n)
		if price != "" {
			price = `<span class="price">` + price + `</span>`
		}
		fmt.Fprintf(&b, `<div class="product"><h2><a href="/%s/%d">%s</a></h2>%s</div>`, []string{"old", "tea"}[min(n%4, 1)], n, name, price)
	}
	if page*PerPage < s.Products {
		fmt.Fprintf(&b, `<a class="next" href="?page=%d">Next</a>`, page+1)
	}
	return b.String()
}

// session returns the number of the request's session, or -1. The lock is held.
func (s *Shop) session(r *http.Request) int {
	if c, err := r.Cookie("session"); err == nil {
		if n, err := strconv.Atoi(c.Value); err == nil && n < len(s.sessions) {
			return n
		}
	}
	return -1
}

func (s *Shop) admits(r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.session(r)
	if n < 0 || s.sessions[n] < 0 {
		return false
	}
	s.sessions[n]++
	return s.Lifetime == 0 || s.sessions[n] <= s.Lifetime
}

// login takes a form only with the token of the session that it was shown to.
func (s *Shop) login(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	http.SetCookie(w, &http.Cookie{Name: "session", Value: strconv.Itoa(len(s.sessions))})
	if r.Method == http.MethodPost {
		s.posts++
		if r.PostFormValue("token") == strconv.Itoa(s.session(r)) && r.PostFormValue("user") == User && r.PostFormValue("password") == Password {
			s.sessions = append(s.sessions, 0)
			http.Redirect(w, r, "/", http.StatusSeeOther)
			return
		}
	}
	sitetest.HTML(Form(len(s.sessions)))(w, r)
	s.sessions = append(s.sessions, -1)
}

// Form returns the login page, with a token.
func Form(token int) string {
	return fmt.Sprintf(`<title>Log in</title><form method="post" action="/login"><input type="hidden" name="token" value="%d">
		<input name="user"><input type="password" name="password"><button>Log in</button></form>`, token)
}
