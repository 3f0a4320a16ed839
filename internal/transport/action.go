package transport

import (
	"strings"

	"github.com/pipecrawl/pipecrawl/urlx"
)

// LoggedIn reports whether the Client has what may be a login.
func (c *Client) LoggedIn() bool { return c.loggedIn.Load() }

// AvoidsActions reports whether the Client is logged in, and so refuses requests
// that may change something. It becomes true when Trust is given credentials.
func (c *Client) AvoidsActions() bool { return !c.followActions && c.loggedIn.Load() }

// refuseAction catches what no link step has seen: an entry of an older queue, a
// redirect of robots.txt, a frame of a rendered page. A seed is the user's own
// choice. What a page's scripts ask for is part of viewing it, unless it logs out.
func (c *Client) refuseAction(r Request) error {
	if !c.AvoidsActions() || r.Reach == urlx.Anywhere {
		return nil
	}
	accept := r.Header.Get("Accept")
	if byScript := r.For != "" && accept != "" && !strings.HasPrefix(accept, "text/html"); byScript && !urlx.IsLogout(r.URL) {
		return nil
	}
	if why := urlx.Action(r.URL); why != "" {
		return &failure{kind: "action", message: why}
	}
	return nil
}
