package byline

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// An object is one of JSON-LD.
type object = map[string]any

func (r *reader) linkedData(scripts []json.RawMessage) {
	var objects []object
	var gather func(value any)
	gather = func(value any) {
		for _, item := range listOf(value) {
			if o, ok := item.(object); ok {
				objects = append(objects, o)
				gather(o["@graph"])
				gather(o["mainEntity"])
			}
		}
	}
	for _, script := range scripts {
		var value any
		if json.Unmarshal(script, &value) == nil {
			gather(value)
		}
	}
	byID := map[string]string{}
	for _, o := range objects {
		if id := textOf(o["@id"]); id != "" {
			byID[id] = cmp.Or(byID[id], textOf(o["name"]))
		}
	}
	for _, o := range objects {
		from := otherData
		if slices.ContainsFunc(listOf(o["@type"]), func(t any) bool {
			return hasAny(textOf(t), "Article", "Posting", "Report", "Recipe", "Question", "Review")
		}) {
			from = linkedData
		}
		r.dates.add(from, cmp.Or(date(textOf(o["datePublished"])), date(textOf(o["dateCreated"]))))
		var people, organizations []string
		authors := listOf(o["author"])
		for _, author := range authors[:min(len(authors), mostAuthors)] {
			about, _ := author.(object)
			switch name := names(cmp.Or(textOf(author), textOf(about["name"]), byID[textOf(about["@id"])])); {
			case name == "" || slices.Contains(people, name):
			case textOf(about["@type"]) == "Organization":
				organizations = append(organizations, name)
			default:
				people = append(people, name)
			}
		}
		r.authors.add(from, strings.Join(people, ", "))
		r.authors.add(otherData, strings.Join(organizations, ", "))
	}
}

const mostAuthors = 50

func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// textOf returns a string, or the first of a list of them.
func textOf(value any) string {
	if list := listOf(value); len(list) > 0 {
		text, _ := list[0].(string)
		return text
	}
	return ""
}
