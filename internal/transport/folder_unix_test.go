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
		os.Mkdir(dir+"/site/dir.html", 0o700),
		os.WriteFile(dir+"/site/dir.html/index.html", nil, 0o600),
		os.Symlink("..", dir+"/site/up"),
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
	for _, files := range []fs.FS{root.FS(), NewDir(root)} {
		c := newClient(t, Options{Folders: map[string]fs.FS{"http://site.localhost/": files}})
		for name, want := range map[string]int{
			"a.html": 200, "link.html": 200, "dir.html/": 200, "dir.html": 301, "a.html/": 404,
			"out.html": 404, "up/outside.html": 404, "loop.html": 404, "fifo.html": 404, "fifo.html/x": 404,
			"a.html/x": 404, "..%2Foutside.html": 404, strings.Repeat("n", 300): 404,
		} {
			if got := get(t, c, "http://site.localhost/"+name).StatusCode; got != want {
				t.Errorf("%T: %s: got %d, want %d", files, name, got, want)
			}
		}
		if entries, err := fs.ReadDir(files, "dir.html"); err != nil || len(entries) != 1 {
			t.Errorf("%T: listed %v, %v; want the index page", files, entries, err)
		}
		for _, name := range []string{"up", ".."} {
			if entries, err := fs.ReadDir(files, name); err == nil {
				t.Errorf("%T: listed %v outside the folder", files, entries)
			}
		}
	}
}
