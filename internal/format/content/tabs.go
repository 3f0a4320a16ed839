package content

import (
	"cmp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/pipecrawl/pipecrawl/internal/format/dom"
)

// A tabSet pairs the tabs of a page with their panels. A tab that has one becomes its legend.
type tabSet struct {
	tabs, panels []*html.Node
	labelled     map[*html.Node]bool // panels, and the lists that their tabs came from
}

// labelPanels moves the label of each tab to the top of its panel.
func (s *tabSet) labelPanels() {
	if len(s.panels) == 0 {
		return
	}
	var tabs []*html.Node
	for _, n := range s.tabs {
		if dom.Attr(n, "role") == "tab" {
			tabs = append(tabs, n)
			continue
		}
		for label := range n.ChildNodes() {
			if label.DataAtom == atom.Label {
				tabs = append(tabs, label)
			}
		}
	}
	s.tabs, s.labelled = tabs, map[*html.Node]bool{}
	s.pairByName()
	s.pairByOrder()
	for _, t := range s.tabs { // beside a tab that has its panel, one that has none is only a control
		if t.DataAtom != atom.Legend && s.labelled[t.Parent] {
			detach(t)
		}
	}
}

func (s *tabSet) pair(tab, panel *html.Node) {
	if panel == nil || s.labelled[panel] || isWithin(panel, tab) || isWithin(tab, panel) {
		return
	}
	s.labelled[panel], s.labelled[tab.Parent] = true, true
	if !holds(tab, func(n *html.Node) bool { return dom.HeadingLevel(n) > 0 }) {
		text := dom.Line(tab)
		empty(tab)
		tab.AppendChild(newText(text))
	}
	become(tab, atom.Legend)
	tab.Attr = nil
	detach(tab)
	panel.InsertBefore(tab, panel.FirstChild)
}

func (s *tabSet) pairByName() {
	byName := map[string]*html.Node{}
	for _, p := range s.panels {
		byName["#"+dom.Attr(p, "id")], byName[dom.Attr(p, "aria-labelledby")] = p, p
	}
	delete(byName, "#")
	delete(byName, "")
	for _, t := range s.tabs {
		s.pair(t, cmp.Or(byName["#"+dom.Attr(t, "aria-controls")], byName[dom.Attr(t, "id")], byName[dom.Attr(t, "href")]))
	}
}

// pairByOrder pairs the rest within the nearest element that holds both, if it has as many of each.
func (s *tabSet) pairByOrder() {
	const reach = 4
	var groups []*html.Node
	panelsIn, tabsIn := map[*html.Node][]*html.Node{}, map[*html.Node][]*html.Node{}
	for _, p := range s.panels {
		for n, up := p.Parent, 0; n != nil && up < reach && !s.labelled[p]; n, up = n.Parent, up+1 {
			panelsIn[n] = append(panelsIn[n], p)
		}
	}
	for _, t := range s.tabs {
		for n, up := t.Parent, 0; n != nil && up < reach && t.DataAtom != atom.Legend; n, up = n.Parent, up+1 {
			if panelsIn[n] != nil {
				if tabsIn[n] = append(tabsIn[n], t); len(tabsIn[n]) == 1 {
					groups = append(groups, n)
				}
				break
			}
		}
	}
	for _, group := range groups {
		tabs, panels := tabsIn[group], panelsIn[group]
		if parent := panels[0].Parent; len(panels) > len(tabs) { // some are within others
			panels = slices.DeleteFunc(slices.Clone(panels), func(p *html.Node) bool { return p.Parent != parent })
		}
		for i := 0; len(panels) == len(tabs) && i < len(tabs); i++ {
			s.pair(tabs[i], panels[i])
		}
	}
}
