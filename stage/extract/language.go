package extract

import "strings"

// usualCase spells a language tag as RFC 5646, section 2.1.1, does: en-US, zh-Hant,
// x-default. Tags that differ in case are one, and some databases refuse both as keys.
func usualCase(tag string) string {
	parts := strings.Split(strings.ToLower(tag), "-")
	for i := 1; i < len(parts) && len(parts[i-1]) > 1; i++ {
		switch part := parts[i]; len(part) {
		case 2:
			parts[i] = strings.ToUpper(part)
		case 4:
			if part[0] >= 'a' && part[0] <= 'z' {
				parts[i] = strings.ToUpper(part[:1]) + part[1:]
			}
		}
	}
	return strings.Join(parts, "-")
}
