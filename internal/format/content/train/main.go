// Command train makes the weights of the content model, or measures the model on sites that it has not seen:
//
//	go run ./internal/format/content/train -o internal/format/content/weights.bin CORPUS
//	go run ./internal/format/content/train -folds 5 CORPUS
//
// CORPUS is a folder with two files for each page: NAME.html in UTF-8, and NAME.json
// with its "url", its "kind" and its main "text".
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/publicsuffix"

	"github.com/pipecrawl/pipecrawl/internal/format/content"
	"github.com/pipecrawl/pipecrawl/internal/format/dom"
	"github.com/pipecrawl/pipecrawl/internal/format/htmltree"
	"github.com/pipecrawl/pipecrawl/urlx"
)

type page struct {
	URL, Kind, Text string

	name   string
	html   []byte
	lesson *content.Lesson
}

func main() {
	out := flag.String("o", "", "write the weights to this `file`")
	folds := flag.Int("folds", 0, "cross-validate by site, in `N` folds")
	each := flag.Bool("v", false, "print each page's scores too")
	if flag.Parse(); flag.NArg() != 1 || *out == "" && *folds < 2 {
		fmt.Fprintln(os.Stderr, "usage: train [-o FILE] [-folds N] [-v] CORPUS")
		os.Exit(2)
	}
	sites, err := load(flag.Arg(0))
	if err == nil && *folds > 1 {
		err = crossValidate(sites, *folds, *each)
	}
	if err == nil && *out != "" {
		var weights []byte
		if weights, err = learn(sites).MarshalBinary(); err == nil {
			err = os.WriteFile(*out, weights, 0o644)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(1)
	}
}

// load returns the pages by site, which is a registered domain with all its hosts.
func load(folder string) (sites [][]*page, err error) {
	labels, _ := filepath.Glob(filepath.Join(folder, "*.json")) // none, if the pattern is bad
	if len(labels) == 0 {
		return nil, errors.New(folder + " has no NAME.json files")
	}
	bySite := map[string][]*page{}
	for _, file := range labels {
		p := &page{name: strings.TrimSuffix(file, ".json")}
		label, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(label, p)
		}
		if err == nil {
			p.html, err = os.ReadFile(p.name + ".html")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		doc := htmltree.Parse(p.html)
		content.PlaceStreamed(doc)
		p.lesson = content.NewLesson(doc, p.Text, p.Kind)
		site, err := publicsuffix.EffectiveTLDPlusOne(urlx.Hostname(p.URL))
		if err != nil {
			site = urlx.Hostname(p.URL)
		}
		bySite[site] = append(bySite[site], p)
	}
	for _, site := range slices.Sorted(maps.Keys(bySite)) {
		sites = append(sites, bySite[site])
	}
	return sites, nil
}

func learn(sites [][]*page) *content.Model {
	lessons := make([][]*content.Lesson, len(sites))
	for i, site := range sites {
		for _, p := range site {
			if p.lesson != nil {
				lessons[i] = append(lessons[i], p.lesson)
			}
		}
	}
	return content.Learn(lessons)
}

// A score is F1, precision and recall, over words.
type score [3]float64

func crossValidate(sites [][]*page, folds int, each bool) error {
	byKind := map[string][]score{}
	for seen, unseen := range content.Folds(sites, folds) {
		model := learn(seen)
		for _, p := range slices.Concat(unseen...) {
			var s score
			err := htmltree.Borrow(context.Background(), p.html, false, func(doc *html.Node) {
				content.PlaceStreamed(doc)
				root, _ := content.Main(doc, content.Options{Model: model})
				s = compare(content.Words(dom.Text(root)), content.Words(p.Text))
			})
			if err != nil {
				return err
			}
			if byKind["all"], byKind[p.Kind] = append(byKind["all"], s), append(byKind[p.Kind], s); each {
				fmt.Printf("%s %s %.3f\n", p.name, p.Kind, s)
			}
		}
	}
	fmt.Println("| Kind | Pages | F1 | Precision | Recall |\n|---|--:|--:|--:|--:|")
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		var mean score
		for _, s := range byKind[kind] {
			for i := range mean {
				mean[i] += s[i] / float64(len(byKind[kind]))
			}
		}
		fmt.Printf("| %s | %d | %.3f | %.3f | %.3f |\n", kind, len(byKind[kind]), mean[0], mean[1], mean[2])
	}
	return nil
}

func compare(got, want []string) score {
	if len(got) == 0 && len(want) == 0 {
		return score{1, 1, 1}
	}
	wanted, shared := map[string]int{}, 0.0
	for _, w := range want {
		wanted[w]++
	}
	for _, w := range got {
		if wanted[w]--; wanted[w] >= 0 {
			shared++
		}
	}
	return score{2 * shared / float64(len(got)+len(want)), shared / float64(max(len(got), 1)), shared / float64(max(len(want), 1))}
}
