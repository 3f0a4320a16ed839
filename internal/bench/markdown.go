//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const mdreamVersion = "1.7.2"

// mdreamScript converts the files in a list, and prints the seconds spent in mdream itself.
const mdreamScript = `
import { readFileSync } from 'node:fs'
import { htmlToMarkdown } from 'mdream'

let spent = 0
for (const file of readFileSync(process.argv[2], 'utf8').trim().split('\n')) {
  const html = readFileSync(file, 'utf8'), start = performance.now()
  htmlToMarkdown(html, { minimal: true, origin: 'http://site.localhost' })
  spent += performance.now() - start
}
console.error(spent / 1000)
`

func markdown(b *bench) {
	home := filepath.Join(b.dir, "mdream-"+mdreamVersion)
	b.shell(b.dir, `mkdir -p "$1"; cd "$1"; printf %s "$3" > convert.mjs
		[ -e node_modules/mdream ] || npm install --prefix . "mdream@$2" "@mdream/rust-linux-x64-gnu@$2"`, home, mdreamVersion, mdreamScript)
	comparisonHeading()
	for _, name := range []string{"PostgreSQL", "Python", "JDK"} {
		b.againstMdream(name, home, b.site(name).dir)
	}
	if b.corpus != "" {
		b.againstMdream("Corpus", home, b.indexed(b.corpus), "--max-depth", "1", "--include", `^http://site.localhost/[^/]*$`)
	}

	var table bytes.Buffer
	for table.WriteString("<table><tr><th>a<th>b<th>c<th>d</tr>\n"); table.Len() < 29e6; {
		fmt.Fprintf(&table, "<tr><td>%d</td><td>name %[1]d</td><td>%d.5</td><td>some text here</td></tr>\n", table.Len()/80, table.Len()%1000)
	}
	check(os.MkdirAll(b.file("table"), 0o755))
	check(os.WriteFile(b.file("table/index.html"), table.Bytes(), 0o644))
	heading(1, "One table of 29 MB", "Wall s", "Peak MB", "Times its size")
	for _, flags := range []string{"--with markdown", "--with markdown --without .ad"} {
		s := b.once(b.crawler("", append(strings.Fields(flags), "-q", b.file("table"))...))
		row("`"+flags+"`", seconds(s.wall), whole(s.megabytes), fmt.Sprintf("%.1f", s.megabytes*1e6/float64(table.Len())))
	}
}

// indexed returns a folder with the pages of another, and an index of them.
func (b *bench) indexed(folder string) string {
	site := b.file("corpus")
	b.shell(".", `mkdir "$2"; cp "$1"/*.html "$2"; cd "$2"; index=$(ls | sed 's|.*|<a href="&">&</a>|'); echo "$index" > index.html`, folder, site)
	return site
}

// againstMdream crawls a folder, and gives mdream the files that the crawl has converted.
func (b *bench) againstMdream(name, home, folder string, flags ...string) {
	const mostRounds = 5
	ours := b.crawler("pipecrawl", append([]string{"-q", folder, "--with", "markdown"}, flags...)...)
	var files []string
	var size uint64
	for line := range bytes.Lines(must(b.command(ours.argv[0], ours.argv[1:]...).Output())) {
		var r struct {
			URL         string
			Status      int
			Bytes       uint64
			ContentType string `json:"content_type"`
		}
		if check(json.Unmarshal(line, &r)); r.Status == 200 && r.ContentType == "text/html" {
			file := filepath.Join(folder, must(url.Parse(r.URL)).Path)
			if info, err := os.Stat(file); err != nil {
				file += ".html"
			} else if info.IsDir() {
				file = filepath.Join(file, "index.html")
			}
			files, size = append(files, file), size+r.Bytes
		}
	}
	check(os.WriteFile(b.file("files"), []byte(strings.Join(files, "\n")), 0o644))
	var inner samples
	peer := job{name: "mdream", argv: []string{"node", filepath.Join(home, "convert.mjs"), b.file("files")}, after: func(stderr string) {
		spent := must(strconv.ParseFloat(strings.TrimSpace(stderr), 64))
		inner = append(inner, sample{wall: spent, cpu: spent})
	}}
	all := b.inTurn(min(b.runs, mostRounds), ours, peer)
	subject := fmt.Sprintf("%s, %s pages, %s", name, humanize.Comma(int64(len(files))), humanize.Bytes(size))
	row(subject, ours.name, seconds(all[0].median(wall)), seconds(all[0].median(cpu)), whole(all[0].median(megabytes)), "", "")
	row("", peer.name, seconds(all[1].median(wall)), seconds(all[1].median(cpu)), whole(all[1].median(megabytes)), times(all[1].over(all[0], wall)), times(all[1].over(all[0], cpu)))
	row("", "mdream's calls alone", seconds(inner.median(wall)), "", "", times(inner.over(all[0], wall)), times(inner.over(all[0], cpu)))
}
