package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// This file words the errors for habits that people bring from elsewhere.

const (
	notRemainder  = "% means percent and touches its number, as in 5%; for a remainder write mod(7, 3)"
	commaInNumber = "a comma cannot be part of a number: write 1000, 1_000 or 1k for a thousand, and 1.5 for one and a half"
)

// foreignSymbol explains the symbol that text starts with, if it is another language's.
func foreignSymbol(text string) string {
	switch {
	case strings.HasPrefix(text, "==="), strings.HasPrefix(text, "!=="):
		return fmt.Sprintf("write %s in place of %s", text[:2], text[:3])
	case strings.HasPrefix(text, "..."), strings.HasPrefix(text, "..="), strings.HasPrefix(text, "..<"):
		return "a range is written 1..10, and includes both ends"
	}
	switch pair := text[:min(2, len(text))]; pair {
	case "!=":
		return ""
	case "&&":
		return "write and in place of &&"
	case "||":
		return "write or in place of ||"
	case "//":
		return "a comment starts with #; to divide and round down, write floor(a / b)"
	case "/*":
		return "a comment starts with # and runs to the end of its line"
	case "<>", "~=":
		return "write != in place of " + pair
	case "=<":
		return "write <= in place of =<"
	case "=>":
		return "write >= in place of =>"
	case ":=":
		return "write = in place of :="
	case "^=":
		return "there is no ^=; write x = x^2"
	case "++":
		return "there is no ++; write x += 1"
	case "--":
		// x--y is arithmetic, but a trailing -- would swallow the next line.
		if after := strings.TrimLeftFunc(text[2:], isSpace); after == "" || strings.ContainsAny(after[:1], "\r\n;}#") {
			return "there is no --; write x -= 1"
		}
	}
	r, _ := utf8.DecodeRuneInString(text)
	return foreignCharacter(r)
}

func foreignCharacter(r rune) string {
	if plain := plainSpelling(r); plain != "" {
		return fmt.Sprintf("write %s in place of %c", plain, r)
	}
	switch r {
	case '%':
		return notRemainder
	case '!':
		return "there is no !; write not x, or factorial(n)"
	case '|':
		return "there is no |; write a or b, abs(x), or mean(x given c)"
	case '~':
		return "there is no ~; to draw a value, write x = normal(0, 1)"
	case '?':
		return "there is no ?; write if c then a else b"
	case ':':
		return "there is no colon; a block is written { }, a range 1..10, and a named argument sd=2"
	case '\\':
		return "there is no \\; a statement goes on inside brackets, and after an operator at the end of a line"
	case '$', '€', '£', '¥':
		return fmt.Sprintf("numbers have no unit; leave out the %c", r)
	case '±':
		return "there is no ±; write a distribution, such as normal(10, 2) or 8 to 12"
	}
	return ""
}

// plainSpelling undoes what a word processor or a typeset formula does to a symbol.
func plainSpelling(r rune) string {
	switch r {
	case '×', '·', '⋅', '∗':
		return "*"
	case '÷', '∕':
		return "/"
	case '−', '–', '—', '‐', '‑':
		return "-"
	case '≤':
		return "<="
	case '≥':
		return ">="
	case '≠':
		return "!="
	case '²':
		return "^2"
	case '³':
		return "^3"
	case '√':
		return "sqrt(x)"
	case '∞':
		return "inf"
	case '…':
		return ".."
	case '&':
		return "and"
	case '“', '”', '„', '‘', '’', '«', '»', '`':
		return `a plain quote (")`
	}
	return ""
}

// foreignStatement explains a line that starts with word and goes on with another value.
func foreignStatement(word string) string {
	switch word {
	case "def", "func", "function", "fun":
		return "a function is written fn f(x) = value, or fn f(x) { return value }"
	case "let", "var", "const", "float", "double", "int":
		return "a variable needs no " + word + "; write x = 1"
	case "elif", "elseif", "elsif":
		return "write else if in place of " + word
	case "print":
		return "to show a result, write estimate x or describe x"
	}
	keywords := []string{"assert", "data", "describe", "estimate", "fn", "for", "if", "param", "return", "while"}
	if hint := DidYouMean(word, keywords); hint != "" {
		return "unknown statement " + word + hint
	}
	return ""
}

// misplaced explains the current token, which follows a whole expression but does not continue it.
func (p *parser) misplaced() string {
	previous, found := p.previous, p.token
	switch found.kind {
	case "=":
		return "= sets a variable; to compare, write =="
	case "..":
		return "a range belongs to a for: write [i for i in 1..10] for a list, or integer(1, 10) for a draw"
	case "given":
		return "given belongs inside a statistic: mean(x given x > 0)"
	case "within":
		return "within belongs at the end of an estimate: estimate mean(x) within 1%"
	case "for":
		return "a generator is a list or a call's only argument, with one for: [i^2 for i in 1..3], sum(i^2 for i in 1..3)"
	case "if":
		return "a choice between values is written if c then a else b"
	case ",":
		if previous.kind == numberToken && startsWithDigit(p.scanner.rest()) {
			return commaInNumber
		}
	case nameToken, numberToken, "(":
		return juxtaposed(previous, found)
	}
	return ""
}

// juxtaposed explains two values with no operator between them.
func juxtaposed(left, right token) string {
	switch word := strings.ToLower(right.text); {
	case word == "mod":
		return "for a remainder write mod(a, b)"
	case isKeyword(word):
		return fmt.Sprintf("write %s in lower case", word)
	case left.kind != numberToken && left.kind != nameToken && left.kind != ")" && left.kind != "]":
		return ""
	case left.kind == numberToken && left.number.Percent:
		return notRemainder
	case left.kind == numberToken && right.kind == numberToken:
		return "two numbers stand side by side; put an operator or a comma between them, or write one number such as 1_000"
	case left.kind == numberToken && (right.text == "k" || right.text == "M" || right.text == "B"):
		return fmt.Sprintf("a suffix touches its number: write %s%s, or %[1]s * %[2]s to multiply", shorten(left.text), right.text)
	}
	if hint := DidYouMean(right.text, []string{"given", "then", "else", "within"}); hint != "" {
		return "unexpected " + right.text + hint
	}
	return fmt.Sprintf("nothing stands between %s and %s; to multiply, write %[1]s * %[2]s", shorten(left.text), shorten(right.text))
}
