package transport

import (
	"net/http"
	"testing"

	"github.com/pipecrawl/pipecrawl/internal/testkit/sitetest"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestActionsOfARenderedPage(t *testing.T) {
	site := sitetest.Serve(t, nil)
	c := New(Options{LoggedIn: true})
	defer c.Close()
	for _, test := range []struct {
		target, accept string
		refused        bool
	}{
		{"/7/delete", "text/html,*/*", true}, // a frame
		{"/7/delete", "", true},
		{"/api?_wpnonce=9f2c41d07a", "*/*", false},
		{"/logout", "*/*", true},
	} {
		resp, _, err := c.Do(t.Context(), Request{URL: site.URL + test.target, Header: http.Header{"Accept": {test.accept}}, Reach: urlx.Private, For: site.URL})
		var kind string
		if err != nil {
			kind, _, _ = Classify(err)
		} else {
			_ = resp.Body.Close()
		}
		if (kind == "action") != test.refused {
			t.Errorf("%+v: %v", test, err)
		}
	}
}
