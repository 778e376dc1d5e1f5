package codec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// tiffPeers defines ways to read a file, and ways to write one that return what it should decode to.
const tiffPeers = `
import os, subprocess, sys, tifffile
from PIL import Image
def run(tool, *args): subprocess.run([os.path.join(os.path.dirname(sys.executable), tool), *args], check=True)
def vips(path):
    run('vips', 'copy', path, path + '.plain.tif')
    return tifffile.imread(path + '.plain.tif')
def plain(path):
    run('tiffcp', '-c', 'none', path, path + '.plain.tif')
    return tifffile.imread(path + '.plain.tif')
def reference(path, scratch):
    run('tiffcp', '-c', 'none', path + ',0', scratch)
    page = tifffile.TiffFile(scratch).pages[0]
    if page.bitspersample == 12:
        data = np.concatenate([np.fromfile(scratch, 'u1', n, offset=at) for at, n in zip(page.dataoffsets, page.databytecounts)])
        bits = np.unpackbits(data.reshape(page.imagelength, -1), axis=1)[:, :12*page.imagewidth]
        return bits.reshape(*page.shape, 12) @ 2**np.arange(11, -1, -1)
    if page.bitspersample % 8 or page.photometric in (0, 3) or page.photometric == 5 and page.bitspersample == 8:
        m = Image.open(path)
        return m.convert({'1': 'L', 'P': 'RGB', 'CMYK': 'RGB'}.get(m.mode, m.mode))
    a = page.asarray().astype('f8')
    if page.axes[0] == 'S': a = np.moveaxis(a, 0, -1)
    white = 2**page.bitspersample - 1
    if page.photometric == 5: return (white - a[..., :3]) * (1 - a[..., 3:] / white)
    if page.extrasamples == (1,): a[..., :-1] *= white / np.where(a[..., -1:] > 0, a[..., -1:], white)
    return a
def copied(path, raw, options='', **more):
    planar = more.get('planarconfig') == 'separate'
    tifffile.imwrite(path + '0', np.moveaxis(raw, -1, 0) if planar else raw.squeeze(), **more)
    run('tiffcp', *options.split(), path + '0', path) if options else os.rename(path + '0', path)
    return raw
`

func TestTIFFCorpus(t *testing.T) {
	var questions []testkit.Question
	var paths []string
	for _, pattern := range []string{"image-tiff/*/*.tif*", "go-x-image/tiff/*.tiff"} {
		for path, file := range corpus(t, pattern) {
			if strings.Contains(path, "jpeg") {
				checkRefusal(t, path, decodeError(file, codec.Limits{}), fault.ErrUnsupported, "JPEG-compressed")
				continue
			}
			m, _ := mustDecode(t, file)
			expression := fmt.Sprintf("reference(%q, %q)", path, filepath.Join(t.TempDir(), "plain.tif"))
			paths, questions = append(paths, path), append(questions, testkit.Question{Image: m, Expression: expression})
		}
	}
	for i, want := range testkit.AskPython(t, tiffPeers, questions) {
		if err := testkit.Near(questions[i].Image, want, testkit.Bound{Error: 1e-9}); err != nil {
			t.Errorf("%s: %v", paths[i], err)
		}
	}
}

func TestTIFFsFromOtherWriters(t *testing.T) {
	var questions []testkit.Question
	dir := t.TempDir()
	path := func(i int) string { return filepath.Join(dir, fmt.Sprint(i, ".tif")) }
	add := func(m *raster.Image, expression string) {
		questions = append(questions, testkit.Question{Image: m, Expression: strings.ReplaceAll(expression, "PATH", fmt.Sprintf("%q", path(len(questions))))})
	}
	for _, s := range tiffSamples {
		m := photograph(pictureFormat(53, 37, 3, s))
		for _, options := range []string{"-B -c none -r 5", "-8 -c lzw:2 -t -w 16 -l 32", "-B -c zip:2", "-f lsb2msb -c packbits", "-c zstd:2 -r 7"} {
			add(m, fmt.Sprintf("copied(PATH, raw, %q, photometric='rgb')", options))
		}
		add(m, "copied(PATH, raw, photometric='rgb', planarconfig='separate', tile=(16, 16), compression='zlib', byteorder='>')")
		if s.IsFloat() {
			add(m, "copied(PATH, raw, '-c zip:3', photometric='rgb')")
			add(m, "copied(PATH, raw.astype('f2'), '-c lzw:3', photometric='rgb')")
			add(m, "copied(PATH, raw.astype('f2'), photometric='rgb', byteorder='>')")
		}
	}
	// Long runs and noise between them take every kind of fax code.
	rng := testkit.Rand(3)
	scan := testkit.Draw(pictureFormat(3001, 150, 1, raster.Uint8), func(x, y, _ int) float64 {
		if y%50 > 44 {
			return float64(rng.IntN(2) * 255)
		}
		return float64((x + y) / (1 + y*y/7) % 2 * 255)
	})
	for _, options := range []string{"-c g3", "-c g3:1d:fill", "-c g3:2d", "-c g3:2d:fill -f lsb2msb", "-c g4 -r 40", "-c g4 -t"} {
		add(scan, fmt.Sprintf("255 - 255*copied(PATH, raw > 0, %q, photometric='miniswhite')", options))
	}
	add(scan, "Image.fromarray(raw[..., 0] > 0).save(PATH, compression='tiff_ccitt') or raw")
	colour := photograph(pictureFormat(53, 37, 3, raster.Uint8))
	add(colour, "np.rot90(copied(PATH, raw, photometric='rgb', extratags=[(274, 'H', 1, 6)]), -1)")
	add(colour, "Image.fromarray(raw).quantize(9).save(PATH) or Image.open(PATH).convert('RGB')")
	for i, want := range testkit.AskPython(t, tiffPeers, questions) {
		file, err := os.ReadFile(path(i))
		testkit.OK(t, err)
		got, _, err := decode(file, codec.Limits{})
		if err == nil {
			err = testkit.Near(got, want, testkit.Bound{})
		}
		if err != nil {
			t.Errorf("%v, %s: %v", questions[i].Image.Format, questions[i].Expression, err)
		}
	}
}

func TestOurTIFFsOpenElsewhere(t *testing.T) {
	var questions []testkit.Question
	add := func(m *raster.Image, o codec.Options, readers ...string) {
		path := filepath.Join(t.TempDir(), "ours.tif")
		testkit.OK(t, os.WriteFile(path, encode(t, codec.TIFF, m, o), 0o600))
		for _, reader := range readers {
			questions = append(questions, testkit.Question{Image: m, Expression: fmt.Sprintf(reader, path)})
		}
	}
	const pillow, libvips, tifffile = "Image.open(%q)", "vips(%q)", "tifffile.imread(%q)"
	for _, s := range tiffSamples {
		add(photograph(raster.Format{Width: 31, Height: 9, Channels: 2, Sample: s}), codec.Options{}, tifffile, "plain(%q)")
	}
	for channels := 1; channels <= 4; channels++ {
		add(photograph(pictureFormat(700, 500, channels, raster.Uint8)), codec.Options{}, pillow, libvips, tifffile)
	}
	for _, s := range []raster.Sample{raster.Uint16, raster.Int32, raster.Float32} {
		add(photograph(pictureFormat(700, 500, 1, s)), codec.Options{}, pillow, libvips, tifffile)
	}
	add(tiffChecks(), codec.Options{Bilevel: true}, pillow+".convert('L')", libvips)
	for i, want := range testkit.AskPython(t, tiffPeers, questions) {
		if err := testkit.Near(questions[i].Image, want, testkit.Bound{}); err != nil {
			t.Errorf("%v, %s: %v", questions[i].Image.Format, questions[i].Expression, err)
		}
	}
}
