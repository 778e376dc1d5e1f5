package codec_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

var allTypes = []codec.Type{codec.PNG, codec.JPEG, codec.NPY}

func TestParseType(t *testing.T) {
	for name, want := range map[string]string{"png": "png", ".JPG": "jpeg", "jpeg": "jpeg", ".npy": "npy"} {
		if got, err := codec.ParseType(name); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	_, err := codec.ParseType(".heic")
	checkRefusal(t, ".heic", err, fault.ErrUnsupported, "pnm or npy")
}

func TestEveryTruncationIsCorrupt(t *testing.T) {
	for _, kind := range allTypes {
		file := sample(t, kind, 3, codec.Metadata{ICC: profile("RGB ", 130)})
		for n := range file {
			checkRefusal(t, kind.String(), decodeError(file[:n], codec.Limits{}), fault.ErrCorrupt, "")
		}
	}
}

func TestSlowAndFailingSources(t *testing.T) {
	read := func(source io.Reader) (*raster.Image, error) {
		r, err := codec.NewReader(source, codec.Limits{})
		if err != nil {
			return nil, err
		}
		return raster.ReadAll(r)
	}
	broken := errors.New("the disk is broken")
	for _, kind := range append(allTypes, codec.TIFF) {
		file := sample(t, kind, 3, codec.Metadata{})
		want, _ := mustDecode(t, file)
		got, err := read(iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(file))))
		testkit.OK(t, err)
		testkit.OK(t, testkit.Same(got, want))
		for n := range file {
			if _, err := read(io.MultiReader(bytes.NewReader(file[:n]), iotest.ErrReader(broken))); !errors.Is(err, broken) {
				t.Fatalf("%v failing at byte %d: got %v", kind, n, err)
			}
		}
	}
}

// claiming returns a small file whose header gives each side as that long.
func claiming(t *testing.T, kind codec.Type, side int) []byte {
	f, file := pictureFormat(side, side, 3, raster.Uint8), sample(t, kind, 3, codec.Metadata{})
	switch kind {
	case codec.PNG:
		head := codec.PNGPreamble(f, codec.Metadata{})
		return slices.Concat(head, file[len(head):])
	case codec.JPEG:
		copy(file[bytes.Index(file, []byte{0xff, sof0})+5:], []byte{byte(side >> 8), byte(side), byte(side >> 8), byte(side)})
	default:
		copy(file, codec.NPYPreamble(f, false))
	}
	return file
}

func TestHeaderAloneAllocatesLittle(t *testing.T) {
	for _, kind := range allTypes {
		for side, want := range map[int]error{65535: fault.ErrTooLarge, 32767: fault.ErrCorrupt} {
			file := claiming(t, kind, side)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := codec.NewReader(bytes.NewReader(file), codec.Limits{})
			runtime.ReadMemStats(&after)
			checkRefusal(t, kind.String(), err, want, "")
			if n := after.TotalAlloc - before.TotalAlloc; n > 1<<20 {
				t.Errorf("%v claiming %d: allocated %d bytes", kind, side, n)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	for _, kind := range allTypes {
		file := sample(t, kind, 3, codec.Metadata{})
		testkit.OK(t, decodeError(file, codec.Limits{MaxPixels: 21 * 13}))
		checkRefusal(t, kind.String(), decodeError(file, codec.Limits{MaxPixels: 21*13 - 1}), fault.ErrTooLarge, "pixel limit")
	}
	small, file := codec.Limits{MaxBytes: 500}, sample(t, codec.PNG, 3, codec.Metadata{})
	testkit.OK(t, decodeError(file, small))
	checkRefusal(t, "rotated", decodeError(withChunk(file, "eXIf", exifData(6, true)), small), fault.ErrTooLarge, "memory limit")
}

func TestWriterRefusals(t *testing.T) {
	for cause, c := range map[string]struct {
		kind    codec.Type
		format  raster.Format
		options codec.Options
		want    error
	}{
		"float32":       {codec.PNG, pictureFormat(1, 1, 1, raster.Float32), codec.Options{}, fault.ErrUnsupported},
		"uint16":        {codec.JPEG, pictureFormat(1, 1, 1, raster.Uint16), codec.Options{}, fault.ErrUnsupported},
		"Type(0)":       {0, pictureFormat(1, 1, 1, raster.Uint8), codec.Options{}, fault.ErrUnsupported},
		"65535":         {codec.JPEG, pictureFormat(65536, 1, 1, raster.Uint8), codec.Options{}, fault.ErrTooLarge},
		"quality":       {codec.JPEG, pictureFormat(1, 1, 1, raster.Uint8), codec.Options{Quality: 101}, fault.ErrParameter},
		"no pixels":     {codec.NPY, raster.Format{}, codec.Options{}, fault.ErrParameter},
		"2 channels":    {codec.JPEG, raster.Format{Width: 1, Height: 1, Channels: 2, Sample: raster.Uint8}, codec.Options{}, fault.ErrUnsupported},
		"premultiplied": {codec.PNG, raster.Format{Width: 1, Height: 1, Channels: 4, Sample: raster.Uint8, Alpha: raster.Premultiplied}, codec.Options{}, fault.ErrUnsupported},
	} {
		_, err := codec.NewWriter(io.Discard, c.kind, c.format, c.options)
		checkRefusal(t, cause, err, c.want, cause)
	}
}

// A bubble fails the test if any of its goroutines is left blocked.
func TestCloseAfterTooFewRows(t *testing.T) {
	m := raster.New(pictureFormat(2000, 1000, 3, raster.Uint8))
	for _, kind := range append(allTypes, codec.TIFF) {
		synctest.Test(t, func(t *testing.T) {
			w, err := codec.NewWriter(io.Discard, kind, m.WithHeight(1001), codec.Options{Threads: 2})
			testkit.OK(t, err)
			testkit.OK(t, w.WriteRows(m))
			checkRefusal(t, "too many rows", w.WriteRows(m), fault.ErrParameter, "does not fit")
			checkRefusal(t, "too few rows", w.Close(), fault.ErrParameter, "1000 of 1001")
		})
	}
}

func TestFailingDestination(t *testing.T) {
	for _, kind := range append(allTypes, codec.TIFF) {
		for _, side := range []int{1, 1000} {
			m := photograph(pictureFormat(side, side, 3, raster.Uint8))
			source, destination := io.Pipe()
			testkit.OK(t, source.CloseWithError(fs.ErrPermission))
			w, err := codec.NewWriter(destination, kind, m.Format, codec.Options{Threads: 1})
			testkit.OK(t, err)
			_ = w.WriteRows(m) // Close must report its error again.
			checkRefusal(t, kind.String(), w.Close(), fs.ErrPermission, "")
		}
	}
}
