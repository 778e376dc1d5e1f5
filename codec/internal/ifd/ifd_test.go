package ifd

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
)

var layouts = []Layout{{}, {BigEndian: true}, {Big: true}, {BigEndian: true, Big: true}}

const subTag = 9

func sampleFields() []Field {
	return []Field{
		Integers(3, SShort, -2, 3, 4), Text(1, "odd length"), Integers(2, Short, 258), Ratio(4, 0.004),
		Integers(5, SRational, -1, 4), Integers(6, Double, math.Float64bits(1.5)), {Tag: subTag, Sub: []Field{Integers(1, Long, 7, 8, 9)}},
	}
}

// readAll returns tags 0 to 8 of the first directory, then tag 1 of the one under it.
func readAll(file []byte) (fields []Field, err error) {
	f, err := Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	d, err := f.Directory(f.First)
	if err != nil {
		return nil, err
	}
	for tag := range uint16(subTag) {
		field, err := d.Field(tag, math.MaxInt)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	if d, err = d.Sub(subTag); err != nil {
		return nil, err
	}
	field, err := d.Field(1, 2)
	return append(fields, field), err
}

func TestValuesComeBackInEveryLayout(t *testing.T) {
	for _, l := range layouts {
		f, err := readAll(l.Block(sampleFields()))
		if err != nil {
			t.Fatal(l, err)
		}
		got := []float64{f[0].Float(0), f[2].Float(0), f[3].Float(0), f[3].Float(2), f[4].Float(0), f[5].Float(0), f[6].Float(0), f[9].Float(1), f[9].Float(2)}
		if !slices.Equal(got, []float64{0, 258, -2, 4, 0.004, -0.25, 1.5, 8, 0}) || f[1].Text() != "odd length" {
			t.Errorf("%+v: got %v and %q", l, got, f[1].Text())
		}
	}
}

func TestBytesAreThoseOfTheStandard(t *testing.T) {
	const want = "MM\x00*\x00\x00\x00\x08" + "\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00" + "\x00\x00\x00\x00"
	if got := (Layout{BigEndian: true}).Block([]Field{Integers(0x112, Short, 6)}); string(got) != want {
		t.Errorf("got %q", got)
	}
}

// FuzzRead wants a known error, or fields that survive being written in every layout.
func FuzzRead(f *testing.F) {
	for _, l := range layouts {
		f.Add(l.Block(sampleFields()))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		fields, err := readAll(file)
		if err != nil {
			if !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Error(err)
			}
			return
		}
		fields = fields[:subTag]
		for _, l := range layouts {
			again, err := readAll(l.Block(fields))
			if err != nil || !slices.EqualFunc(again[:subTag], fields, func(a, b Field) bool { return a.Type == b.Type && bytes.Equal(a.Data, b.Data) }) {
				t.Errorf("%+v: %v came back as %v, %v", l, fields, again, err)
			}
		}
	})
}
