//go:build unix

package transport

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestFolderSpecialFiles(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(
		os.Mkdir(dir+"/site", 0o700),
		os.WriteFile(dir+"/outside.html", nil, 0o600),
		os.WriteFile(dir+"/site/a.html", nil, 0o600),
		os.Symlink("a.html", dir+"/site/link.html"),
		os.Symlink("../outside.html", dir+"/site/out.html"),
		os.Symlink("loop.html", dir+"/site/loop.html"),
		syscall.Mkfifo(dir+"/site/fifo.html", 0o600),
	); err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(dir + "/site")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = root.Close() }()
	c := newClient(t, Options{Folders: map[string]fs.FS{"http://site.localhost/": root.FS()}})
	for name, want := range map[string]int{
		"link.html": 200, "out.html": 404, "loop.html": 404, "fifo.html": 404, "fifo.html/x": 404,
		"a.html/x": 404, "..%2Foutside.html": 404, strings.Repeat("n", 300): 404,
	} {
		if got := get(t, c, "http://site.localhost/"+name).StatusCode; got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}
