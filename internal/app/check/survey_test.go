package check

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/pipecrawl/pipecrawl"
)

// inFolder makes the files, and works among them.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	t.Chdir(t.TempDir())
	same(t, nil, os.CopyFS(".", fsys))
}

func TestSurvey(t *testing.T) {
	inFolder(t, map[string]string{
		"repo/.git/x.md": "", "repo/.gitignore": "\uFEFF# built\r\npublic/\r\n*.tmp.md\r\n/top.md \r\nnode_modules\r\n",
		"repo/README.md": "", "repo/top.md": "", "repo/index.html": "", "repo/.github/a.md": "", "repo/node_modules/a/a.md": "",
		"repo/docs/.gitignore": "!kept.tmp.md\nout/**", "repo/docs/top.md": "", "repo/docs/a.tmp.md": "", "repo/docs/kept.tmp.md": "", "repo/docs/out/a.md": "",
		"repo/public/index.html": "", "repo/public/a.md": "", "repo/public/b.md": "", "repo/public/notes/a.md": "",
		"loose/a.MD": "", "loose/in/b.markdown": "", "pages/a.html": "", "pages/a.md": "",
	})
	for name, want := range map[string]Folder{
		"repo":                {Dir: "repo", Sources: true, Pages: []string{"index.html", ".github/a.md", "README.md", "docs/kept.tmp.md", "docs/top.md"}},
		"repo/docs/":          {Dir: "repo", Sources: true, Pages: []string{"docs/kept.tmp.md", "docs/top.md"}},
		"repo/docs/a.tmp.md":  {Dir: "repo", Sources: true, Pages: []string{"docs/a.tmp.md"}},
		"repo/public":         {Dir: "repo/public", Pages: []string{"index.html"}, Unread: 3},
		"repo/public/notes":   {Dir: "repo", Sources: true, Pages: []string{"public/notes/a.md"}},
		"loose":               {Dir: "loose", Sources: true, Pages: []string{"a.MD", "in/b.markdown"}},
		"loose/in/b.markdown": {Dir: ".", Sources: true, Pages: []string{"loose/in/b.markdown"}},
		"pages":               {Dir: "pages", Pages: []string{"a.html"}, Unread: 1},
	} {
		got, err := Survey(name)
		same(t, nil, err)
		got.Dir = filepath.ToSlash(got.Dir)
		same(t, want, got)
	}
}

func runSurveyed(t *testing.T, name, baseURL string) *Result {
	t.Helper()
	f, err := Survey(name)
	same(t, nil, err)
	f.Base = baseURL
	return run(t, pipecrawl.Config{Seeds: []string{baseURL}, Folders: map[string]fs.FS{baseURL: os.DirFS(f.Dir)}}, Options{Offline: true, Folders: []Folder{f}})
}

func TestMarkdown(t *testing.T) {
	inFolder(t, map[string]string{
		".git/HEAD": "",
		"README.md": "# Kiln\n\n[a](docs/a.md#set-up) [b](docs/a.md#Set-Up) [c](docs#usage) [d](src) [e](src/x.go#L2) [f](docs/a.md?plain=1#L2)\n" +
			"é [lost](docs/lost.md) [g](docs/#lost) [h](../../issues) [i](page.html) [j](SRC)\n",
		"docs/README.md": "https://a.test/\n\n## Usage\n\n[k](gone.md)",
		"docs/a.md":      "## Set-up\n\n[up](../README.md#kiln) [root](/src/x.go) [self](#set-up) [top](../#readme) <img src=lost.png>",
		"page.html":      links("lost.html"),
		"src/x.go":       "",
	})
	const file, anchor = "broken missing_file", "broken missing_anchor"
	r := runSurveyed(t, "README.md", base)
	expect(t, r, map[string]string{
		base + "docs/lost.md": file, base + "SRC": file, base + "docs/README.md#lost": anchor, "../../issues": "unverified outside_folder",
	})
	same(t, []Referrer{{base + "README.md", "README.md", 4, 10, "lost"}}, r.Problems[2].Referrers)
	same(t, []int{1, 11}, []int{r.Pages, r.Links})

	const hosted = "https://code.test/team/kiln/blob/main/"
	expect(t, runSurveyed(t, "docs", hosted), map[string]string{hosted + "docs/lost.png": file, hosted + "docs/gone.md": file})
	r = runSurveyed(t, ".", hosted)
	same(t, []int{4, 6}, []int{r.Pages, len(r.Problems)})
}

func TestBuiltSiteThatShipsMarkdown(t *testing.T) {
	inFolder(t, map[string]string{"index.html": links("a.md#any"), "a.md": "[a](lost)", "b.md": "[a](lost)"})
	r := runSurveyed(t, ".", base)
	expect(t, r, map[string]string{})
	same(t, "Checked 1 link on 1 page: 0 broken, 0 unverified.\n  not checked  2 Markdown files in a built site (name one to check it)\n", r.Summary())
}
