// Package settings reads a TOML file as a list of keys and values, in the order
// and with the lines that they have there. It knows nothing of what they mean.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 1 << 20

// An Entry is one key with its value, as the command line would have it.
type Entry struct {
	Line   int
	Key    []string // from the top of the file, with the names of its tables
	Values []string // one, or those of an array
}

// Read returns the entries of a file. An error in the file names its line.
func Read(r io.Reader) ([]Entry, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	if err != nil {
		return nil, err
	} else if len(text) > MaxSize {
		return nil, errors.New("the file is over the limit of 1 MiB; put a long list of seeds in a file for --input")
	}
	// The parser alone would let a repeated key pass.
	if err := toml.Unmarshal(text, new(map[string]any)); err != nil {
		return nil, explain(err, text)
	}
	f := &file{line: 1}
	var table []string
	for f.Reset(text); f.NextExpression(); {
		switch n := f.Expression(); n.Kind {
		case unstable.Table:
			table = f.key(nil, n)
		case unstable.ArrayTable:
			f.key(nil, n)
			return nil, fmt.Errorf("line %d: a table has single brackets here", f.line)
		default:
			if err := f.add(table, n); err != nil {
				return nil, err
			}
		}
	}
	return f.entries, f.Error()
}

func explain(err error, text []byte) error {
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := bad.Position()
	var hint string
	switch written := strings.Split(string(text)+"\n", "\n")[line-1]; {
	case strings.ContainsAny(written, "\u00a0“”‘’"):
		hint = "; the line has a no-break space or curly quotes, as text from a web page may"
	case strings.Contains(written, `\`):
		hint = "; put text with a backslash in 'single quotes'"
	case !strings.ContainsAny(written, `"'[`):
		hint = `; a setting is like max-pages = 10 or delay = "2s", with text in quotes`
	}
	return fmt.Errorf("line %d: %s%s", line, strings.TrimPrefix(bad.Error(), "toml: "), hint)
}

type file struct {
	unstable.Parser
	entries      []Entry
	line, offset int // of the last key
}

// key returns the whole key of n, and moves to its line.
func (f *file) key(table []string, n *unstable.Node) []string {
	key := slices.Clone(table)
	for parts := n.Key(); parts.Next(); {
		at := int(parts.Node().Raw.Offset)
		f.line, f.offset = f.line+bytes.Count(f.Data()[f.offset:at], []byte("\n")), at
		key = append(key, string(parts.Node().Data))
	}
	return key
}

func (f *file) add(table []string, pair *unstable.Node) error {
	e, value := Entry{Key: f.key(table, pair)}, pair.Value()
	e.Line = f.line
	if value.Kind != unstable.InlineTable && value.Kind != unstable.Array {
		e.Values = []string{scalar(value)}
	}
	for children := value.Children(); children.Next(); {
		switch n := children.Node(); n.Kind {
		case unstable.KeyValue:
			if err := f.add(e.Key, n); err != nil {
				return err
			}
		case unstable.Array, unstable.InlineTable:
			return fmt.Errorf("line %d: an array may hold only text and numbers", e.Line)
		default:
			e.Values = append(e.Values, scalar(n))
		}
	}
	if value.Kind != unstable.InlineTable {
		f.entries = append(f.entries, e)
	}
	return nil
}

func scalar(n *unstable.Node) string {
	text := string(n.Data)
	if number, err := strconv.ParseInt(text, 0, 64); err == nil && n.Kind == unstable.Integer { // such as 10_000
		return strconv.FormatInt(number, 10)
	}
	return text
}

var variable = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}`)

// Expand replaces each ${NAME} by that environment variable, which must be set.
// $${NAME} stands for ${NAME} itself, and any other $ is left alone.
func Expand(text string) (expanded string, err error) {
	return variable.ReplaceAllStringFunc(text, func(ref string) string {
		if ref[1] == '$' {
			return ref[1:]
		}
		name := strings.Trim(ref, "${}")
		value, set := os.LookupEnv(name)
		if !set {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return value
	}), err
}
