package codec_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
)

func profile(space string, size int) []byte {
	p := make([]byte, size)
	for i := range p {
		p[i] = byte(i % 251)
	}
	copy(p[16:], space)
	return p
}

// exifData states an orientation and 300 by 150 pixels per inch.
func exifData(orientation uint16, bigEndian bool) []byte {
	var order binary.AppendByteOrder = binary.LittleEndian
	b := []byte("II")
	if bigEndian {
		order, b = binary.BigEndian, []byte("MM")
	}
	entry := func(tag, kind uint16) {
		b = order.AppendUint32(order.AppendUint16(order.AppendUint16(b, tag), kind), 1)
	}
	b = order.AppendUint16(order.AppendUint32(order.AppendUint16(b, 42), 8), 3)
	entry(0x112, 3)
	b = append(order.AppendUint16(b, orientation), 0, 0)
	for i, tag := range []uint16{0x11a, 0x11b} {
		entry(tag, 5)
		b = order.AppendUint32(b, uint32(50+8*i))
	}
	for _, v := range []uint32{0, 600, 2, 150, 1} {
		b = order.AppendUint32(b, v)
	}
	return b
}

func withEXIF(kind codec.Type, file, data []byte) []byte {
	if kind == codec.PNG {
		return withChunk(file, "eXIf", data)
	}
	file = withSegment(file, app1, append([]byte(exifPrefix), data...))
	return withSegment(file, app1, []byte("http://ns.adobe.com/xap/1.0/\x00<x/>"))
}

func TestOrientation(t *testing.T) {
	turns := []func(image.Image) *image.NRGBA{
		imaging.Clone, imaging.Clone, imaging.FlipH, imaging.Rotate180, imaging.FlipV,
		imaging.Transpose, imaging.Rotate270, imaging.Transverse, imaging.Rotate90, imaging.Clone,
	}
	for _, kind := range []codec.Type{codec.PNG, codec.JPEG} {
		file := sample(t, kind, 3, codec.Metadata{})
		stored, _ := mustDecode(t, file)
		for o, turn := range turns {
			for _, bigEndian := range []bool{false, true} {
				name := fmt.Sprint(kind, " orientation ", o)
				got, metadata := mustDecode(t, withEXIF(kind, file, exifData(uint16(o), bigEndian)))
				checkColours(t, name, got, turn(stored))
				if want := map[bool]float64{true: 300, false: 150}[got.Width == stored.Width]; metadata.Resolution.X != want {
					t.Errorf("%s: resolution %v", name, metadata.Resolution)
				}
				again, _ := mustDecode(t, encode(t, codec.PNG, got, codec.Options{Metadata: metadata}))
				checkColours(t, name+", saved", again, got)
			}
		}
	}
}

func TestProfileAndResolutionCrossFormats(t *testing.T) {
	for _, resolution := range []codec.Resolution{{}, {X: 300, Y: 72}, {X: 2, Y: 3, Relative: true}} {
		want := codec.Metadata{ICC: profile("RGB ", 150000), Resolution: resolution}
		got := want
		for _, kind := range []codec.Type{codec.JPEG, codec.PNG, codec.JPEG} {
			_, got = mustDecode(t, sample(t, kind, 3, got))
			r := got.Resolution
			if !bytes.Equal(got.ICC, want.ICC) || math.Hypot(r.X-resolution.X, r.Y-resolution.Y) > 0.02 || r.Relative != resolution.Relative {
				t.Errorf("%v: %d bytes of profile and %v, from %v", kind, len(got.ICC), r, resolution)
			}
		}
	}
}

func TestProfileMustSuitThePixels(t *testing.T) {
	for channels, suited := range map[int]string{1: "GRAY", 2: "GRAY", 3: "RGB ", 4: "RGB "} {
		for _, space := range []string{"GRAY", "RGB ", "CMYK"} {
			icc, plain := profile(space, 200), sample(t, codec.PNG, channels, codec.Metadata{})
			_, read := mustDecode(t, withProfile(plain, icc))
			written := bytes.Contains(sample(t, codec.JPEG, channels, codec.Metadata{ICC: icc}), icc)
			if want := space == suited; written != want || (read.ICC != nil) != want {
				t.Errorf("%q on %d channels: read %t, written %t", space, channels, read.ICC != nil, written)
			}
		}
	}
}

func TestProfileSizeIsBounded(t *testing.T) {
	file := withProfile(sample(t, codec.PNG, 3, codec.Metadata{}), make([]byte, codec.MaxProfileBytes+1))
	checkRefusal(t, "profile", decodeError(file, codec.Limits{}), fault.ErrTooLarge, "ICC")
}

func TestColourChunksAreKeptAndNothingElse(t *testing.T) {
	const secret = "the unfiltered picture"
	sizes := map[string]int{"gAMA": 4, "cHRM": 32, "sRGB": 1, "cICP": 4}
	file := append(withChunk(sample(t, codec.PNG, 3, codec.Metadata{}), "tEXt", []byte(secret)), secret...)
	file = withChunk(file, "eXIf", append(exifData(1, true), secret...))
	for kind, size := range sizes {
		file = withChunk(file, kind, bytes.Repeat([]byte{1}, size))
	}
	m, metadata := mustDecode(t, file)
	out := encode(t, codec.PNG, m, codec.Options{Metadata: metadata})
	for kind, size := range sizes {
		if !bytes.Contains(out, codec.NewChunk(kind, bytes.Repeat([]byte{1}, size))) {
			t.Errorf("%s is lost", kind)
		}
	}
	if bytes.Contains(out, []byte(secret)) {
		t.Error("other metadata is copied")
	}
}
