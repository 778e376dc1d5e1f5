package codec_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"image"
	"image/color/palette"
	"image/png"
	"math"
	"path"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// afterIHDR is where the second chunk of a file starts.
const afterIHDR = len(codec.PNGMagic) + 25

func withChunk(file []byte, kind string, body []byte) []byte {
	return slices.Concat(file[:afterIHDR], codec.NewChunk(kind, body), file[afterIHDR:])
}

func deflated(p []byte) []byte {
	var b bytes.Buffer
	z := zlib.NewWriter(&b)
	_, _ = z.Write(p)
	_ = z.Close()
	return b.Bytes()
}

func withProfile(file, icc []byte) []byte {
	return withChunk(file, "iCCP", append([]byte("name\x00\x00"), deflated(icc)...))
}

func standardPNG(tb testing.TB, m image.Image) []byte {
	var file bytes.Buffer
	testkit.OK(tb, png.Encode(&file, m))
	return file.Bytes()
}

func checkLikeStandard(t *testing.T, name string, file []byte) *raster.Image {
	t.Helper()
	want, err := png.Decode(bytes.NewReader(file))
	testkit.OK(t, err)
	got, _ := mustDecode(t, file)
	checkColours(t, name, got, want)
	return got
}

func TestPngSuite(t *testing.T) {
	for name, file := range corpus(t, "pngsuite/valid/*.png") {
		got := checkLikeStandard(t, name, file)
		channels := map[byte]int{0: 1, 2: 3, 3: 3, 4: 2, 6: 4}[file[25]]
		if bytes.Contains(file, []byte("tRNS")) {
			channels++
		}
		if got.Channels != channels || (got.Sample == raster.Uint16) != (file[24] == 16) {
			t.Errorf("%s: got %v", name, got.Format)
		}
		for n := len(file) - 1; n > 0; n -= 1 + (len(file)-n)/4 {
			checkRefusal(t, name, decodeError(file[:n], codec.Limits{}), fault.ErrCorrupt, "")
		}
	}
	for name, file := range corpus(t, "pngsuite/corrupt/*.png") {
		checkRefusal(t, path.Base(name), decodeError(file, codec.Limits{}), fault.ErrCorrupt, "")
	}
}

func palettedPNG(tb testing.TB, colours int) []byte {
	m := image.NewPaletted(image.Rect(0, 0, 37, 5), palette.Plan9[:colours])
	for i := range m.Pix {
		m.Pix[i] = byte(i * 7 % colours)
	}
	return standardPNG(tb, m)
}

func TestPalettes(t *testing.T) {
	for _, colours := range []int{2, 4, 16, 256} {
		checkLikeStandard(t, fmt.Sprint(colours, " colours"), palettedPNG(t, colours))
	}
}

func TestPNGRoundTrip(t *testing.T) {
	rng := testkit.Rand(2)
	for _, size := range []image.Point{{1, 1}, {1, 50000}, {50000, 1}, {33, 7}, {301, 203}} {
		for channels := 1; channels <= 4; channels++ {
			for _, s := range []raster.Sample{raster.Uint8, raster.Uint16} {
				f := pictureFormat(size.X, size.Y, channels, s)
				for _, m := range []*raster.Image{photograph(f), testkit.Scene(rng, f)} {
					testkit.OK(t, testkit.Same(checkLikeStandard(t, f.String(), encode(t, codec.PNG, m, codec.Options{})), m))
				}
			}
		}
	}
}

func TestPNGBytesDependOnPixelsAlone(t *testing.T) {
	m := photograph(pictureFormat(1001, 1500, 3, raster.Uint8))
	middle := m.Rows(400, 1100)
	middle.CopyFrom(testkit.Scene(testkit.Rand(3), middle.Format))
	want := encode(t, codec.PNG, m, codec.Options{Threads: 1})
	testkit.OK(t, testkit.Same(checkLikeStandard(t, "five strips", want), m))
	for threads, rows := range map[int]int{2: 1, 3: 64, 16: 511} {
		if !bytes.Equal(encodeInBands(t, codec.PNG, m, codec.Options{Threads: threads}, rows), want) {
			t.Errorf("%d threads and bands of %d rows give other bytes", threads, rows)
		}
	}
}

func TestPNGIsNotBloated(t *testing.T) {
	f, rng := pictureFormat(1000, 400, 3, raster.Uint8), testkit.Rand(4)
	glyphs := testkit.Draw(pictureFormat(8*26, 12, 1, raster.Uint8), func(_, _, _ int) float64 { return float64(rng.IntN(3) * 127) })
	for name, at := range map[string]func(x, y, c int) float64{
		"flat": func(_, _, c int) float64 { return float64(40 * c) },
		"mask": func(x, y, _ int) float64 { return (150 - math.Hypot(float64(x-500), float64(y-200))) * 255 },
		"text": func(x, y, _ int) float64 { return float64(glyphs.Row(y % 12)[(x/8*(x/8)+y/12)%26*8+x%8]) },
		"blur": func(x, y, c int) float64 {
			return 128 + 90*math.Sin(float64(x)/170+float64(c))*math.Cos(float64(y)/130)
		},
		"grain": func(x, _, _ int) float64 { return float64(x/5) + 3*rng.NormFloat64() },
		"noise": func(_, _, _ int) float64 { return float64(rng.IntN(256)) },
	} {
		m := testkit.Draw(f, at)
		var fast bytes.Buffer
		testkit.OK(t, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&fast, m.Std()))
		if got := len(encode(t, codec.PNG, m, codec.Options{})); got > fast.Len()+fast.Len()/20+500 {
			t.Errorf("%s: %d bytes, and image/png at its fastest gives %d", name, got, fast.Len())
		}
	}
}

func TestEveryFlippedByteIsRefused(t *testing.T) {
	file := sample(t, codec.PNG, 3, codec.Metadata{})
	for i := range file {
		damaged := slices.Clone(file)
		damaged[i] ^= 0x10
		checkRefusal(t, fmt.Sprint("byte ", i), decodeError(damaged, codec.Limits{}), fault.ErrCorrupt, "")
	}
}

func TestDamageUnderGoodChunkChecksums(t *testing.T) {
	good := deflated([]byte{0, 1, 2, 0, 3, 4})
	for cause, data := range map[string][]byte{
		"fewer pixels":   deflated([]byte{0, 1, 2}),
		"more pixels":    deflated(make([]byte, 9)),
		"unknown filter": deflated([]byte{0, 1, 2, 5, 3, 4}),
		"checksum":       slices.Concat(good[:len(good)-4], make([]byte, 4)),
		"zlib":           good[2:],
		"are damaged":    {0x78, 0x01, 0x07},
	} {
		file := slices.Concat(codec.PNGPreamble(pictureFormat(2, 2, 1, raster.Uint8), codec.Metadata{}), codec.NewChunk("IDAT", data), codec.NewChunk("IEND", nil))
		checkRefusal(t, cause, decodeError(file, codec.Limits{}), fault.ErrCorrupt, cause)
	}
}

// mendChecksums lets a fuzzer's changes reach past the chunk reader.
func mendChecksums(file []byte) []byte {
	mended := []byte(codec.PNGMagic)
	for rest := file[min(len(codec.PNGMagic), len(file)):]; len(rest) >= 12; {
		n := int(min(binary.BigEndian.Uint32(rest), uint32(len(rest)-12)))
		mended, rest = append(mended, codec.NewChunk(string(rest[4:8]), rest[8:8+n])...), rest[12+n:]
	}
	return mended
}

func FuzzPNG(f *testing.F) {
	f.Add(palettedPNG(f, 4))
	f.Add(withChunk(sample(f, codec.PNG, 1, codec.Metadata{}), "tRNS", []byte{0, 9}))
	f.Add(withChunk(sample(f, codec.PNG, 4, codec.Metadata{ICC: profile("RGB ", 130)}), "eXIf", exifData(6, true)))
	f.Fuzz(func(t *testing.T, file []byte) {
		file = mendChecksums(file)
		if got := decodeFuzzed(t, file); got != nil && !bytes.Contains(file, []byte("eXIf")) {
			if want, err := png.Decode(bytes.NewReader(file)); err == nil {
				checkColours(t, "fuzzed file", got, want)
			}
		}
	})
}

// FuzzPNGPixels wraps any bytes as the rows of each layout, which FuzzPNG's
// changes seldom reach through Adler-32.
func FuzzPNGPixels(f *testing.F) {
	const paletted = 3
	f.Add(byte(3), byte(2), byte(1), byte(paletted), byte(0), []byte{1, 0xa0, 4, 0x40})
	f.Add(byte(2), byte(2), byte(8), byte(0), byte(1), []byte{0, 1, 1, 2, 3, 3, 4})
	f.Add(byte(20), byte(2), byte(16), byte(2), byte(0), bytes.Repeat([]byte{4}, 242))
	f.Fuzz(func(t *testing.T, width, height, depth, colourType, interlace byte, rows []byte) {
		file := append([]byte(codec.PNGMagic), codec.NewChunk("IHDR", append(codec.TwoLongs(uint32(width), uint32(height)), depth, colourType, 0, 0, interlace))...)
		if colourType == paletted {
			file = append(file, codec.NewChunk("PLTE", []byte{1, 2, 3, 4, 5, 6})...)
		}
		file = slices.Concat(file, codec.NewChunk("IDAT", deflated(rows)), codec.NewChunk("IEND", nil))
		got := decodeFuzzed(t, file)
		want, err := png.Decode(bytes.NewReader(file))
		if (got == nil) != (err != nil) {
			t.Fatalf("we accept the file: %t; image/png says %v", got != nil, err)
		}
		if got != nil {
			checkColours(t, "fuzzed rows", got, want)
		}
	})
}

func BenchmarkPNG(b *testing.B) {
	m := photograph(pictureFormat(4000, 1000, 3, raster.Uint8))
	file := encode(b, codec.PNG, m, codec.Options{})
	b.Run("read", func(b *testing.B) {
		b.SetBytes(m.Bytes())
		for b.Loop() {
			mustDecode(b, file)
		}
	})
	b.Run("write", func(b *testing.B) {
		b.SetBytes(m.Bytes())
		for b.Loop() {
			encode(b, codec.PNG, m, codec.Options{Threads: 1})
		}
	})
}
