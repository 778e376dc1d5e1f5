package codec_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

var webTypes = []codec.Type{codec.GIF, codec.BMP, codec.WebP, codec.PNM}

// shownFrames returns every frame of a file, and the metadata of each.
func shownFrames(file []byte, l codec.Limits) (frames []*raster.Image, metadata []codec.Metadata, err error) {
	r, err := codec.NewReader(bytes.NewReader(file), l)
	for ; err == nil; err = r.Next() {
		m, err := raster.ReadAll(r)
		if err != nil {
			return nil, nil, err
		}
		frames, metadata = append(frames, m), append(metadata, r.Metadata())
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return frames, metadata, err
}

// shown returns m as RGBA of 8 bits, with no colour where it is clear.
func shown(m *raster.Image) *raster.Image {
	pixel := make([]float64, m.Channels)
	return testkit.Draw(pictureFormat(m.Width, m.Height, 4, raster.Uint8), func(x, y, c int) float64 {
		m.Load(pixel, x*m.Channels, y)
		alpha, white := pixel[m.Channels-1], m.Sample.White()
		if m.Alpha == raster.NoAlpha {
			alpha = white
		}
		if c == 3 || alpha == 0 {
			return alpha * 255 / white
		}
		return pixel[c%m.Colors()] * 255 / white
	})
}

// viewers defines, in Python, how far a frame in Pillow or libvips is from RGBA pixels.
const viewers = `from PIL import Image
import os, shutil, subprocess, sys
def distance(im, a):
    b = np.array(im.convert('RGBA'), 'f8'); b[b[..., 3] == 0] = 0
    return [[np.abs(a - b).max()]]
def pillow(path, frame, a):
    im = Image.open(path); im.seek(frame + im.info.get('default_image', 0))
    return distance(im, a)
def vips(path, frame, a):
    tool = shutil.which('vips', path=os.path.dirname(sys.executable) + os.pathsep + os.environ['PATH'])
    subprocess.run([tool, 'copy', path + (f'[page={frame}]' if frame else ''), path + '.tif'], check=True)
    return distance(Image.open(path + '.tif'), a)
`

// viewing gathers files to compare, frame by frame, with what other programs show.
type viewing struct {
	names     []string
	questions []testkit.Question
}

func (v *viewing) add(t *testing.T, viewer, name string, file []byte) {
	frames, _, err := shownFrames(file, codec.Limits{})
	testkit.OK(t, fault.About(name, err))
	path := filepath.Join(t.TempDir(), filepath.Base(name))
	testkit.OK(t, os.WriteFile(path, file, 0o600))
	for i, m := range frames {
		v.names = append(v.names, fmt.Sprintf("%s, frame %d, in %s", name, i, viewer))
		v.questions = append(v.questions, testkit.Question{Image: shown(m), Expression: fmt.Sprintf("%s(%q, %d, a)", viewer, path, i)})
	}
}

func (v *viewing) check(t *testing.T, levels float64) {
	for i, answer := range testkit.AskPython(t, viewers, v.questions) {
		if d := raster.Samples[float64](answer, 0)[0]; d > levels {
			t.Errorf("%s: differs by %v", v.names[i], d)
		}
	}
}

func TestWebCorpusAgreesWithPillow(t *testing.T) {
	var exact, rounded viewing
	for _, pattern := range []string{"bmpsuite/*.bmp", "go-x-image/bmp/*.bmp", "go-x-image/webp/*.webp", "image-tiff/misc/*.p?m", "image-rs-animations/*.[gpw][ine]*"} {
		for path, file := range corpus(t, pattern) {
			switch {
			case strings.Contains(path, "rgb16"): // Pillow truncates where it widens 5 or 6 bits.
				rounded.add(t, "pillow", path, file)
			case strings.Contains(path, "rgb32bf"): // Pillow refuses its masks.
				testkit.OK(t, testkit.Same(testkit.ReadFile(t, path), testkit.ReadFile(t, strings.Replace(path, "32bf", "24", 1))))
			case strings.Contains(path, "pal4rle"): // Pillow's pixels differ from those of the uncompressed twin.
				testkit.OK(t, testkit.Same(testkit.ReadFile(t, path), testkit.ReadFile(t, strings.Replace(path, "4rle", "4", 1))))
			default:
				exact.add(t, "pillow", path, file)
			}
		}
	}
	exact.check(t, 0)
	rounded.check(t, 1)
}

func blackAndWhite(width, height int) *raster.Image {
	return testkit.Draw(pictureFormat(width, height, 1, raster.Uint8), func(x, y, _ int) float64 { return float64((x*x + y) % 3 / 2 * 255) })
}

func TestWebOutputOpensElsewhere(t *testing.T) {
	var v viewing
	add := func(kind codec.Type, name string, file []byte) {
		v.add(t, "pillow", name+kind.Extension(), file)
		// libvips reads BMP only through ImageMagick.
		if kind != codec.BMP {
			v.add(t, "vips", name+kind.Extension(), file)
		}
	}
	for _, kind := range append(webTypes, codec.PNG) {
		for _, channels := range []int{1, 3, 4} {
			m := testkit.Scene(testkit.Rand(3), pictureFormat(75, 41, channels, raster.Uint8))
			add(kind, fmt.Sprint(channels), encode(t, kind, m, codec.Options{}))
		}
		if kind.HoldsBilevel() {
			add(kind, "bilevel", encode(t, kind, blackAndWhite(21, 9), codec.Options{Bilevel: true}))
		}
	}
	add(codec.GIF, "moving", animate(t, codec.GIF, movingSquare(4), 0))
	v.add(t, "pillow", "moving.png", animate(t, codec.PNG, movingSquare(4), 0))
	v.check(t, 0)
}

func TestLosslessWebFormatsRoundTrip(t *testing.T) {
	rng := testkit.Rand(2)
	for trial := range 300 {
		kind, f := testkit.Pick(rng, webTypes[1:]), pictureFormat(1+rng.IntN(1+trial/2), 1+rng.IntN(1+trial/2), 1+rng.IntN(4), raster.Uint8)
		if kind == codec.PNM {
			f = pictureFormat(f.Width, f.Height, 1+2*rng.IntN(2), testkit.Pick(rng, []raster.Sample{raster.Uint8, raster.Uint16}))
		}
		m := testkit.Pick(rng, []*raster.Image{testkit.Scene(rng, f), photograph(f), raster.New(f), blackAndWhite(f.Width, f.Height)})
		file := encode(t, kind, m, codec.Options{})
		if !bytes.Equal(file, encodeInBands(t, kind, m, codec.Options{Threads: 1}, 3)) {
			t.Errorf("%v of %v depends on the bands", kind, m.Format)
		}
		got, _ := mustDecode(t, file)
		if got.Channels != m.Channels && m.Channels < 3 {
			got, m = shown(got), shown(m)
		}
		testkit.OK(t, fault.About(kind.String(), testkit.Same(got, m)))
	}
}

func TestOneBitRoundTrip(t *testing.T) {
	for _, kind := range []codec.Type{codec.PNG, codec.BMP, codec.PNM} {
		for _, width := range []int{1, 8, 13, 33} {
			m := blackAndWhite(width, 7)
			r, err := codec.NewReader(bytes.NewReader(encode(t, kind, m, codec.Options{Bilevel: true})), codec.Limits{})
			testkit.OK(t, err)
			got, err := raster.ReadAll(r)
			testkit.OK(t, errors.Join(err, testkit.Same(got, m)))
			if !r.Bilevel() {
				t.Errorf("%v is not of one bit", kind)
			}
		}
	}
}

func TestWebFormatsKeepProfileAndResolution(t *testing.T) {
	want := codec.Metadata{ICC: profile("RGB ", 701), Resolution: codec.Resolution{X: 300, Y: 150}}
	for _, kind := range webTypes[:3] {
		_, got := mustDecode(t, sample(t, kind, 3, want))
		if r := got.Resolution; !bytes.Equal(got.ICC, want.ICC) || kind != codec.GIF && math.Hypot(r.X-300, r.Y-150) > 0.02 {
			t.Errorf("%v: got %d bytes of profile and %v", kind, len(got.ICC), r)
		}
	}
}

func TestWebPIsTurnedUpright(t *testing.T) {
	file := sample(t, codec.WebP, 3, codec.Metadata{ICC: profile("RGB ", 130)})
	block := exifData(6, true)
	file = slices.Concat(file, []byte("EXIF"), []byte{byte(len(block)), 0, 0, 0}, block)
	file[4], file[5] = byte(len(file)-8), byte((len(file)-8)>>8)
	want, _ := mustDecode(t, withChunk(sample(t, codec.PNG, 3, codec.Metadata{}), "eXIf", block))
	got, _ := mustDecode(t, file)
	testkit.OK(t, testkit.Same(got, want))
}

func TestTextIsNoPicture(t *testing.T) {
	for _, text := range []string{"BMW service history, 2019 to 2024\n", "P1 is the first priority\n", "GIF ideas"} {
		if codec.Recognizes(bufio.NewReader(strings.NewReader(text))) {
			t.Errorf("%q is taken for a picture", text)
		}
	}
}

var pnmSamples = map[string][]float64{
	"P1#c\n3 1\n10 1":                   {0, 255, 0},
	"P2 3 1 # c\n10\n0 5\n10":           {0, 128, 255},
	"P3\n1 1\n1000\n0 500 1000\n":       {0, 32768, 65535},
	"P4 3 1\n\xa0":                      {0, 255, 0},
	"P5 2 1 255\n\n#":                   {10, 35},
	"P5 2 1 4095\n\x0f\xff\x00\x01\n\n": {65535, 16},
	"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 15\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\x01\x0f": {17, 255},
}

func checkFirstRow(t *testing.T, file []byte, want []float64) {
	m, _ := mustDecode(t, file)
	got := make([]float64, m.RowSamples())
	if m.Load(got, 0, 0); !slices.Equal(got, want) {
		t.Errorf("%q: got %v, want %v", file, got, want)
	}
}

func TestPNM(t *testing.T) {
	for file, want := range pnmSamples {
		checkFirstRow(t, []byte(file), want)
	}
	for file, cause := range map[string]string{"P2 1 1 9 10": "maximum", "P2 1 1 0 0": "maximum", "P1 1 1 2": "maximum", "P2 1 1 9 x": "number", "P5 30000 30000 255\n0": "ends early"} {
		checkRefusal(t, file, decodeError([]byte(file), codec.Limits{}), fault.ErrCorrupt, cause)
	}
	checkRefusal(t, "two images", decodeError([]byte("P5 1 1 255\naP5 1 1 255\nb"), codec.Limits{}), fault.ErrUnsupported, "several")
	for _, s := range []raster.Sample{raster.Uint8, raster.Uint16} {
		m := testkit.Draw(pictureFormat(6, 1, 2, s), func(x, _, c int) float64 { return float64(x*c) * s.White() / 5 })
		fifth := s.White() / 5
		checkFirstRow(t, encode(t, codec.PNM, m, codec.Options{}), []float64{5 * fifth, 4 * fifth, 3 * fifth, 2 * fifth, fifth, 0})
	}
}

func TestWebFormatsRefuseTruncationAndLimits(t *testing.T) {
	files := [][]byte{animate(t, codec.GIF, movingSquare(4), 0), animate(t, codec.PNG, movingSquare(3), 0)}
	for _, kind := range webTypes {
		files = append(files, sample(t, kind, 3, codec.Metadata{ICC: profile("RGB ", 130)}))
	}
	for _, file := range files {
		frames, _, err := shownFrames(file, codec.Limits{})
		testkit.OK(t, err)
		_, err = codec.NewReader(bytes.NewReader(file), codec.Limits{MaxPixels: int64(len(frames))*frames[0].Pixels() - 1})
		checkRefusal(t, string(file[:2]), err, fault.ErrPixelLimit, "limit")
		for n := range file {
			_, _, err := shownFrames(file[:n], codec.Limits{})
			checkRefusal(t, fmt.Sprintf("%q cut at %d", file[:2], n), err, fault.ErrCorrupt, "")
		}
	}
}

// seedWith adds our own files of a type, and the small ones of the corpus, if it is there.
func seedWith(f *testing.F, kind codec.Type, pattern string) {
	for channels := 1; channels <= 4; channels++ {
		f.Add(sample(f, kind, channels, codec.Metadata{ICC: profile("RGB ", 130)}))
	}
	paths, err := filepath.Glob("../../shared/corpus/" + pattern)
	testkit.OK(f, err)
	for _, path := range paths {
		if file, err := os.ReadFile(path); err == nil && len(file) < 12<<10 {
			f.Add(file)
		}
	}
}

// fuzzedFrames returns nil for a file that is refused in the proper way.
func fuzzedFrames(t *testing.T, file []byte) []*raster.Image {
	frames, _, err := shownFrames(file, fuzzLimits)
	if err != nil && !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, fault.ErrUnsupported) && !errors.Is(err, fault.ErrTooLarge) {
		t.Fatalf("%v has no kind", err)
	}
	return frames
}

// fuzzRewriting wants whatever is read to be written and read again unchanged.
func fuzzRewriting(f *testing.F, kind codec.Type) {
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, m := range fuzzedFrames(t, file) {
			if kind.Holds(m.Sample) && m.Colors()%2 == 1 && max(m.Width, m.Height) < 1<<14 && (kind != codec.PNM || m.Alpha == raster.NoAlpha) {
				if got, _ := mustDecode(t, encode(t, kind, m, codec.Options{})); got.Format == m.Format {
					testkit.OK(t, testkit.Same(got, m))
				}
			}
		}
	})
}

func FuzzWebP(f *testing.F) {
	seedWith(f, codec.WebP, "*/*.webp")
	seedWith(f, codec.WebP, "*/webp/*.webp")
	fuzzRewriting(f, codec.WebP)
}

func FuzzPNM(f *testing.F) {
	for file := range pnmSamples {
		f.Add([]byte(file))
	}
	seedWith(f, codec.PNM, "*/misc/*.pbm")
	fuzzRewriting(f, codec.PNM)
}

func FuzzBMP(f *testing.F) {
	seedWith(f, codec.BMP, "bmpsuite/*.bmp")
	f.Fuzz(func(t *testing.T, file []byte) {
		// At 32 bits decoders differ on whether the fourth byte is alpha.
		const depthAt = 28
		if frames := fuzzedFrames(t, file); frames != nil && len(file) > depthAt && file[depthAt] != 32 {
			if want, err := bmp.Decode(bytes.NewReader(file)); err == nil && want.Bounds() == frames[0].Bounds() {
				checkColours(t, "fuzzed file", frames[0], want)
			}
		}
	})
}

func BenchmarkWebFormats(b *testing.B) {
	m := photograph(pictureFormat(2000, 1500, 3, raster.Uint8))
	for _, kind := range webTypes {
		file := encode(b, kind, m, codec.Options{})
		b.Run(kind.String()+"/write", func(b *testing.B) {
			for b.Loop() {
				encode(b, kind, m, codec.Options{})
			}
		})
		b.Run(kind.String()+"/read", func(b *testing.B) {
			for b.Loop() {
				mustDecode(b, file)
			}
		})
	}
}
