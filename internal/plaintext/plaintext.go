// Package plaintext makes text from users and adapters safe to store, log and print.
package plaintext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "..."

// ForeignLimit is the length at which an error from another server is cut.
const ForeignLimit = 256

// Clean returns s as one line of at most limit characters, without control or formatting characters.
func Clean(s string, limit int) string {
	return cut(s, limit, func(rune) int { return 1 })
}

// Fit is Clean with a limit on the bytes that the text takes inside a JSON string.
func Fit(s string, limit int) string {
	return cut(s, limit, func(r rune) int {
		switch r {
		case '<', '>', '&':
			return len(`\u003c`)
		case '"', '\\':
			return len(`\"`)
		default:
			return utf8.RuneLen(r)
		}
	})
}

// Error returns the cleaned text of an error from another server.
func Error(err error) string { return Clean(err.Error(), ForeignLimit) }

func cut(s string, limit int, size func(rune) int) string {
	var out strings.Builder
	out.Grow(min(len(s), limit))
	used, beforeEllipsis := 0, 0
	for _, r := range s {
		if unicode.IsSpace(r) {
			r = ' '
		} else if !unicode.IsGraphic(r) {
			continue
		}
		if used += size(r); used > limit {
			return out.String()[:beforeEllipsis] + ellipsis
		}
		out.WriteRune(r)
		if used+len(ellipsis) <= limit {
			beforeEllipsis = out.Len()
		}
	}
	return out.String()
}

// Count returns a number with its noun.
func Count(n int32, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
