package disk

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/pipecrawl/pipecrawl/internal/overview"
	"github.com/pipecrawl/pipecrawl/stage/frontier"
	"github.com/pipecrawl/pipecrawl/stage/frontier/storetest"
	"github.com/pipecrawl/pipecrawl/urlx"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustOpen(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// fill loads the store, and queues so many URLs on each of the hosts 0.test, 1.test and so on.
func fill(t *testing.T, s *Store, urls ...int) {
	t.Helper()
	_, err := s.Load(t.Context())
	must(t, err)
	var b frontier.Batch
	for host, n := range urls {
		for i := range n {
			url := fmt.Sprintf("http://%d.test/%d", host, i)
			b.Found = append(b.Found, frontier.Entry{Key: urlx.KeyOf(url), URL: url})
		}
	}
	_, err = s.Commit(t.Context(), &b)
	must(t, err)
}

// contents returns the files under dir, by path.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && !d.IsDir() && d.Name() != lockFile {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("error %v, want one with %q", err, want)
	}
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() frontier.Store {
		dir := t.TempDir()
		var s *Store
		return func() frontier.Store {
			if s != nil {
				must(t, s.Close())
			}
			s = mustOpen(t, dir)
			return s
		}
	})
}

func TestRefusalsChangeNothing(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"notes.txt", "mine", `not a pipecrawl state folder, and not empty (it holds "notes.txt")`},
		{formatFile, "of another program", "not a pipecrawl state folder"},
		{formatFile, "pipecrawl state 3\n", "format version is 3, newer"},
	} {
		dir := folderOf(t, map[string]string{c.name: c.text})
		before := contents(t, dir)
		_, err := Open(dir)
		wantError(t, err, c.want)
		_, err = Status(dir)
		wantError(t, err, c.want)
		_, err = Open(filepath.Join(dir, c.name))
		wantError(t, err, c.name)
		if diff := cmp.Diff(before, contents(t, dir)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOneCrawlAtATime(t *testing.T) {
	dir := t.TempDir()
	first := mustOpen(t, dir)
	_, err := Open(dir + string(filepath.Separator) + ".")
	wantError(t, err, "in use by another crawl")
	fill(t, first, 1)
	must(t, first.Close())
	_, err = first.Count(t.Context())
	wantError(t, err, "closed")
	mustOpen(t, dir)
}

func TestNothingChangesBeforeTheFirstCommit(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir)
	fill(t, s, 3)
	must(t, s.Close())
	before := contents(t, dir)

	s = mustOpen(t, dir)
	_, err := s.Load(t.Context())
	must(t, err)
	must(t, s.Close())
	if diff := cmp.Diff(before, contents(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func TestCreationCutShort(t *testing.T) {
	for _, left := range []map[string]string{
		{lockFile: ""},
		{lockFile: "", tempFile: "pipecr"},
		{lockFile: "", formatFile: "pipecrawl state 1\n"},
	} {
		dir := folderOf(t, left)
		s := mustOpen(t, dir)
		fill(t, s, 1)
		must(t, s.Close())
		mustOpen(t, dir)
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes")
	}
	dir := filepath.Join(t.TempDir(), "new", "state")
	for range 2 {
		s := mustOpen(t, dir)
		fill(t, s, 1)
		must(t, s.Close())
	}
	for path := range contents(t, dir) {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestStatus(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	_, err := Status(dir)
	wantError(t, err, "no crawl")

	s := mustOpen(t, dir)
	fill(t, s, 2, 12, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	want := overview.Status{Counts: frontier.NewCounts(), Hosts: []overview.HostLoad{{Name: "1.test", Queued: 12}}}
	want.Queued[0] = 78
	for n := 11; n > 2; n-- {
		want.Hosts = append(want.Hosts, overview.HostLoad{Name: fmt.Sprint(n, ".test"), Queued: n})
	}
	var got overview.Status
	for start := time.Now(); len(got.Hosts) == 0 && time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		got, err = Status(dir)
		must(t, err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("while the folder is held: %s", diff)
	}

	fill(t, s, 3)
	must(t, s.Close())
	got, err = Status(dir)
	must(t, err)
	if got.TotalQueued() != 79 {
		t.Errorf("after Close, %d are queued, want 79", got.TotalQueued())
	}
}
