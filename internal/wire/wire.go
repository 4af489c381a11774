// Package wire encodes values as msgpack, and decodes bytes that are not trusted.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// MaxDepth is how deeply arrays and maps may nest.
const MaxDepth = 64

var errShort = errors.New("the data ends too soon")

// Marshal encodes a value. A struct becomes a map by field name, and every float64 keeps its bits.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(&out)
	encoder.UseCompactInts(true)
	encoder.SetSortMapKeys(true)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// Unmarshal decodes exactly one value into a pointer to a concrete type, and refuses fields that the type lacks.
// It never panics, and its memory is bounded by the size of the data.
func Unmarshal(data []byte, into any) (err error) {
	if err := walk(data); err != nil {
		return err
	}
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the data does not fit its type: %v", value)
		}
	}()
	decoder := msgpack.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields(true)
	return decoder.Decode(into)
}

// walk checks the lengths and the depth that the decoder would take on trust.
func walk(data []byte) error {
	var left [MaxDepth + 1]uint64 // values still to come, at each depth
	left[0] = 1
	for depth := 0; depth >= 0; {
		if left[depth] == 0 {
			depth--
			continue
		}
		left[depth]--
		size, children, err := measure(data)
		if err != nil {
			return err
		}
		if size+children > uint64(len(data)) {
			return errShort
		}
		data = data[size:]
		if children > 0 {
			if depth++; depth > MaxDepth {
				return fmt.Errorf("the data nests more than %d deep", MaxDepth)
			}
			left[depth] = children
		}
	}
	if len(data) > 0 {
		return errors.New("there are bytes after the end of the data")
	}
	return nil
}

// measure gives the bytes that the first value takes without its children, and the number of those.
func measure(data []byte) (size, children uint64, err error) {
	if len(data) == 0 {
		return 0, 0, errShort
	}
	code := data[0]
	switch {
	case msgpcode.IsFixedNum(code):
		return 1, 0, nil
	case msgpcode.IsFixedString(code):
		return 1 + uint64(code&msgpcode.FixedStrMask), 0, nil
	case msgpcode.IsFixedArray(code):
		return 1, uint64(code & msgpcode.FixedArrayMask), nil
	case msgpcode.IsFixedMap(code):
		return 1, 2 * uint64(code&msgpcode.FixedMapMask), nil
	}
	var width, bytesEach, childrenEach uint64
	switch code {
	case msgpcode.Nil, msgpcode.False, msgpcode.True:
	case msgpcode.Uint8, msgpcode.Uint16, msgpcode.Uint32, msgpcode.Uint64:
		width = 1 << (code - msgpcode.Uint8)
	case msgpcode.Int8, msgpcode.Int16, msgpcode.Int32, msgpcode.Int64:
		width = 1 << (code - msgpcode.Int8)
	case msgpcode.Float, msgpcode.Double:
		width = 4 << (code - msgpcode.Float)
	case msgpcode.Str8, msgpcode.Str16, msgpcode.Str32:
		width, bytesEach = 1<<(code-msgpcode.Str8), 1
	case msgpcode.Bin8, msgpcode.Bin16, msgpcode.Bin32:
		width, bytesEach = 1<<(code-msgpcode.Bin8), 1
	case msgpcode.Array16, msgpcode.Array32:
		width, childrenEach = 2<<(code-msgpcode.Array16), 1
	case msgpcode.Map16, msgpcode.Map32:
		width, childrenEach = 2<<(code-msgpcode.Map16), 2
	case msgpcode.FixExt4, msgpcode.FixExt8: // a time.Time
		return 2 + 4<<(code-msgpcode.FixExt4), 0, nil
	case msgpcode.Ext8:
		if len(data) < 2 {
			return 0, 0, errShort
		}
		return 3 + uint64(data[1]), 0, nil
	default:
		return 0, 0, fmt.Errorf("the data holds the unknown type 0x%02x", code)
	}
	if uint64(len(data)) <= width {
		return 0, 0, errShort
	}
	var padded [8]byte
	copy(padded[8-width:], data[1:])
	length := binary.BigEndian.Uint64(padded[:])
	return 1 + width + length*bytesEach, length * childrenEach, nil
}
