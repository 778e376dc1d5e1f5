package testkit

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

// Question asks an outside implementation for the value of a Python expression.
// In it, a is the image as an HxWxC float64 array and raw the same in its own
// type; np is NumPy and ndi is scipy.ndimage.
type Question struct {
	Image      *raster.Image
	Expression string
}

const pythonPrelude = "import numpy as np, scipy.ndimage as ndi\n"

// AskPython answers all questions in one run of the interpreter that
// GPUIMG_PYTHON names, after running setUp. It skips the test if that is unset.
func AskPython(t *testing.T, setUp string, questions []Question) []*raster.Image {
	t.Helper()
	python := os.Getenv("GPUIMG_PYTHON")
	if python == "" {
		t.Skip("set GPUIMG_PYTHON to a Python with SciPy to compare with outside implementations")
	}
	dir, script := t.TempDir(), bytes.NewBufferString(pythonPrelude+setUp+"\n")
	path := func(i int) string { return filepath.Join(dir, fmt.Sprint(i, ".npy")) }
	for i, q := range questions {
		WriteFile(t, path(i), q.Image)
		fmt.Fprintf(script, "raw = np.atleast_3d(np.load(%q)); a = raw.astype('f8')\nnp.save(%[1]q, np.asarray(%s, 'f8'))\n", path(i), q.Expression)
	}
	cmd := exec.CommandContext(t.Context(), python, "-")
	cmd.Stdin = script
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	answers := make([]*raster.Image, len(questions))
	for i := range answers {
		answers[i] = ReadFile(t, path(i))
	}
	return answers
}
