package sparse_test

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/sparse"
)

func savedKernels() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("1\t-2\t0.5\r\n0.25\t0\t4\r\n")
	return map[string]string{
		"spaces":              "  1   -2 0.5\n0.25 0   4",
		"commas and CRLF":     "\ufeff1,-2,0.5\r\n0.25,0,4\r\n",
		"CR":                  "1, -2, .5\r.25, 0, +4.\r",
		"UTF-16":              utf16,
		"semicolons":          "1;-2;0.5\n0.25; 0; 4\n",
		"spreadsheet":         "sep=;\n\"# by hand; 2x3\";;\n;;\n1;-2;0,5;;\n\"\";\"\"\n0,25;0;4;;\n",
		"quoted":              `"1","-2","0,5"` + "\n" + `"0,25","0","4"`,
		"decimal commas":      "1,000\t-2,000\t0,500\n0,250\t0,000\t4,000",
		"comments":            "# a [1; 2]\n% 3\n\n1 -2 0.5 // top\n0.25 0 4 % bottom\n",
		"inline":              "1 -2 0.5; 0.25 0 4\n",
		"inline with commas":  "1,-2,0.5;0.25,0,4;",
		"semicolons at ends":  "1 -2 0.5;\n0.25 0 4;\n",
		"fractions, typeset":  "1\u00a0\u22122 1/2\n1/4 0 8/2",
		"exponents":           "1.0e+00 -2.0E0 5e-1\n2.5D-01 0 4",
		"MATLAB":              "K = [1 -2 0.5\n     0.25 0 4];",
		"JSON":                "[\n [\n  1,\n  -2,\n  0.5\n ],\n [\n  0.25,\n  0,\n  4\n ]\n]",
		"NumPy print":         "[[ 1.   -2.\n   0.5 ]\n [ 0.25  0.    4.  ]]",
		"NumPy repr":          "array([[ 1.  , -2.  ,  0.5 ],\n       [ 0.25,  0.  ,  4.  ]], dtype=float32)",
		"Python":              "k = np.array([[1,-2,0.5],[0.25,0,4]])",
		"C":                   "{{1, -2, 0.5},\n {0.25, 0, 4}};",
		"a list on each line": "[1, -2, 0.5]\n[0.25, 0, 4]",
	}
}

func TestKernelFilesLoadAsPeopleSaveThem(t *testing.T) {
	want := sparse.NewKernel([]float64{1, -2, 0.5}, []float64{0.25, 0, 4})
	for name, text := range savedKernels() {
		if got, err := sparse.ReadKernel(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestInlineKernels(t *testing.T) {
	for text, want := range map[string]sparse.Kernel{
		"1 2; 3 4":       sparse.NewKernel([]float64{1, 2}, []float64{3, 4}),
		"1,2;3,4":        sparse.NewKernel([]float64{1, 2}, []float64{3, 4}),
		"1 2\n3 4;":      sparse.NewKernel([]float64{1, 2}, []float64{3, 4}),
		"1;2":            sparse.NewKernel([]float64{1}, []float64{2}),
		"0,25 0,5 0,125": sparse.NewKernel([]float64{0.25, 0.5, 0.125}),
		"-3":             sparse.NewKernel([]float64{-3}),
	} {
		if got, err := sparse.ParseKernel(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{"1 2; 3 4; 5": "row 3: ", "1 2; nan 4": "row 2: ", "": "row 1: ", "1 1; 1,250 2": "row 2: ", "0,5;0,5": "row 1: "} {
		if _, err := sparse.ParseKernel(text); !errors.Is(err, fault.ErrParameter) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// refusal is a text, and the start and one part of the error that it gets.
type refusal struct{ text, line, cause string }

func (r refusal) check(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.HasPrefix(err.Error(), r.line+": ") || !strings.Contains(err.Error(), r.cause) {
		t.Errorf("%.80q: got %v, want %s, %v and %s", r.text, err, r.line, kind, r.cause)
	}
}

func TestBadKernelFilesNameTheLine(t *testing.T) {
	for _, r := range []refusal{
		{"1 2 1\n\n# note\n2 4\n", "line 4", "length 2"},
		{"1,2,1\r\n2,,2\r\n", "line 2", "cell 2 is empty"},
		{"\t1\t2\n3\t\t4\n", "line 2", "cell 2 is empty"},
		{",0,1\n0,5,6\n", "line 1", "cell 1 is empty"},
		{"a,b\n1,2\n", "line 1", `"a" is not a number`},
		{"1 2\n3 NaN\n", "line 2", "not finite"},
		{"1 -inf\n", "line 1", "not finite"},
		{"1 1/0\n", "line 1", "not finite"},
		{"1\n1e13\n", "line 2", "out of range"},
		{"1\n1e999\n", "line 2", "out of range"},
		{"1,2\n#DIV/0!,4\n", "line 2", "#DIV/0!"},
		{"1;1 250\n2;1 500\n", "line 1", "length 2"},
		{"1, 1 250\n2, 1 500\n", "line 1", "two ways"},
		{"25%,50%\n", "line 1", "25%"},
		{"25 %;50 %\n25 %;50 %", "line 1", "%"},
		{"1;2;1\n", "line 1", "a row or a column"},
		{"0,25\n0,5\n0,25\n", "line 1", "one number or two"},
		{"1;2\n1,250;3\n", "line 2", "1.250 or 1250"},
		{"0.5\t2\n1,250\t3\n", "line 2", "1.250 or 1250"},
		{"0.5\t2\n0,5\t3\n", "line 2", "both points and commas"},
		{"[1 2\n3 4]/16", "line 2", "/16"},
		{"[1 2 1]'", "line 1", "'"},
		{"[[1, 2],\n[3, 4]", "line 2", "still open"},
		{"[[[1]]]", "line 1", "bracket too many"},
		{"[\n1,\n2,\n1\n]", "line 2", "a row or a column"},
		{"# nothing\n", "line 1", "no numbers"},
	} {
		_, err := sparse.ReadKernel(strings.NewReader(r.text))
		r.check(t, err, fault.ErrCorrupt)
	}
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e))), nil
}

func TestHugeKernelsAreRefused(t *testing.T) {
	for name, r := range map[string]io.Reader{
		"one endless line": endless("1 "),
		"endless rows":     endless("1\n"),
		"endless brackets": io.MultiReader(strings.NewReader("[[\n"), endless("1,\n")),
		"too wide":         strings.NewReader(strings.Repeat("1 ", sparse.MaxKernelSide+1)),
		"too tall":         strings.NewReader(strings.Repeat("1 1;", sparse.MaxKernelSide+1)),
	} {
		if _, err := sparse.ReadKernel(r); !errors.Is(err, fault.ErrTooLarge) || !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzKernelText(f *testing.F) {
	for _, text := range savedKernels() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		k, err := sparse.ReadKernel(strings.NewReader(text))
		checkOutcome(t, err, "line ", k.Validate)
		k, err = sparse.ParseKernel(text)
		checkOutcome(t, err, "row ", k.Validate)
	})
}

// checkOutcome wants a valid result, or one line that starts with the place.
func checkOutcome(t *testing.T, err error, place string, validate func() error) {
	t.Helper()
	if err == nil {
		if err := validate(); err != nil {
			t.Errorf("read without complaint, but %v", err)
		}
	} else if !strings.HasPrefix(err.Error(), place) || strings.ContainsAny(err.Error(), "\r\n") {
		t.Errorf("got %q", err)
	}
}
