package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxDigits = 10_000

// number reads a literal. Suffixes and % move the decimal exponent, so the value is rounded once.
func (s *scanner) number() *Number {
	n := &Number{}
	n.start = s.pos
	whole := s.digits()
	if len(whole) > 1 && whole[0] == '0' {
		s.failLeadingZero(n.start)
	}
	fraction := ""
	if rest := s.rest(); strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "..") {
		s.take(1)
		fraction = s.digits()
	}
	exponent := s.exponent() - len(fraction)
	exponent += s.suffix(n)
	if startsWithDigit(strings.TrimPrefix(s.rest(), ".")) {
		fail(n.start, "a number has one decimal point and no separators but _: write 1_234_567.5")
	}
	n.end = s.pos.offset
	n.set(strings.TrimLeft(whole+fraction, "0"), exponent)
	return n
}

// set makes n equal to digits × 10^exponent.
func (n *Number) set(digits string, exponent int) {
	if digits == "" {
		n.Decimal = "0"
		return
	}
	if len(digits) > maxDigits {
		fail(n.start, "a number may have at most %d digits", maxDigits)
	}
	// With the point in front, ParseFloat is right however many digits follow.
	value, err := strconv.ParseFloat("0."+digits+"e"+strconv.Itoa(exponent+len(digits)), 64)
	if err != nil || value == 0 {
		fail(n.start, "%s is out of range: a number other than 0 lies between 5e-324 and 1.7e308", Excerpt(n))
	}
	n.Value, n.Decimal = value, digits
	if exponent != 0 {
		n.Decimal += "e" + strconv.Itoa(exponent)
	}
}

// digits reads digits, which may be none, and drops the underscores between them.
func (s *scanner) digits() string {
	start := s.pos
	text := s.takeWhile(func(r rune) bool { return isDigit(r) || r == '_' })
	if strings.HasPrefix(text, "_") || strings.HasSuffix(text, "_") || strings.Contains(text, "__") {
		fail(start, "in a number, _ stands between two digits: 1_000_000")
	}
	return strings.ReplaceAll(text, "_", "")
}

func (s *scanner) exponent() int {
	rest := s.rest()
	if rest == "" || rest[0] != 'e' && rest[0] != 'E' {
		return 0
	}
	marks := 1
	if len(rest) > 1 && (rest[1] == '+' || rest[1] == '-') {
		marks++
	}
	if !startsWithDigit(rest[marks:]) {
		return 0
	}
	sign := s.take(marks)[1:]
	// An exponent that is too long saturates, and the number is then out of range.
	exponent, _ := strconv.ParseInt(sign+s.digits(), 10, 30)
	return int(exponent)
}

// suffix reads what touches the digits of n, and returns the power of ten that it stands for.
func (s *scanner) suffix(n *Number) int {
	if strings.HasPrefix(s.rest(), "%") {
		percent := s.pos
		s.take(1)
		if r, _ := utf8.DecodeRuneInString(s.rest()); continuesName(r) || r == '(' || r == '%' {
			fail(percent, "%s", notRemainder)
		}
		n.Percent = true
		return -2
	}
	digits := shorten(n.start.source.text[n.start.offset:s.pos.offset])
	word := s.takeWhile(continuesName)
	switch n.Suffix = word; word {
	case "":
		return 0
	case "k":
		return 3
	case "M":
		return 6
	case "B":
		return 9
	case "K", "m", "b":
		fail(n.start, "unknown suffix %s: write %sk, %[2]sM or %[2]sB for thousands, millions or billions, or %[2]s * %[1]s to multiply", word, digits)
	}
	if isKeyword(word) {
		fail(n.start, "put a space between %s and %s", digits, word)
	}
	fail(n.start, "to multiply, write %s * %s", digits, shorten(word))
	return 0
}

func (s *scanner) failLeadingZero(start Pos) {
	before := strings.TrimRight(start.source.text[:start.offset], " ")
	if strings.HasSuffix(before, ",") {
		fail(start, "%s", commaInNumber)
	}
	fail(start, "a number has no leading zero and no spaces: write 7 or 1_000")
}
