package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Piece is a part of a document, within one section.
type Piece struct {
	Text   string
	Path   []string // the headings above it, outermost first
	Anchor string   // of the innermost that has one
}

// Split cuts a document at its headings, into pieces of at most size characters. A heading with
// nothing under it goes with the next section. A longer section is cut between its blocks, and a
// block only if it does not fit: then each piece of code has the fences, and of a table the header.
func (d Document) Split(size int) (pieces []Piece) {
	var above []Heading
	start := 0
	for i := 0; i <= len(d.Headings); i++ {
		next := Heading{Offset: len(d.Text)}
		if i < len(d.Headings) {
			next = d.Headings[i]
		}
		section := d.Text[start:next.Offset]
		if i == 0 || next.Level <= d.Headings[i-1].Level || strings.Contains(strings.TrimSpace(d.Text[d.Headings[i-1].Offset:next.Offset]), "\n") {
			var piece Piece
			for _, h := range above {
				if h.Text != "" {
					piece.Path = append(piece.Path, h.Text[:cutAt(h.Text, longestHeading)])
				}
				if h.Anchor != "" && len(h.Anchor) <= longestHeading {
					piece.Anchor = h.Anchor
				}
			}
			for _, piece.Text = range pack(blocks(section), "\n\n", size, splitBlock) {
				if strings.TrimSpace(piece.Text) != "" {
					pieces = append(pieces, piece)
				}
			}
			start = next.Offset
		}
		above = append(slices.DeleteFunc(above, func(h Heading) bool { return h.Level >= next.Level }), next)
	}
	return pieces
}

// longestHeading bounds what is repeated in each piece.
const longestHeading = 300

func length(s string) int { return utf8.RuneCountInString(s) }

// cutAt returns the offset after n characters of s, or its length.
func cutAt(s string, n int) int {
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

// fenceOf returns the fence that a line starts with, after any indent and the marks of lists and quotes.
func fenceOf(line string) string {
	line = strings.TrimLeft(line, " \t>-*+.0123456789")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") { // it is a code span
		return ""
	}
	return line[:len(line)-len(info)]
}

// blocks cuts text at the blank lines outside code.
func blocks(text string) (all []string) {
	start, end, fence := 0, 0, ""
	for line := range strings.Lines(text) {
		end += len(line)
		if fence == "" {
			fence = fenceOf(line)
		} else if rest := strings.Trim(line, " \t>\n"); strings.HasPrefix(rest, fence) && strings.Trim(rest, fence[:1]) == "" {
			fence = ""
		}
		if fence == "" && strings.TrimSpace(line) == "" || end == len(text) {
			if block := strings.TrimRight(text[start:end], " \t\n"); block != "" {
				all = append(all, block)
			}
			start = end
		}
	}
	return all
}

// pack joins parts into as few pieces as fit. split cuts a part that is too large alone.
func pack(parts []string, joint string, size int, split func(part string, size int) []string) (pieces []string) {
	first, used := 0, 0
	flush := func(end int) {
		if first < end {
			pieces = append(pieces, strings.Join(parts[first:end], joint))
		}
		first, used = end, 0
	}
	for i, part := range parts {
		n := length(part)
		if n > size {
			// What little has gathered, such as a heading, stays with the start of the part.
			lead := ""
			if first < i && used < size/4 {
				lead, first = strings.Join(parts[first:i], joint)+joint, i
			}
			flush(i)
			cut := split(part, size-length(lead))
			cut[0] = lead + cut[0]
			pieces, first = append(pieces, cut...), i+1
			continue
		}
		if used+n > size {
			flush(i)
		}
		used += n + len(joint)
	}
	flush(len(parts))
	return pieces
}

func splitBlock(block string, size int) []string {
	lines := strings.Split(block, "\n")
	var head, foot string
	switch last := len(lines) - 1; {
	case last < 2:
	case fenceOf(lines[0]) != "" && fenceOf(lines[last]) != "":
		head, foot = lines[0]+"\n", "\n"+lines[last]
	case strings.Contains(lines[1], "|") && strings.Contains(lines[1], "-") && strings.Trim(lines[1], " >|:-") == "":
		head = lines[0] + "\n" + lines[1] + "\n"
	}
	frame := length(head) + length(foot)
	if frame == 0 || frame > size/2 {
		return pack(lines, "\n", size, splitLine)
	}
	pieces := pack(lines[strings.Count(head, "\n"):len(lines)-strings.Count(foot, "\n")], "\n", size-frame, splitLine)
	for i := range pieces {
		pieces[i] = head + pieces[i] + foot
	}
	return pieces
}

// splitLine cuts after a sentence where it can, and else after a word.
func splitLine(line string, size int) (pieces []string) {
	for line != "" {
		end := cutAt(line, max(size, 1))
		for _, mark := range []string{". ", "。", " "} {
			if i := strings.LastIndex(line[:end], mark); end < len(line) && i > end/2 {
				end = i + len(mark)
				break
			}
		}
		pieces, line = append(pieces, strings.TrimRight(line[:end], " ")), line[end:]
	}
	return pieces
}
