package codec_test

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"os"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// decodeStandardJPEG reads our files with a decoder other than ours.
func decodeStandardJPEG(t *testing.T, file []byte) (*raster.Image, image.Image) {
	t.Helper()
	decoded, err := jpeg.Decode(bytes.NewReader(file))
	testkit.OK(t, err)
	m, err := raster.From(decoded)
	testkit.OK(t, err)
	return m, decoded
}

func TestJPEGBytesIgnoreThreadsAndBands(t *testing.T) {
	// There are more strips than restart markers.
	m := photograph(pictureFormat(1301, 1403, 3, raster.Uint8))
	for _, quality := range []int{80, 90} {
		want := encode(t, codec.JPEG, m, codec.Options{Quality: quality, Threads: 1})
		for threads, rows := range map[int]int{2: 1, 3: 64, 40: 511} {
			if !bytes.Equal(encodeInBands(t, codec.JPEG, m, codec.Options{Quality: quality, Threads: threads}, rows), want) {
				t.Errorf("%d threads and bands of %d rows give other bytes", threads, rows)
			}
		}
		got, _ := decodeStandardJPEG(t, want)
		testkit.OK(t, testkit.Near(got, m, testkit.Bound{Error: 9}))
	}
}

func TestJPEGOfEverySize(t *testing.T) {
	for _, size := range []image.Point{{1, 1}, {7, 9}, {16, 16}, {17, 33}, {129, 8}, {65535, 17}, {1, 65535}} {
		for _, channels := range []int{1, 3} {
			m := testkit.Draw(pictureFormat(size.X, size.Y, channels, raster.Uint8), func(x, y, c int) float64 {
				return 100 + 20*float64(c) + 90*math.Sin(float64(x)/9)*math.Cos(float64(y)/7)
			})
			for quality, limit := range map[int]float64{89: 6, 100: 2} {
				got, _ := decodeStandardJPEG(t, encode(t, codec.JPEG, m, codec.Options{Quality: quality}))
				if err := testkit.Near(got, m, testkit.Bound{Error: limit}); err != nil {
					t.Errorf("%v at quality %d: %v", m.Format, quality, err)
				}
			}
		}
	}
}

func TestJPEGKeepsColourAtHighQualityUnlessItCameHalved(t *testing.T) {
	m := photograph(pictureFormat(32, 32, 3, raster.Uint8))
	for _, c := range []struct {
		from, quality int
		halved        bool
	}{{100, 89, true}, {100, 90, false}, {80, 94, true}, {80, 95, false}} {
		_, metadata := mustDecode(t, encode(t, codec.JPEG, m, codec.Options{Quality: c.from}))
		_, got := decodeStandardJPEG(t, encode(t, codec.JPEG, m, codec.Options{Quality: c.quality, Metadata: metadata}))
		if ratio := got.(*image.YCbCr).SubsampleRatio; (ratio == image.YCbCrSubsampleRatio420) != c.halved {
			t.Errorf("%+v: got %v", c, ratio)
		}
	}
}

// Pillow and libvips both decode and encode with libjpeg.
func TestJPEGIsAsSmallAndAsTrueAsLibjpegs(t *testing.T) {
	const setUp = `import io; from PIL import Image
def compare(a, path, quality):
    theirs, ours = io.BytesIO(), open(path, 'rb').read()
    Image.fromarray(a.astype('u1')).save(theirs, 'jpeg', quality=quality, subsampling=2 * (quality < 90))
    x, y = Image.open(io.BytesIO(ours)), Image.open(theirs)
    assert x.quantization == y.quantization
    return [[len(ours) / len(theirs.getvalue()), ((x - a)**2).mean() / ((y - a)**2).mean()]]`
	rng := testkit.Rand(2)
	m := testkit.Draw(pictureFormat(640, 480, 3, raster.Uint8), func(x, y, c int) float64 {
		return 128 + 80*math.Sin(float64(x*y)/float64(2000+300*c)) + 4*rng.NormFloat64()
	})
	qualities := []int{10, 50, 75, 89, 90, 100}
	var questions []testkit.Question
	for _, quality := range qualities {
		path := t.TempDir() + "/ours.jpg"
		testkit.OK(t, os.WriteFile(path, encode(t, codec.JPEG, m, codec.Options{Quality: quality}), 0o600))
		questions = append(questions, testkit.Question{Image: m, Expression: fmt.Sprintf("compare(a, %q, %d)", path, quality)})
	}
	for i, answer := range testkit.AskPython(t, setUp, questions) {
		if ratios := raster.Samples[float64](answer, 0); ratios[0] > 1 || ratios[1] > 1.005 {
			t.Errorf("quality %d: size and squared error are %.4f times libjpeg's", qualities[i], ratios)
		}
	}
}
