package main

import (
	"net/url"
	"testing"
)

func TestFilePath(t *testing.T) {
	for _, c := range []struct{ url, goos, want string }{
		{"file:///srv/my%20site", "linux", "/srv/my site"},
		{"file:///C:/x", "linux", "/C:/x"},
		{"file:///C:/my%20site", "windows", "C:/my site"},
		{"file://localhost/c:/x", "windows", "c:/x"},
		{"file://C:/x", "windows", "C:/x"},
		{"file://server/share/x", "windows", "//server/share/x"},
		{"file:///x", "windows", "/x"},
	} {
		u, err := url.Parse(c.url)
		if err != nil {
			t.Fatal(err)
		}
		if got := filePath(u, c.goos); got != c.want {
			t.Errorf("%s on %s is %s, want %s", c.url, c.goos, got, c.want)
		}
	}
}
