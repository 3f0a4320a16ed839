package htmltree

import (
	"encoding/binary"
	"strings"

	"golang.org/x/net/html/atom"
)

// A kind is a set of the groups in which the standard puts an element.
type kind uint32

const (
	special    kind = 1 << iota
	scope           // it ends the search for an element in scope
	block           // it closes a p, and needs nothing more
	heading         // h1 to h6
	formatting      // it is reopened after a block has closed it
	void
	rawText
	metadata  // it may be in the head
	implied   // its end tag may be left out
	tablePart // it belongs in a table alone
	fosters   // it can hold only table parts
	breakout  // it ends svg and math
	ownRule   // its start tag has a rule to itself

	// Of elements in svg and math.
	foreign
	holdsHTML
	holdsText
)

var kinds = func() map[string]kind {
	all := map[string]kind{}
	for k, names := range map[kind]string{
		special | block: "address article aside blockquote center details dir div dl fieldset figcaption figure footer header " +
			"hgroup main menu nav ol p search section summary ul",
		block:                     "dialog",
		special | heading:         "h1 h2 h3 h4 h5 h6",
		formatting:                "a b big code em font i nobr s small strike strong tt u",
		special | void:            "area base basefont bgsound br col embed hr img input keygen link meta param source track wbr",
		special | rawText:         "iframe noembed noframes plaintext script style textarea title xmp",
		special | scope:           "applet caption html marquee object select table td template th",
		special | metadata:        "base basefont bgsound link meta noframes script style template title",
		special | tablePart:       "caption col colgroup tbody td tfoot th thead tr",
		special:                   "noscript",
		implied:                   "dd dt li optgroup option p rb rp rt rtc",
		fosters:                   "table tbody tfoot thead tr",
		ownRule:                   "a image math nobr optgroup option rb rp rt rtc svg",
		special | ownRule:         "applet body button dd dt form frame frameset head hr html input li listing marquee object param pre select source table track",
		special | ownRule | scope: "template",
		breakout: "b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing menu meta " +
			"nobr ol p pre ruby s small span strike strong sub sup table tt u ul var",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] |= k
		}
	}
	return all
}()

// A name is that of an element, in lower case.
type name struct {
	text string
	atom atom.Atom
	kind kind
}

func nameOf(written string) name {
	text := lower(written)
	a := atom.Lookup([]byte(text))
	if a == 0 {
		return name{text: text}
	}
	return name{a.String(), a, kinds[text]}
}

// lower changes only ASCII letters.
func lower(s string) string {
	for i := range len(s) {
		if classes[s[i]]&upper != 0 {
			b := []byte(s)
			for ; i < len(b); i++ {
				if classes[b[i]]&upper != 0 {
					b[i] |= 0x20
				}
			}
			return string(b)
		}
	}
	return s
}

// A nameCache finds the short names that HTML knows by their bytes as one number.
type nameCache [256]struct {
	key uint64
	name
}

// lookUp sets the name of the tag to the one between two offsets.
func (b *builder) lookUp(start, end int) {
	if end-start > 8 || start+8 > len(b.page) {
		b.tag.name = nameOf(b.src[start:end])
		return
	}
	key := binary.LittleEndian.Uint64(b.page[start:]) << (64 - 8*uint(end-start))
	entry := &b.names[key*0x9e3779b97f4a7c15>>56^key>>56]
	if entry.key == key {
		b.tag.name = entry.name
	} else if b.tag.name = nameOf(b.src[start:end]); b.tag.atom != 0 {
		entry.key, entry.name = key, b.tag.name
	}
}

// The names in svg that are not all in lower case, by that form.
var (
	svgElements = byLowerCase(`altGlyph altGlyphDef altGlyphItem animateColor animateMotion animateTransform clipPath feBlend
		feColorMatrix feComponentTransfer feComposite feConvolveMatrix feDiffuseLighting feDisplacementMap feDistantLight feFlood
		feFuncA feFuncB feFuncG feFuncR feGaussianBlur feImage feMerge feMergeNode feMorphology feOffset fePointLight
		feSpecularLighting feSpotLight feTile feTurbulence foreignObject glyphRef linearGradient radialGradient textPath`)
	svgAttributes = byLowerCase(`attributeName attributeType baseFrequency baseProfile calcMode clipPathUnits diffuseConstant edgeMode
		filterUnits glyphRef gradientTransform gradientUnits kernelMatrix kernelUnitLength keyPoints keySplines keyTimes lengthAdjust
		limitingConeAngle markerHeight markerUnits markerWidth maskContentUnits maskUnits numOctaves pathLength patternContentUnits
		patternTransform patternUnits pointsAtX pointsAtY pointsAtZ preserveAlpha preserveAspectRatio primitiveUnits refX refY
		repeatCount repeatDur requiredExtensions requiredFeatures specularConstant specularExponent spreadMethod startOffset
		stdDeviation stitchTiles surfaceScale systemLanguage tableValues targetX targetY textLength viewBox viewTarget
		xChannelSelector yChannelSelector zoomAndPan`)
)

func byLowerCase(names string) map[string]string {
	all := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		all[lower(name)] = name
	}
	return all
}
