package codec_test

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

const pillowJPEG = `
from PIL import Image, ImageOps
def read(path):
    m = ImageOps.exif_transpose(Image.open(path))
    return m if m.mode == 'L' else m.convert('RGB')
def trip(raw, path, mode, **options):
    Image.fromarray(raw).convert(mode).save(path, **options)
    return read(path)
`

// checkJPEG allows a level, by which versions of libjpeg differ.
func checkJPEG(t *testing.T, path string, want *raster.Image) {
	t.Helper()
	if err := testkit.Near(testkit.ReadFile(t, path), want, testkit.Bound{Error: 1}); err != nil {
		t.Errorf("%s: %v", path, err)
	}
}

func TestJPEGCorpus(t *testing.T) {
	refused := map[string]string{"dnl": "DNL", "12bit": "12-bit", "arithmetic": "arithmetic", "lossless": "lossless"}
	var paths []string
	var questions []testkit.Question
	for _, pattern := range []string{"jpegsuite/*/*.jpg", "jpegsuite/rare/*/*.jpg", "go-jpeg-samples/*.jpeg", "pillow/*.jpg", "exif-orientation/*.jpg"} {
	files:
		for path, file := range corpus(t, pattern) {
			for part, cause := range refused {
				if strings.Contains(path, part) {
					checkRefusal(t, path, decodeError(file, codec.Limits{}), fault.ErrUnsupported, cause)
					continue files
				}
			}
			mustDecode(t, file)
			paths = append(paths, path)
			questions = append(questions, testkit.Question{Image: raster.RowOf([]uint8{0}), Expression: fmt.Sprintf("read(%q)", path)})
		}
	}
	for i, want := range testkit.AskPython(t, pillowJPEG, questions) {
		checkJPEG(t, paths[i], want)
	}
}

func TestJPEGsOfPillow(t *testing.T) {
	rng, dir := testkit.Rand(1), t.TempDir()
	path := func(i int) string { return filepath.Join(dir, fmt.Sprint(i, ".jpg")) }
	questions := make([]testkit.Question, 200)
	for i := range questions {
		side := testkit.Pick(rng, []int{6, 40, 200})
		questions[i] = testkit.Question{
			Image: testkit.Scene(rng, pictureFormat(1+rng.IntN(side), 1+rng.IntN(side), 3, raster.Uint8)),
			Expression: fmt.Sprintf("trip(raw, %q, %q, quality=%d, subsampling=%d, progressive=%d, optimize=%d, restart_marker_blocks=%d)",
				path(i), testkit.Pick(rng, []string{"L", "RGB", "RGB", "CMYK"}), 5+rng.IntN(96), rng.IntN(3), rng.IntN(2), rng.IntN(2), rng.IntN(2)*rng.IntN(9)),
		}
	}
	for i, want := range testkit.AskPython(t, pillowJPEG+"import PIL.ImageFile; PIL.ImageFile.MAXBLOCK = 1 << 22", questions) {
		checkJPEG(t, path(i), want)
	}
}

// flatJPEG returns a progressive file of one gray block, with a scan for each band: first, last and bits.
func flatJPEG(bands ...[3]byte) []byte {
	const sof2, dht, sos, dqt, eoi = 0xc2, 0xc4, 0xda, 0xdb, 0xd9
	file := codec.AppendSegment([]byte(codec.JPEGMagic), dqt, append([]byte{0}, bytes.Repeat([]byte{1}, 64)...))
	file = codec.AppendSegment(file, sof2, []byte{8, 0, 8, 0, 8, 1, 1, 0x11, 0})
	for _, class := range []byte{0, 0x10} {
		file = codec.AppendSegment(file, dht, append([]byte{class, 1}, make([]byte, 16)...))
	}
	for _, band := range bands {
		file = append(codec.AppendSegment(file, sos, append([]byte{1, 1, 0}, band[:]...)), 0x7f)
	}
	return append(file, 0xff, eoi)
}

func TestJPEGScansAreBounded(t *testing.T) {
	dc, ac := [3]byte{}, [3]byte{1, 63, 0}
	testkit.OK(t, decodeError(flatJPEG(dc, ac), codec.Limits{}))
	checkRefusal(t, "repeated", decodeError(flatJPEG(dc, ac, ac), codec.Limits{}), fault.ErrCorrupt, "repeat")
	checkRefusal(t, "no DC", decodeError(flatJPEG(ac), codec.Limits{}), fault.ErrCorrupt, "missing")
	checkRefusal(t, "held", decodeError(flatJPEG(dc, ac), codec.Limits{MaxBytes: 100}), fault.ErrTooLarge, "memory limit")
	var many [][3]byte
	for k := range byte(64) {
		many = append(many, [3]byte{k, k, 4}, [3]byte{k, k, 0x43}, [3]byte{k, k, 0x32}, [3]byte{k, k, 0x21}, [3]byte{k, k, 0x10})
	}
	checkRefusal(t, "many", decodeError(flatJPEG(many...), codec.Limits{}), fault.ErrTooLarge, "scans")
}

func TestJPEGEnds(t *testing.T) {
	file := sample(t, codec.JPEG, 3, codec.Metadata{})
	want, _ := mustDecode(t, file)
	got, _ := mustDecode(t, slices.Concat(file, flatJPEG(), []byte("trailer")))
	testkit.OK(t, testkit.Same(got, want))
	cut := slices.Delete(slices.Clone(file), len(file)-12, len(file)-2)
	checkRefusal(t, "early end marker", decodeError(cut, codec.Limits{}), fault.ErrCorrupt, "pixel data")
}

func FuzzJPEG(f *testing.F) {
	f.Add(sample(f, codec.JPEG, 1, codec.Metadata{}))
	f.Add(withSegment(sample(f, codec.JPEG, 3, codec.Metadata{ICC: profile("RGB ", 130)}), app1, append([]byte(exifPrefix), exifData(7, false)...)))
	f.Add(flatJPEG([3]byte{0, 0, 1}, [3]byte{1, 63, 1}, [3]byte{0, 0, 0x10}, [3]byte{1, 63, 0x10}))
	seeds, _ := filepath.Glob("../../shared/corpus/jpegsuite/*/32x32*.jpg") // the pattern is valid
	for _, path := range seeds {
		file, err := os.ReadFile(path)
		testkit.OK(f, err)
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		file = append([]byte(codec.JPEGMagic), bytes.TrimPrefix(file, []byte(codec.JPEGMagic))...)
		got := decodeFuzzed(t, file)
		if got == nil || bytes.Contains(file, []byte(exifPrefix)) {
			return
		}
		// Decoders overflow differently on coefficients that no picture has, so pixels cannot be compared.
		if want, err := jpeg.DecodeConfig(bytes.NewReader(file)); err == nil && got.Bounds() != image.Rect(0, 0, want.Width, want.Height) {
			t.Fatalf("got %v, want %dx%d", got.Format, want.Width, want.Height)
		}
	})
}
