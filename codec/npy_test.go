package codec_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// arrays returns the files that testdata/arrays.py saved under a folder, by the rest of their names.
func arrays(tb testing.TB, folder string) map[string][]byte {
	archive, err := zip.OpenReader("testdata/arrays.zip")
	testkit.OK(tb, err)
	defer archive.Close()
	files := map[string][]byte{}
	for _, f := range archive.File {
		if name, ok := strings.CutPrefix(f.Name, folder); ok {
			files[name], err = fs.ReadFile(archive, f.Name)
			testkit.OK(tb, err)
		}
	}
	if len(files) == 0 {
		tb.Fatalf("no arrays under %s", folder)
	}
	return files
}

func TestNPYReadsNumPy(t *testing.T) {
	for _, folder := range []string{"copy/", "read/"} {
		for name, file := range arrays(t, folder) {
			got, _ := mustDecode(t, file)
			if got.Sample.String() != path.Base(name) || got.Height != 2 || got.RowSamples() != 15 || got.Alpha != raster.NoAlpha {
				t.Fatalf("%s: got %v", name, got.Format)
			}
			if err := testkit.Same(got, testkit.Draw(got.Format, func(x, y, c int) float64 { return float64(15*y + x*got.Channels + c) })); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestNPYWritesAsNumPy(t *testing.T) {
	copies := func(from, want []byte) bool {
		m, metadata := mustDecode(t, from)
		return bytes.Equal(encode(t, codec.NPY, m, codec.Options{Metadata: metadata}), want)
	}
	for name, file := range arrays(t, "copy/") {
		if !copies(file, file) {
			t.Errorf("%s: the copy differs", name)
		}
	}
	for name, file := range arrays(t, "narrow/") {
		if !copies(file, arrays(t, "wide/")[name]) {
			t.Errorf("%s: not widened as NumPy does", name)
		}
	}
}

func TestNPYRefusals(t *testing.T) {
	for name, file := range arrays(t, "refuse/") {
		checkRefusal(t, name, decodeError(file, codec.Limits{}), fault.ErrUnsupported, "")
	}
}

func FuzzNPY(f *testing.F) {
	for _, file := range arrays(f, "") {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if m := decodeFuzzed(t, file); m != nil && bytes.HasPrefix(file, []byte(codec.NPYMagic)) {
			again, _ := mustDecode(t, encode(t, codec.NPY, m, codec.Options{}))
			testkit.OK(t, testkit.Same(again, m))
		}
	})
}
