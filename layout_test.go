package pipecrawl_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/pipecrawl/pipecrawl"

// layers are the rows of the table in docs/architecture.md, from the top. Each
// matches the paths of its packages, and the first that matches counts.
var layers = []*regexp.Regexp{
	regexp.MustCompile(`^/(cmd|internal/bench|internal/testkit)(/|$)|/pagetest$`),
	regexp.MustCompile(`^/internal/app/`),
	regexp.MustCompile(`^$`),
	regexp.MustCompile(`^/internal/engine$`),
	nil, // the optional stages: see layer
	regexp.MustCompile(`^/(stage/frontier(/|$)|internal/overview$)`),
	regexp.MustCompile(`^/stage$`),
	regexp.MustCompile(`^/internal/(transport$|format/)`),
	regexp.MustCompile(`^/urlx$`),
	regexp.MustCompile(`^/internal/`),
}

func layer(t *testing.T, path string) int {
	t.Helper()
	i := slices.IndexFunc(layers, func(re *regexp.Regexp) bool { return re != nil && re.MatchString(path) })
	if i < 0 && strings.HasPrefix(path, "/stage/") {
		return slices.Index(layers, nil)
	} else if i < 0 {
		t.Errorf("%s has no place in the layout", path)
	}
	return i
}

func goList(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestImportsRunDown(t *testing.T) {
	imports := 0
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		from := layer(t, strings.TrimPrefix(paths[0], module))
		for _, path := range paths[1:] {
			if own, ok := strings.CutPrefix(path, module); ok {
				if imports++; layer(t, own) < from {
					t.Errorf("%s imports %s, which is above it", paths[0], path)
				}
			}
		}
	}
	equal(t, "some imports were checked", imports > 50, true)
}

func TestTheCoreLinksNoDatabaseOrBrowser(t *testing.T) {
	heavy := regexp.MustCompile(`(?m)^.*(cockroachdb|jackc|chromedp|go-rod).*$`)
	equal(t, "in the library", heavy.FindAllString(goList(t, "-deps", ".", "./stage"), -1), nil)
	equal(t, "the command has them", heavy.MatchString(goList(t, "-deps", "./cmd/pipecrawl")), true)
}
