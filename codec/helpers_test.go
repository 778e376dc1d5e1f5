package codec_test

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"os"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// fuzzLimits keep a fuzzed header from spending the fuzzer's time on memory.
var fuzzLimits = codec.Limits{MaxPixels: 1 << 18}

// checkRefusal wants one line of that kind that mentions the cause.
func checkRefusal(tb testing.TB, name string, err, kind error, cause string) {
	tb.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
		tb.Errorf("%s: got %v, want one line of kind %q about %q", name, err, kind, cause)
	}
}

// corpus returns the public test files that match pattern, by name, or skips the test.
func corpus(t *testing.T, pattern string) map[string][]byte {
	files := map[string][]byte{}
	for _, path := range testkit.Corpus(t, pattern) {
		file, err := os.ReadFile(path)
		testkit.OK(t, err)
		files[path] = file
	}
	return files
}

func pictureFormat(width, height, channels int, s raster.Sample) raster.Format {
	f := raster.Format{Width: width, Height: height, Channels: channels, Sample: s}
	if channels%2 == 0 {
		f.Alpha = raster.Straight
	}
	return f
}

// photograph returns smooth shading with a little grain.
func photograph(f raster.Format) *raster.Image {
	rng := testkit.Rand(1)
	return testkit.Draw(f, func(x, y, c int) float64 {
		shade := float64(x+y*(c+1)) / float64(f.Width+f.Height*f.Channels)
		return (shade + rng.NormFloat64()/255) * f.Sample.White()
	})
}

func sample(tb testing.TB, t codec.Type, channels int, m codec.Metadata) []byte {
	return encode(tb, t, photograph(pictureFormat(21, 13, channels, raster.Uint8)), codec.Options{Metadata: m})
}

func encode(tb testing.TB, t codec.Type, m *raster.Image, o codec.Options) []byte {
	return encodeInBands(tb, t, m, o, m.Height)
}

func encodeInBands(tb testing.TB, t codec.Type, m *raster.Image, o codec.Options, rows int) []byte {
	tb.Helper()
	var file bytes.Buffer
	w, err := codec.NewWriter(&file, t, m.Format, o)
	testkit.OK(tb, err)
	for y := 0; y < m.Height; y += rows {
		band := m.Rows(y, min(y+rows, m.Height))
		testkit.OK(tb, w.WriteRows(&band))
	}
	testkit.OK(tb, w.Close())
	return file.Bytes()
}

// decode reads a few rows at a time into padded rows.
func decode(file []byte, l codec.Limits) (*raster.Image, codec.Metadata, error) {
	r, err := codec.NewReader(bytes.NewReader(file), l)
	if err != nil {
		return nil, codec.Metadata{}, err
	}
	defer r.Close()
	const rows, padding = 5, 24
	f := r.Layout()
	m := &raster.Image{Format: f, Stride: f.RowBytes() + padding, Pix: make([]byte, (f.RowBytes()+padding)*f.Height)}
	for y := 0; y < f.Height && err == nil; y += rows {
		band := m.Rows(y, min(y+rows, f.Height))
		err = r.ReadRows(&band)
	}
	return m, r.Metadata(), err
}

func mustDecode(tb testing.TB, file []byte) (*raster.Image, codec.Metadata) {
	tb.Helper()
	m, metadata, err := decode(file, codec.Limits{})
	testkit.OK(tb, err)
	return m, metadata
}

func decodeError(file []byte, l codec.Limits) error {
	_, _, err := decode(file, l)
	return err
}

// decodeFuzzed returns nil for a file that is refused in the proper way.
func decodeFuzzed(t *testing.T, file []byte) *raster.Image {
	m, _, err := decode(file, fuzzLimits)
	if err == nil {
		return m
	}
	for _, kind := range []error{fault.ErrCorrupt, fault.ErrUnsupported, fault.ErrTooLarge} {
		if errors.Is(err, kind) {
			checkRefusal(t, "fuzzed file", err, kind, "")
			return nil
		}
	}
	t.Fatalf("%v has no kind", err)
	return nil
}

// straight keeps the colour of clear pixels, which color.NRGBA64Model loses.
func straight(c color.Color) color.Color {
	if n, ok := c.(color.NRGBA); ok {
		return color.NRGBA64{R: uint16(n.R) * 257, G: uint16(n.G) * 257, B: uint16(n.B) * 257, A: uint16(n.A) * 257}
	}
	switch c.(type) {
	case color.YCbCr, color.CMYK:
		c = color.RGBAModel.Convert(c)
	}
	return color.NRGBA64Model.Convert(c)
}

func checkColours(tb testing.TB, name string, got *raster.Image, want image.Image) {
	tb.Helper()
	if got.Bounds() != want.Bounds() {
		tb.Fatalf("%s: got %v, want %v", name, got.Bounds(), want.Bounds())
	}
	for y := range got.Height {
		for x := range got.Width {
			if g, w := straight(got.At(x, y)), straight(want.At(x, y)); g != w {
				tb.Fatalf("%s: pixel (%d, %d) is %v, want %v", name, x, y, g, w)
			}
		}
	}
}
