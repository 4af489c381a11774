package wire_test

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/settle-engine/settle/internal/wire"
)

type message struct {
	Text   string
	Bytes  []byte
	Floats []float64
	Counts map[string]int64
	When   time.Time
	Next   *message
}

func sample(t testing.TB) (message, []byte) {
	t.Helper()
	m := message{
		Text: strings.Repeat("x", 300), Bytes: make([]byte, 70000), When: time.Unix(1<<40, 1),
		Floats: []float64{math.Copysign(0, -1), math.NaN(), math.Inf(1), 5e-324, 20: 1},
		Counts: map[string]int64{"a": -1, "b": 200, "c": -200, "d": 1 << 20, "e": math.MinInt64},
		Next:   &message{When: time.Unix(1, 1)},
	}
	data, err := wire.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return m, data
}

func TestRoundTrip(t *testing.T) {
	want, data := sample(t)
	var got message
	if err := wire.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	sameBits := cmp.Comparer(func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) })
	if diff := cmp.Diff(want, got, sameBits); diff != "" {
		t.Error(diff)
	}
}

func TestRefuses(t *testing.T) {
	for want, data := range map[string][]byte{
		"ends too soon": []byte("\x81\xa6Floats\xdd\xff\xff\xff\xff"),
		"too soon":      []byte("\x81\xa5Bytes\xc6\xff\xff\xff\xff"),
		"nests":         append(bytes.Repeat([]byte("\x81\xa4Next"), 1e6), 0xc0),
		"after the end": {0x80, 0},
		"unknown type":  {0xc1},
		"unknown field": []byte("\x81\xa1Z\x01"),
	} {
		if err := wire.Unmarshal(data, new(message)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestShapeRefusesWhatWouldBeLost(t *testing.T) {
	if _, err := wire.Shape[message](); err != nil {
		t.Error(err)
	}
	if _, err := wire.Shape[[]struct{ hits int }](); err == nil {
		t.Error("an unexported field passed")
	}
	if _, err := wire.Shape[map[string]any](); err == nil {
		t.Error("an interface passed")
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add([]byte("\x83\xa6Floats\x91\xca\x00\x00\x00\x00\xa6Counts\x81\xa1a\xd1\x01\x02\xa4Next\x80"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var m message
		if wire.Unmarshal(data, &m) != nil {
			return
		}
		if size := len(m.Text) + len(m.Bytes) + len(m.Floats) + len(m.Counts); size > len(data) {
			t.Errorf("%d bytes gave %d items", len(data), size)
		}
	})
}
