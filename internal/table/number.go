package table

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Mark is what a column writes before its decimals.
type Mark uint8

// The marks. Under Unknown a cell must show by itself which one it uses.
const (
	Unknown Mark = iota
	Point
	Comma
	LikelyPoint // 1.234 has decimals, but 1,234 is in doubt
)

// Number reads a cell such as 1234.5, 1.234,5, $1,200, (15) or 20%.
func (m Mark) Number(cell string) (float64, error) {
	if x, ok := m.plain(cell); ok {
		return x, nil
	}
	if len(cell) == 0 {
		return 0, errors.New("the cell is empty; fill it in or remove the row")
	}
	if (m == Point || m == LikelyPoint) && isBare(cell) {
		if x, err := strconv.ParseFloat(cell, 64); err == nil {
			return x, nil
		}
	}
	if m == Point || m == Comma || m == LikelyPoint && strings.IndexByte(cell, ',') < 0 {
		if x, ok := m.spelled(cell); ok {
			return x, nil
		}
	}
	point, isPoint := Point.spelled(cell)
	comma, isComma := Comma.spelled(cell)
	switch {
	case !isPoint && !isComma:
		return 0, fmt.Errorf("%s is not a number", Quote(cell))
	case m == Point, m == LikelyPoint && !isPoint:
		return 0, fmt.Errorf("%s has a decimal comma, but the column is read with a decimal point; write them all one way", Quote(cell))
	case m == Comma:
		return 0, fmt.Errorf("%s has a decimal point, but the column is read with a decimal comma; write them all one way", Quote(cell))
	case isPoint && isComma && point != comma:
		return 0, fmt.Errorf("%s could be %v or %v; save the numbers without thousands separators, or with other than three decimals",
			Quote(cell), min(point, comma), max(point, comma))
	case isPoint:
		return point, nil
	}
	return comma, nil
}

// isBare reports whether a cell holds only what programs print in a number.
func isBare(cell string) bool {
	for i := range len(cell) {
		if c := cell[i]; c-'-' > '9'-'-' && c|0x20 != 'e' && c != '+' {
			return false
		}
	}
	return true
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

var markBytes = [...]int{Unknown: -1, Point: '.', Comma: ',', LikelyPoint: '.'}

// plain reads the usual cell: a sign, a mark and up to 15 digits. Those are
// exact in a float64, as is the power of ten, so one division rounds rightly.
func (m Mark) plain(cell string) (float64, bool) {
	sign := 1.0
	if len(cell) > 0 && cell[0] == '-' {
		sign, cell = -1, cell[1:]
	}
	if len(cell) >= 4 && len(cell) <= 8 && m != Unknown {
		whole, decimals, ok := shortDecimal(cell, byte(markBytes[m]))
		return sign * float64(whole) / powersOfTen[decimals], ok
	}
	if len(cell) > len(powersOfTen) {
		return 0, false
	}
	var whole int64
	digits, decimals := len(cell), 0
	for i := range len(cell) {
		switch c := cell[i]; {
		case c-'0' <= 9:
			whole = whole*10 + int64(c-'0')
		case int(c) == markBytes[m] && digits == len(cell):
			digits, decimals = digits-1, len(cell)-1-i
		default:
			return 0, false
		}
	}
	if digits == 0 || digits >= len(powersOfTen) {
		return 0, false
	}
	return sign * float64(whole) / powersOfTen[decimals], true
}

// spelled reads any form of number, under Point or Comma.
func (m Mark) spelled(cell string) (float64, bool) {
	cell, negative, percent := undress(cell)
	var room [40]byte
	out := room[:0]
	if negative {
		out = append(out, '-')
	}
	out, cell, ok := m.wholePart(out, cell)
	if !ok {
		return 0, false
	}
	if len(cell) > 0 && int(cell[0]) == markBytes[m] {
		n := 1 + countDigits(cell[1:])
		out, cell = append(append(out, '.'), cell[1:n]...), cell[n:]
	}
	exponent := 0
	if len(cell) > 0 {
		if cell[0]|0x20 != 'e' {
			return 0, false
		}
		e, err := strconv.ParseInt(cell[1:], 10, 16)
		if err != nil {
			return 0, false
		}
		exponent = int(e)
	}
	if percent {
		exponent -= 2 // so that 7% is the same float64 as 0.07
	}
	if exponent != 0 {
		out = strconv.AppendInt(append(out, 'e'), int64(exponent), 10)
	}
	x, err := strconv.ParseFloat(string(out), 64)
	return x, err == nil
}

// undress takes a sign, accountants' brackets, a currency sign and a percent
// sign off a number, each at most once.
func undress(cell string) (bare string, negative, percent bool) {
	signed, unit := false, false
	for len(cell) > 0 {
		first, n := utf8.DecodeRuneInString(cell)
		last, k := utf8.DecodeLastRuneInString(cell)
		switch {
		case unicode.IsDigit(first) && unicode.IsDigit(last):
			return cell, negative, percent
		case !signed && first == '(' && last == ')':
			signed, negative, cell = true, true, cell[1:len(cell)-1]
		case !signed && (first == '-' || first == '−' || first == '+'):
			signed, negative, cell = true, first != '+', cell[n:]
		case !unit && unicode.Is(unicode.Sc, first):
			unit, cell = true, cell[n:]
		case !unit && (last == '%' || unicode.Is(unicode.Sc, last)):
			unit, percent, cell = true, last == '%', cell[:len(cell)-k]
		default:
			return cell, negative, percent
		}
		cell = strings.TrimSpace(cell)
	}
	return cell, negative, percent
}

// wholePart appends the digits before the mark. They may stand in groups of
// three, or of two before the last as in India.
func (m Mark) wholePart(out []byte, cell string) (digits []byte, rest string, ok bool) {
	first := countDigits(cell)
	out, rest = append(out, cell[:first]...), cell[first:]
	separator, size := utf8.DecodeRuneInString(rest)
	if int(separator) == markBytes[m] || !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", separator) {
		return out, rest, true
	}
	if first == 0 || first > 3 || cell[0] == '0' {
		return nil, "", false
	}
	group := 0
	for between := rest[:size]; strings.HasPrefix(rest, between); rest = rest[group:] {
		rest = rest[size:]
		if group = countDigits(rest); group != 3 && (group != 2 || separator != ',') {
			return nil, "", false
		}
		out = append(out, rest[:group]...)
	}
	return out, rest, group == 3
}

func countDigits(text string) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// IsNumber reports whether a cell is a number under either mark.
func IsNumber(cell string) bool {
	if _, ok := Point.spelled(cell); ok {
		return true
	}
	_, ok := Comma.spelled(cell)
	return ok
}

// votes counts the cells that can be read under one mark only.
type votes struct{ point, comma int }

func (v *votes) add(cell string) {
	if !strings.ContainsAny(cell, ".,") {
		return
	}
	_, isPoint := Point.spelled(cell)
	_, isComma := Comma.spelled(cell)
	if isPoint && !isComma {
		v.point++
	} else if isComma && !isPoint {
		v.comma++
	}
}

// Quote shows a cell in a message: short, and harmless to a terminal.
func Quote(cell string) string {
	const most = 60
	if len(cell) > most {
		return strconv.Quote(strings.ToValidUTF8(cell[:most], "")) + "..."
	}
	return strconv.Quote(cell)
}
