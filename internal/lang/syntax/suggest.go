package syntax

import "strings"

// Suggest returns the candidate that name most likely misspells, or "" if none is close.
// The order of the candidates does not matter.
func Suggest(name string, candidates []string) string {
	const longest = 64 // bounds the quadratic comparison
	typed := []rune(strings.ToLower(name))
	if len(typed) > longest {
		return ""
	}
	best, least := "", min(len(typed)/3, 3)+1
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if candidate == name || max(len(meant)-len(typed), len(typed)-len(meant)) > least {
			continue
		}
		if d := edits(typed, meant); d < least || d == least && candidate < best {
			best, least = candidate, d
		}
	}
	return best
}

// DidYouMean returns "; did you mean x?" for the end of a message, or "" if no candidate is close.
func DidYouMean(name string, candidates []string) string {
	if meant := Suggest(name, candidates); meant != "" {
		return "; did you mean " + meant + "?"
	}
	return ""
}

// edits counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func edits(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
