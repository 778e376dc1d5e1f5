package codec_test

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	xtiff "golang.org/x/image/tiff"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/codec/internal/ifd"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

var tiffSamples = []raster.Sample{
	raster.Uint8, raster.Uint16, raster.Uint32, raster.Uint64, raster.Int8, raster.Int16, raster.Int32, raster.Int64, raster.Float32, raster.Float64,
}

func tiffChecks() *raster.Image {
	return testkit.Draw(pictureFormat(43, 11, 1, raster.Uint8), func(x, y, _ int) float64 { return float64((x/3 + y) % 2 * 255) })
}

func tiffTag(tag uint16, values ...int) ifd.Field { return ifd.Integers(tag, ifd.Long, values...) }

// madeTIFF returns data and then a directory for each page. By default a page is 2x1 gray bytes in one strip.
func madeTIFF(data []byte, pages ...[]ifd.Field) []byte {
	var l ifd.Layout
	padded := slices.Concat(data, make([]byte, len(data)%2))
	file := append(l.Header(int64(8+len(padded))), padded...)
	for i, fields := range pages {
		for _, f := range []ifd.Field{tiffTag(256, 2), tiffTag(257, 1), tiffTag(258, 8), tiffTag(262, 1), tiffTag(273, 8), tiffTag(279, len(data))} {
			if !slices.ContainsFunc(fields, func(given ifd.Field) bool { return given.Tag == f.Tag }) {
				fields = append(slices.Clip(fields), f)
			}
		}
		at, next := int64(len(file)), int64(0)
		if i+1 < len(pages) {
			next = at + int64(len(l.Encode(fields, at, 0)))
		}
		file = append(file, l.Encode(fields, at, next)...)
	}
	return file
}

func tiffPages(file []byte, l codec.Limits) (pages []*raster.Image, err error) {
	r, err := codec.NewReader(bytes.NewReader(file), l)
	for err == nil {
		var m *raster.Image
		if m, err = raster.ReadAll(r); err == nil {
			pages, err = append(pages, m), r.Next()
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return pages, err
}

func TestTIFFPagesSurviveFilesAndPipes(t *testing.T) {
	pages := []*raster.Image{tiffChecks(), photograph(pictureFormat(1500, 2000, 3, raster.Uint8))}
	for i, s := range tiffSamples {
		pages = append(pages, photograph(pictureFormat(1+i, 7, 1+i%4, s)), photograph(raster.Format{Width: 9, Height: 2, Channels: 1 + i%4, Sample: s}))
	}
	metadata := codec.Metadata{ICC: profile("GRAY", 131), Resolution: codec.Resolution{X: 300, Y: 72.5}}
	write := func(out io.Writer, threads int) {
		w, err := codec.NewWriter(out, codec.TIFF, pages[0].Format, codec.Options{Frames: len(pages), Bilevel: true, Threads: threads, Metadata: metadata})
		testkit.OK(t, err)
		for i, m := range pages {
			if i > 0 {
				testkit.OK(t, w.Next(m.Format, codec.Frame{Metadata: metadata}))
			}
			testkit.OK(t, w.WriteRows(m))
		}
		testkit.OK(t, w.Close())
	}
	var pipe bytes.Buffer
	file, err := os.Create(filepath.Join(t.TempDir(), "pages.tif"))
	testkit.OK(t, err)
	defer file.Close()
	write(&pipe, 1)
	write(file, 3)
	if stored, _ := os.ReadFile(file.Name()); !bytes.Equal(stored, pipe.Bytes()) {
		t.Error("a file and a pipe got different bytes")
	}
	got, err := tiffPages(pipe.Bytes(), codec.Limits{})
	if err != nil || len(got) != len(pages) {
		t.Fatalf("got %d pages, %v", len(got), err)
	}
	for i := range got {
		testkit.OK(t, testkit.Same(got[i], pages[i]))
	}
	if _, kept := mustDecode(t, pipe.Bytes()); kept.Resolution != metadata.Resolution || !bytes.Equal(kept.ICC, metadata.ICC) {
		t.Errorf("got resolution %v and %d bytes of profile", kept.Resolution, len(kept.ICC))
	}
}

func TestBigTIFFIsChosenByWhatCouldBeWritten(t *testing.T) {
	first, rest := raster.New(pictureFormat(4096, 4096, 1, raster.Uint8)), tiffChecks()
	for frames, want := range map[int]string{250: "II*", 256: "II+"} {
		var file bytes.Buffer
		w, err := codec.NewWriter(&file, codec.TIFF, first.Format, codec.Options{Frames: frames})
		testkit.OK(t, errors.Join(err, w.WriteRows(first)))
		for range frames - 1 {
			testkit.OK(t, errors.Join(w.Next(rest.Format, codec.Frame{}), w.WriteRows(rest)))
		}
		testkit.OK(t, w.Close())
		pages, err := tiffPages(file.Bytes(), codec.Limits{})
		if got := file.String()[:3]; got != want || len(pages) != frames {
			t.Fatalf("got %q with %d pages (%v), want %q with %d", got, len(pages), err, want, frames)
		}
		testkit.OK(t, testkit.Same(pages[frames-1], rest))
	}
}

// oddTIFFs gives small files and the bytes of all their pages.
func oddTIFFs() map[string]struct{ file, want []byte } {
	one := func(data string, fields ...ifd.Field) []byte { return madeTIFF([]byte(data), fields) }
	return map[string]struct{ file, want []byte }{
		"2 bits":          {one("\x70", tiffTag(258, 2)), []byte{85, 255}},
		"12 bits":         {one("\x12\x3f\xff", tiffTag(258, 12)), []byte{0x23, 1, 255, 15}},
		"min-is-white":    {one("\x01\x02\x03\x04", tiffTag(262, 0), tiffTag(277, 2), tiffTag(338, 2)), []byte{254, 2, 252, 4}},
		"associated":      {one("\x0a\x33\x00\x00", tiffTag(277, 2), tiffTag(338, 1)), []byte{50, 51, 0, 0}},
		"palette":         {one("\x60", tiffTag(258, 1), tiffTag(262, 3), tiffTag(277, 2), tiffTag(338, 2), tiffTag(320, 1, 2, 3, 4, 5, 6)), []byte{1, 3, 5, 255, 2, 4, 6, 0}},
		"YCbCr":           {one("\x4c\x55\xff\x09\x80\x80", tiffTag(262, 6), tiffTag(277, 3), tiffTag(530, 1, 1)), []byte{254, 0, 0, 9, 9, 9}},
		"PackBits":        {one("\x80\xff\x07", tiffTag(259, 32773)), []byte{7, 7}},
		"old LZW":         {one("\x00\x0f\x20\x08\x08", tiffTag(259, 5)), []byte{7, 8}},
		"Group 4":         {one("\x54", tiffTag(258, 1), tiffTag(259, 4), tiffTag(262, 0)), []byte{255, 0}},
		"ImageJ stack":    {one("abcdef", ifd.Text(270, "ImageJ=1.54\nimages=3\n")), []byte("abcdef")},
		"tifffile stack":  {one("abcd", ifd.Text(270, `{"shape": [2, 1, 2], "truncated": true}`)), []byte("abcd")},
		"MetaMorph stack": {one("abcd", tiffTag(33629, 0, 0)), []byte("abcd")},
		"previews":        {madeTIFF([]byte("abcd"), []ifd.Field{tiffTag(254, 1)}, []ifd.Field{tiffTag(273, 10), tiffTag(279, 2)}, []ifd.Field{tiffTag(255, 2)}), []byte("cd")},
	}
}

func TestOddTIFFs(t *testing.T) {
	for name, c := range oddTIFFs() {
		pages, err := tiffPages(c.file, codec.Limits{})
		var got []byte
		for _, m := range pages {
			got = append(got, m.Pix...)
		}
		if err != nil || !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestTIFFRefusals(t *testing.T) {
	for _, c := range []struct {
		cause  string
		kind   error
		fields []ifd.Field
	}{
		{"JPEG-compressed", fault.ErrUnsupported, []ifd.Field{tiffTag(259, 7)}},
		{"5 channels", fault.ErrUnsupported, []ifd.Field{tiffTag(277, 5)}},
		{"24-bit", fault.ErrUnsupported, []ifd.Field{tiffTag(258, 24)}},
		{"Lab", fault.ErrUnsupported, []ifd.Field{tiffTag(262, 8)}},
		{"subsampled", fault.ErrUnsupported, []ifd.Field{tiffTag(262, 6), tiffTag(277, 3)}},
		{"camera raw", fault.ErrUnsupported, []ifd.Field{tiffTag(50706, 1)}},
		{"camera raw", fault.ErrUnsupported, []ifd.Field{tiffTag(254, 1), tiffTag(330, 8)}},
		{"camera raw", fault.ErrUnsupported, []ifd.Field{{Tag: 330, Sub: []ifd.Field{tiffTag(262, 32803)}}}},
		{"camera raw", fault.ErrUnsupported, []ifd.Field{ifd.Text(271, "Canon")}},
		{"no full-resolution", fault.ErrCorrupt, []ifd.Field{tiffTag(254, 1)}},
		{"900 planes", fault.ErrCorrupt, []ifd.Field{ifd.Text(270, "ImageJ=1\nimages=900")}},
		{"too short", fault.ErrCorrupt, []ifd.Field{tiffTag(256, 30000), tiffTag(257, 30000), tiffTag(259, 8)}},
		{"damaged", fault.ErrCorrupt, []ifd.Field{tiffTag(259, 8)}},
		{"pixel limit", fault.ErrTooLarge, []ifd.Field{tiffTag(256, 40000), tiffTag(257, 40000)}},
	} {
		checkRefusal(t, c.cause, decodeError(madeTIFF([]byte("CR\x02\x00"), c.fields), codec.Limits{}), c.kind, c.cause)
	}
	two := madeTIFF([]byte("ab"), nil, nil)
	checkRefusal(t, "pages", decodeError(two, codec.Limits{MaxPixels: 3}), fault.ErrTooLarge, "2 frames")
	two[len(two)-4] = two[4]
	checkRefusal(t, "loop", decodeError(two, codec.Limits{}), fault.ErrCorrupt, "loop")
}

func TestDamagedTIFFs(t *testing.T) {
	file := sample(t, codec.TIFF, 3, codec.Metadata{})
	for n := range file {
		checkRefusal(t, "truncated", decodeError(file[:n], codec.Limits{}), fault.ErrCorrupt, "")
	}
	file[len(file)-2]++
	checkRefusal(t, "checksum", decodeError(file, codec.Limits{}), fault.ErrCorrupt, "damaged")
}

func TestOneTallTIFFStripStreams(t *testing.T) {
	const width, height = 8000, 5000
	var data bytes.Buffer
	z, _ := zlib.NewWriterLevel(&data, zlib.BestSpeed)
	for y := range height {
		_, _ = z.Write(bytes.Repeat([]byte{byte(y)}, width))
	}
	testkit.OK(t, z.Close())
	file := madeTIFF(data.Bytes(), []ifd.Field{tiffTag(256, width), tiffTag(257, height), tiffTag(259, 8)})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r, err := codec.NewReader(bytes.NewReader(file), codec.Limits{})
	testkit.OK(t, err)
	row := raster.New(r.Layout().WithHeight(1))
	for y := range height {
		if err := r.ReadRows(row); err != nil || row.Pix[width-1] != byte(y) {
			t.Fatalf("row %d: got %d, %v", y, row.Pix[width-1], err)
		}
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4<<20 {
		t.Errorf("allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func FuzzTIFF(f *testing.F) {
	for _, c := range oddTIFFs() {
		f.Add(c.file)
	}
	f.Add(sample(f, codec.TIFF, 4, codec.Metadata{}))
	paths, _ := filepath.Glob("../../shared/corpus/image-tiff/seq/*.tiff")
	for _, path := range paths {
		file, err := os.ReadFile(path)
		testkit.OK(f, err)
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		got := decodeFuzzed(t, file)
		if got == nil {
			return
		}
		_, _ = tiffPages(file, fuzzLimits) // later pages must not panic
		if comparableTIFF(file) {
			if want, err := xtiff.Decode(bytes.NewReader(file)); err == nil && want.Bounds() == got.Bounds() {
				checkColours(t, "fuzzed file", got, want)
			}
		}
	})
}

// comparableTIFF reports whether a file has one page of gray strips, without the tags that x/image/tiff ignores.
func comparableTIFF(file []byte) bool {
	f, err := ifd.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return false
	}
	d, err := f.Directory(f.First)
	if err != nil || d.Next != 0 || d.Count(262) != 1 || d.Count(258) != 1 || slices.ContainsFunc([]uint16{266, 274, 292, 317, 322, 324, 700}, d.Has) {
		return false
	}
	photometric, _ := d.Int(262, 0)
	samples, _ := d.Int(277, 1)
	bits, _ := d.Int(258, 0)
	return photometric <= 1 && samples == 1 && bits >= 8
}

func BenchmarkTIFF(b *testing.B) {
	m := photograph(pictureFormat(4000, 3000, 3, raster.Uint8))
	file := encode(b, codec.TIFF, m, codec.Options{})
	for name, run := range map[string]func(){
		"write": func() { encode(b, codec.TIFF, m, codec.Options{}) },
		"read":  func() { mustDecode(b, file) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(m.Bytes())
			for b.Loop() {
				run()
			}
		})
	}
}
