package testkit

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/raster"
)

// WriteFile stores m in the format that the path's extension names. In a .npy
// file, alpha is a channel like any other.
func WriteFile(t *testing.T, path string, m *raster.Image) {
	t.Helper()
	fileType, err := codec.ParseType(filepath.Ext(path))
	OK(t, err)
	plain := *m
	if fileType == codec.NPY {
		plain.Alpha = raster.NoAlpha
	}
	var file bytes.Buffer
	w, err := codec.NewWriter(&file, fileType, plain.Format, codec.Options{})
	OK(t, err)
	OK(t, w.WriteRows(&plain))
	OK(t, w.Close())
	OK(t, os.WriteFile(path, file.Bytes(), 0o666))
}

// ReadFile decodes an image file.
func ReadFile(t *testing.T, path string) *raster.Image {
	t.Helper()
	file, err := os.ReadFile(path)
	OK(t, err)
	r, err := codec.NewReader(bytes.NewReader(file), codec.Limits{})
	OK(t, err)
	m, err := raster.ReadAll(r)
	OK(t, err)
	OK(t, r.Close())
	return m
}

// Corpus returns the public test files that match a pattern, such as
// "pngsuite/valid/*.png". They lie beside the repository; without them it skips the test.
func Corpus(t *testing.T, pattern string) []string {
	t.Helper()
	for root := "."; len(root) < len("../../../../"); root = filepath.Join(root, "..") {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			if files, _ := filepath.Glob(filepath.Join(root, "..", "shared", "corpus", pattern)); len(files) > 0 {
				return files
			}
		}
	}
	t.Skipf("no ../shared/corpus/%s", pattern)
	return nil
}
