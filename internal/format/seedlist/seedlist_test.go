package seedlist

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pipecrawl/pipecrawl/internal/format/records"
)

const a, b = "http://a.test/", "http://b.test/x"

// collect returns the seeds and, in their places, "!N" for each bad line N.
func collect(t *testing.T, r io.Reader) (got []string, messages string) {
	t.Helper()
	for seed, err := range Read(r) {
		if bad, ok := errors.AsType[*records.LineError](err); ok {
			seed, messages = fmt.Sprintf("!%d", bad.Number), messages+err.Error()
		} else if err != nil {
			t.Fatal(err)
		}
		got = append(got, seed)
	}
	return got, messages
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	for _, list := range []string{
		a + "\n" + b,
		"\ufeff" + a + "\r\n\r\n\ufeff" + b + "\r\n",
		"\xff\xfe" + strings.Join(strings.Split(a+"\r\n"+b, ""), "\x00") + "\x00",
		"# mine, url\r  a.test\u00a0# see, http://c.test/\r\t#c.test\rb.test/x ,\r",
		`"a.test",` + "\n'" + b + "';",
		"- <" + a + ">\n2. “" + b + "”",
		`"http:\/\/a.test\/"` + "\n" + `"` + b + `"`,
		"URL\na.test\n" + b, "Links:\na.test\n" + b, "My sites\n\na.test\n" + b, "Spring 2024, v1.2\na.test\n" + b,
		"url,status,referrer,error.message\n" + a + ",200,,\n" + b + ",200," + a + ",\n",
		"data.name,URL\nTea," + a + "\nTin," + b + "\n",
		"url,title\n" + a + ",Home\n" + b + `,"One, two"` + "\n,\n",
		"Adresse;Titel\n" + a + ";Start\n" + b + ";Zwei",
		"sep=;\nTitle;Image URL;Link\nNode.js;http://c.test/;a.test\nIssue #1;;" + b,
		"Report,,\n#,Site,Page URL\n1,c.test," + a + "\n2,c.test," + b,
		"Note\tAddress\n\ta.test\nx, y\t" + b + "\t",
		`"Name","URL"` + "\n" + `"A ""B""","a.test"` + "\n" + `"caf` + "\xe9" + `","` + b + `"`,
		"1,a.test\nIssue #2;1,5;" + b,
		"a.test,Home\nNode.js, " + b,
		a + "\tHome\n" + `"` + b + `",Two`,
		`{"type":"page","url":"` + a + `","links":[{"url":"http://c.test/"}]}` + "\n" + `{"url":"mailto:x","reason":"scheme"}` + "\n" +
			`{"url":"http://[","reason":"invalid"}` + "\n" + `{"reason":"depth","url":"` + b + `"}`,
	} {
		for _, r := range []io.Reader{strings.NewReader(list), iotest.OneByteReader(strings.NewReader(list))} {
			if got, messages := collect(t, r); !slices.Equal(got, []string{a, b}) {
				t.Errorf("%q: got %q %s", list, got, messages)
			}
		}
	}
}

func TestURLsStayWhole(t *testing.T) {
	for line, want := range map[string]string{
		a + "@1.5,2.5,3z":         "",
		a + "x;id=1?q=a,b#top":    "",
		a + "?u=" + a + "," + b:   "",
		`"http://me:p,w@a.test/"`: "http://me:p,w@a.test/",
		"http://intranet/":        "",
		a + `?ids=["a","b"]`:      a + "?ids=[%22a%22,%22b%22]",
		a + "it's":                "",
		`1,"` + a + `x,y"`:        a + "x,y",
		`"` + a + `my file"`:      a + "my%20file",
		"url\n" + a + "x,y":       a + "x,y",
		"url;n\n" + a + "x,y;1":   a + "x,y",
		"localhost":               "http://localhost/",
		"intranet:8080/x":         "http://intranet:8080/x",
		"[::1]:81":                "http://[::1]:81/",
		"127.0.0.1":               "http://127.0.0.1/",
		"me:pw@a.test":            "http://me:pw@a.test/",
		"bücher.test":             "http://xn--bcher-kva.test/",
	} {
		if want == "" {
			want = line
		}
		if got, messages := collect(t, strings.NewReader(line)); !slices.Equal(got, []string{want}) {
			t.Errorf("%q: got %q %s, want %q", line, got, messages, want)
		}
	}
}

func TestBadLines(t *testing.T) {
	for line, cause := range map[string]string{
		"intranet": "not a URL", "Links:": "not a URL", "3.14": "not a URL", "10:30": "not a URL", "e.g.": "not a URL",
		"me@a.test": "not a URL", "url,title": "not a URL", "\x1b[2Jx": `\x1b`,
		"ftp://a.test/": "ftp", a + " " + b: "several", "a.test, b.test": "several", a + "my file": "space",
		"see " + a: "more than a URL", a + "x,y,My title": "where its URL ends", a + "\xe9": "UTF-8", "h\x00t\x00": "UTF-8",
		a + ",My home": "a header", a + `,"Home"`: "a header", "http://me:secret,1@a.test/": "quotes", "me:12;secret@a.test": "quotes",
		`{"url":`: "JSON", `{"a":1}`: `no "url"`, strings.Repeat("x", maxRow+1): "1 MiB",
		"http://me:secret@a.test:99999/": "a.test", "me:secret@": "@", "http://me:secret #1@a.test/": "a.test",
		"ftp://me:secret@a.test/": "a.test", `{"url":"http://me:secret@[/"}`: "", "http://me:secret\t1@a.test/": "a.test",
	} {
		got, message := collect(t, strings.NewReader(a+"\r\n\r\n"+line+"\r\n"+b))
		if !slices.Equal(got, []string{a, "!3", b}) || !strings.HasPrefix(message, "line 3: ") ||
			!strings.Contains(message, cause) || strings.Contains(message, "secret") || strings.ContainsAny(message, "\x00\x1b\t") {
			t.Errorf("%.60q: got %q, %q; want %q", line, got, message, cause)
		}
	}
}

func TestBadRows(t *testing.T) {
	for list, want := range map[string][]string{
		"intranet":              {"!1"},
		"Title\nSubtitle\n" + a: {"!2", a},
		"URL\nintranet\n" + a:   {"!2", a},
		"ftp://a.test/\n" + a:   {"!1", a},
		"url,n\n" + a + "x,y,1\n,c.test\n" + b + ",2": {"!2", "!3", b},
	} {
		if got, _ := collect(t, strings.NewReader(list)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", list, got, want)
		}
	}
}

func TestLongRecord(t *testing.T) {
	list := `{"body":"` + strings.Repeat("x", 3*maxRow) + `","url":"` + a + `"}` + "\n" + b
	if got, messages := collect(t, strings.NewReader(list)); !slices.Equal(got, []string{a, b}) {
		t.Errorf("got %q %s", got, messages)
	}
}

// A seed needs nothing after its line, and a line cut by a fault is no seed.
func TestStreamsUntilAFault(t *testing.T) {
	r, w := io.Pipe()
	next, stop := iter.Pull2(Read(r))
	defer stop()
	for _, text := range []string{a + "\r", "\n" + a + "\nhttp://b.te"} {
		go func() { _, _ = io.WriteString(w, text) }()
		if seed, err, _ := next(); seed != a || err != nil {
			t.Fatalf("got %q, %v", seed, err)
		}
	}
	fault := errors.New("fault")
	w.CloseWithError(fault)
	if seed, err, _ := next(); seed != "" || !errors.Is(err, fault) {
		t.Errorf("got %q, %v; want the fault", seed, err)
	}
	if _, _, more := next(); more {
		t.Error("the list went on after a read error")
	}
}
