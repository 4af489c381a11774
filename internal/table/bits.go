package table

import "math/bits"

// These functions work on eight bytes at a time, as a branch for each would be mispredicted.

const ones, highs = 0x0101010101010101, 0x8080808080808080

func load(text string) uint64 {
	_ = text[7]
	return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
		uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
}

// gather shifts in the high bit of each byte of found, where the byte of word is ASCII.
func gather(sofar, found, word uint64) uint64 {
	return sofar>>8 | (found&^word&highs)*0x0002040810204081&(0xff<<56)
}

func (d Dialect) endBits(text string) (ends uint64) {
	separators, newlines := ones*uint64(d.Separator), ones*uint64(d.Newline)
	text = text[:64]
	for i := 0; i <= 56; i += 8 {
		word := load(text[i : i+8])
		low := word &^ highs // so that no sum carries into the next byte
		ends = gather(ends, ^(((low ^ separators) + ones*0x7f) & ((low ^ newlines) + ones*0x7f)), word)
	}
	return ends
}

// BlankBits has a bit set for each of the first 64 bytes that is white space in ASCII.
func BlankBits(text string) (blank uint64) {
	text = text[:64]
	for i := 0; i <= 56; i += 8 {
		word := load(text[i : i+8])
		low := word &^ highs
		space := ^((low ^ ones*' ') + ones*0x7f)
		control := (low + ones*(0x80-'\t')) &^ (low + ones*(0x7f-'\r'))
		blank = gather(blank, space|control, word)
	}
	return blank
}

// shortDecimal reads four to eight digits, of which one may be the mark instead.
func shortDecimal(text string, mark byte) (whole int64, decimals int, ok bool) {
	load32 := func(s string) uint64 {
		_ = s[3]
		return uint64(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24)
	}
	// The text goes to the high end, behind zeros.
	spare := uint(8-len(text)) * 8 & 63
	word := load32(text[len(text)-4:])<<32 | load32(text)<<spare | ones*'0'&(1<<spare-1)
	if other := word ^ ones*uint64(mark); (other-ones)&^other&highs != 0 {
		at := uint(bits.TrailingZeros64((other-ones)&^other&highs)) & 56
		word, decimals = word&^(1<<at<<8-1)|word&(1<<at-1)<<8|'0', int(7-at/8)
	}
	word -= ones * '0'
	ok = (word|(word+ones*(0x80-10)))&highs == 0
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(word*10000 + word>>32)), decimals, ok
}
