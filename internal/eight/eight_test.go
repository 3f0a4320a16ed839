package eight

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestAgainstByteLoops(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		b := make([]byte, r.IntN(80))
		for i := range b {
			b[i] = " !#=;~x"[r.IntN(7)] // the neighbours of what is looked for
		}
		for range min(r.IntN(3), len(b)) {
			b[r.IntN(len(b))] = []byte{'"', '<', byte(r.Uint32())}[r.IntN(3)]
		}
		last, plain, mask := -1, true, uint64(0)
		for i, c := range b {
			if c == '"' {
				last = i
			}
			if c == '<' && i < 64 {
				mask |= 1 << i
			}
			plain = plain && last < 0 && c != '<' && c >= ' ' && c <= '~'
		}
		if got := LastIndex(b, '"'); got != last {
			t.Fatalf("LastIndex(%q) = %d, want %d", b, got, last)
		}
		if Plain(b, '"', '<') != plain || Plain(string(b), '"', '<') != plain {
			t.Fatalf("Plain(%q) is not %v", b, plain)
		}
		if len(b) >= 64 && Mask((*[64]byte)(b), '<') != mask {
			t.Fatalf("Mask(%q) is not %b", b, mask)
		}
	}
}

func TestPlainKnowsEveryByte(t *testing.T) {
	for c := range 256 {
		for at := range 20 {
			b := bytes.Repeat([]byte("x"), 20)
			b[at] = byte(c)
			if want := c >= ' ' && c <= '~' && c != '&'; Plain(b, '&', '&') != want {
				t.Fatalf("Plain(%q) is not %v", b, want)
			}
		}
	}
}

func TestIndex(t *testing.T) {
	for n := range 50 {
		text := "x" + string(bytes.Repeat([]byte("a"), n))
		if found, absent := Index(text+"x........", 1, 'x'), Index(text, 1, 'x'); found != n+1 || absent != n+1 {
			t.Errorf("after %d bytes: got %d and %d", n, found, absent)
		}
	}
}

func TestWordsAndUnquoted(t *testing.T) {
	const tail = "\n........"
	for _, start := range []string{"a", "one two", "eight...", "é and more than eight"} {
		for _, stop := range []string{"", " ", "  b", "\tb", " \u00a0"} {
			if got := Words(start + stop + tail); got != len(start) {
				t.Errorf("Words(%q) is %d", start+stop, got)
			}
		}
	}
	for _, start := range []string{"", "a b~\x7f", "more than eight"} {
		for _, stop := range []string{"", `"`, `\`, "\x1f", "é", tail} {
			if got := Unquoted(start + stop); got != len(start) {
				t.Errorf("Unquoted(%q) is %d", start+stop, got)
			}
		}
	}
}
