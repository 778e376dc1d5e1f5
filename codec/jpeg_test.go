package codec_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	sof0, app1 = 0xc0, 0xe1
	exifPrefix = "Exif\x00\x00"
)

func withSegment(file []byte, marker byte, body []byte) []byte {
	return slices.Concat(codec.AppendSegment([]byte(codec.JPEGMagic), marker, body), file[len(codec.JPEGMagic):])
}

func TestJPEGKeepsGrayAndShowsWhiteBehind(t *testing.T) {
	colour := [...]float64{200, 100, 50}
	for channels := 1; channels <= 4; channels++ {
		f := pictureFormat(48, 48, channels, raster.Uint8)
		opacity := func(y int) float64 { return 1 - float64(f.Alpha)*float64(y/16)/2 }
		got, _ := mustDecode(t, encode(t, codec.JPEG, testkit.Draw(f, func(_, y, c int) float64 {
			if f.Alpha == raster.Straight && c == channels-1 {
				return 255 * opacity(y)
			}
			return colour[c]
		}), codec.Options{}))
		want := testkit.Draw(pictureFormat(48, 48, (channels-1)|1, raster.Float64), func(_, y, c int) float64 {
			return colour[c]*opacity(y) + 255*(1-opacity(y))
		})
		testkit.OK(t, testkit.Near(got, want, testkit.Bound{Error: 2}))
	}
}

func TestJPEGQuality(t *testing.T) {
	m := photograph(pictureFormat(64, 64, 3, raster.Uint8))
	at := func(quality int) []byte { return encode(t, codec.JPEG, m, codec.Options{Quality: quality}) }
	if !bytes.Equal(at(0), at(90)) || len(at(50)) >= len(at(100)) {
		t.Error("quality is not 90 by default, or has no effect")
	}
}
