package fax

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"golang.org/x/image/ccitt"
)

func FuzzFax(f *testing.F) {
	for scheme := range uint8(Group4) + 1 {
		f.Add([]byte("\x2f\x7f\xff\xff\x00\x10\x01"), scheme, uint8(20))
		f.Add([]byte("\x00\x19\x80\x06\x60\x01\x98"), scheme, uint8(7))
	}
	f.Fuzz(func(t *testing.T, data []byte, scheme, lastColumn uint8) {
		s, width := Scheme(scheme%4), int(lastColumn)+1
		ours := NewReader(bytes.NewReader(data), s, width)
		format, alike := map[Scheme]ccitt.SubFormat{Group3: ccitt.Group3, Group4: ccitt.Group4}[s]
		theirs := ccitt.NewReader(bytes.NewReader(data), ccitt.MSB, format, width, 8*len(data)+1, &ccitt.Options{Invert: true})
		got, want := make([]byte, (width+7)/8), make([]byte, (width+7)/8)
		for y := 0; ; y++ {
			if _, err := ours.Read(got); err != nil {
				return
			}
			if y >= 8*len(data) {
				t.Fatal("more rows than bits")
			}
			// Decoders differ on empty runs inside a row, which no encoder writes.
			_, err := io.ReadFull(theirs, want)
			changes := slices.Compact(slices.Clone(ours.changes))
			alike = alike && err == nil && len(changes) == len(ours.changes)
			if want[len(want)-1] &= 0xff << (-width & 7); alike && !bytes.Equal(got, want) {
				t.Fatalf("row %d is %08b, want %08b", y, got, want)
			}
		}
	})
}
