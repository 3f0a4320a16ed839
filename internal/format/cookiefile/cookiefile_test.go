package cookiefile

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `# Netscape HTTP Cookie File

.a.test	TRUE	/	FALSE	0	wide	1
a.test	FALSE	/	FALSE	4102444800	host	{"k": "v"}
#HttpOnly_.a.test	TRUE	/	TRUE	4102444800000	secure	3
a.test	FALSE	/docs	FALSE	-1	empty	
a.test	FALSE	/	FALSE	1000000000.5	expired	5
B.test:8080	false	/	false	0	port	6
127.0.0.1	TRUE	/	FALSE	0	ip	7
::1	FALSE	/	FALSE	0	ip6	8
.localhost	TRUE	/	FALSE	0	local	9
`

func TestLoad(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean":        sample,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(sample, "\n", "\r"),
		"UTF-16":       utf16,
		"spaces":       strings.ReplaceAll(sample, "\t", "   "),
		"padded":       strings.NewReplacer("\t", " \t ", "\n", " \n\n  ").Replace(sample),
		"aligned":      strings.ReplaceAll(sample, "\tFALSE\t/", "\t\tFALSE\t/"),
	} {
		jar, warnings, err := Load(strings.NewReader(text))
		if err != nil || warnings != nil {
			t.Errorf("%s: %v %q", name, err, warnings)
			continue
		}
		for address, want := range map[string]string{
			"http://a.test/":       `host={"k": "v"} wide=1`,
			"http://a.test/docs/x": `empty= host={"k": "v"} wide=1`,
			"https://www.a.test/":  "secure=3 wide=1",
			"http://b.test:8080/":  "port=6",
			"http://127.0.0.1:81/": "ip=7",
			"http://[::1]:81/":     "ip6=8",
			"http://localhost/":    "local=9",
			"http://other.test/":   "",
		} {
			u, _ := url.Parse(address)
			var pairs []string
			for _, c := range jar.Cookies(u) {
				pairs = append(pairs, c.Name+"="+c.Value)
			}
			if slices.Sort(pairs); strings.Join(pairs, " ") != want {
				t.Errorf("%s: %s gets %q, want %s", name, address, pairs, want)
			}
		}
	}
}

func TestErrorsNameTheCauseAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		`[{"name":"id","value":"s3cret"}]`:                "JSON",
		"\ufeff\n" + `{"cookies":["s3cret"]}`:             "JSON",
		"# title\r\n\r\nid=s3cret; other=1":               "line 3: want 7 fields",
		"a.test\ts3cret\t/\tFALSE\t0\tid\tv":              "line 1: field 2",
		"a.test\tTRUE\t/\ts3cret\t0\tid\tv":               "line 1: field 4",
		"a.test\tTRUE\t/\tTRUE\ts3cret\tid\tv":            "line 1: field 5",
		"https://a.test/\tTRUE\t/\tTRUE\t0\tid\ts3cret":   "line 1: field 1",
		"a.test\tTRUE\t/\tTRUE\t0\tid\ts3cret\x00control": "line 1: the name or the value",
	} {
		if _, _, err := Load(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	const expired = "a.test\tFALSE\t/\tFALSE\t1000000000\tid\ts3cret\n"
	for text, want := range map[string]string{
		expired + expired:                  "every cookie in it has expired",
		"# Netscape HTTP Cookie File\n":    "it holds no cookie",
		"My cookies\n" + sample + "s3cret": "left out 2 of 11 entries, such as line 1: want 7 fields",
	} {
		jar, warnings, err := Load(strings.NewReader(text))
		if err != nil || len(warnings) != 1 || !strings.HasPrefix(warnings[0], want) || strings.Contains(warnings[0], "s3cret") {
			t.Fatalf("%q: got %q and %v, want %s", text, warnings, err, want)
		}
		if kept := len(jar.Cookies(&url.URL{Scheme: "http", Host: "a.test"})) > 0; kept != strings.Contains(text, sample) {
			t.Errorf("%q: cookies were kept: %v", text, kept)
		}
	}
}
