package pipecrawl

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pipecrawl/pipecrawl/internal/engine"
	"github.com/pipecrawl/pipecrawl/urlx"
)

// A Host is what one host gets in place of the settings of the whole crawl.
type Host struct {
	PerHost int            // requests at once; 0 is the crawl's
	Delay   *time.Duration // nil is the crawl's; a longer Crawl-delay still holds

	// Header goes to this host alone, and overrides the crawl's. It does not go
	// over plain HTTP if the host is named with https://, or if its seeds are.
	Header http.Header
}

// hosts checks c.Hosts, and returns their paces by host and their headers by origin.
func (c *Config) hosts() (map[string]engine.Pace, map[string]http.Header, error) {
	paces, headers := map[string]engine.Pace{}, map[string]http.Header{}
	for name, h := range c.Hosts {
		url, err := urlx.Seed(name)
		if err != nil || urlx.Target(url) != "/" || strings.ContainsAny(name, "*@#") {
			return nil, nil, fmt.Errorf("%q is not a host, such as example.com or example.com:8080", name[strings.LastIndexByte(name, '@')+1:])
		}
		pace := engine.Pace{PerHost: cmp.Or(h.PerHost, c.PerHost), Delay: *cmp.Or(h.Delay, &c.Delay)}
		if _, again := paces[urlx.Host(url)]; again {
			return nil, nil, fmt.Errorf("the host %s is named twice", urlx.Host(url))
		} else if pace.PerHost < 0 || pace.Delay < 0 {
			return nil, nil, fmt.Errorf("the pace of the host %s is negative", name)
		}
		if paces[urlx.Host(url)] = pace; len(h.Header) > 0 {
			headers[urlx.Origin(url)] = h.Header
		}
	}
	return paces, headers, nil
}

// headerNames returns the names in Header and in the headers of Hosts, those as NAME@HOST.
func (c *Config) headerNames() (names []string) {
	for name := range c.Header {
		names = append(names, name)
	}
	for host, h := range c.Hosts {
		for name := range h.Header {
			names = append(names, name+"@"+host)
		}
	}
	return names
}
