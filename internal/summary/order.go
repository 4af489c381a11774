package summary

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/settle-engine/settle/internal/keys"
)

// A sorter orders rows of labels by each column in turn: as numbers if all in it are, and else byte by byte.
type sorter struct {
	labels  []string   // row after row
	numbers [][]uint64 // by column and row; nil for a column of text
}

// sortRows gives the number of each row, as a pair's Value.
func sortRows(labels []string, width int) []keys.Pair {
	s, rows := sorter{labels, make([][]uint64, width)}, make([]keys.Pair, len(labels)/width)
	for i := range rows {
		rows[i].Value = uint64(i)
	}
	for column := range width {
		s.numbers[column] = s.asNumbers(column)
	}
	s.sort(rows, 0, byNumber)
	return rows
}

func (s sorter) label(row keys.Pair, column int) string {
	return s.labels[int(row.Value)*len(s.numbers)+column]
}

// asNumbers puts an empty label first.
func (s sorter) asNumbers(column int) (numbers []uint64) {
	for i := column; i < len(s.labels); i += len(s.numbers) {
		key := uint64(0)
		if s.labels[i] != "" {
			x, err := strconv.ParseFloat(s.labels[i], 64)
			if err != nil {
				return nil
			}
			key = keys.OfFloat(x)
		}
		numbers = append(numbers, key)
	}
	return numbers
}

// byNumber is the offset before a label's first eight bytes.
const byNumber = -8

// sort takes rows that are alike up to an offset in a column. It orders them by the next eight bytes, and then each tie.
func (s sorter) sort(rows []keys.Pair, column, offset int) {
	const mostCompared, deepest = 8, 256
	if len(rows) <= mostCompared || offset > deepest || column == len(s.numbers) {
		slices.SortFunc(rows, s.compare)
		return
	}
	if s.numbers[column] == nil {
		offset = max(offset, 0)
	}
	longer := offset == byNumber
	for i, row := range rows {
		if offset == byNumber {
			rows[i].Key = s.numbers[column][row.Value]
			continue
		}
		var next [8]byte
		label := s.label(row, column)
		copy(next[:], label[min(offset, len(label)):])
		rows[i].Key, longer = binary.BigEndian.Uint64(next[:]), longer || len(label) > offset+8
	}
	keys.Sort(rows)
	if offset += 8; !longer {
		column, offset = column+1, byNumber
	}
	for from, to := 0, 1; from < len(rows); from, to = to, to+1 {
		for to < len(rows) && rows[to].Key == rows[from].Key {
			to++
		}
		if to > from+1 {
			s.sort(rows[from:to], column, offset)
		}
	}
}

func (s sorter) compare(a, b keys.Pair) (order int) {
	for column := 0; order == 0 && column < len(s.numbers); column++ {
		if numbers := s.numbers[column]; numbers != nil {
			order = cmp.Compare(numbers[a.Value], numbers[b.Value])
		}
		order = cmp.Or(order, strings.Compare(s.label(a, column), s.label(b, column)))
	}
	return order
}
