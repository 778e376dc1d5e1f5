package sparse_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

const (
	market        = "%%MatrixMarket matrix "
	generalMarket = market + "coordinate real general\n"
)

func readMarket(text string) (*sparse.Matrix, error) {
	return sparse.ReadMatrixMarket(strings.NewReader(text), 1<<20)
}

func marketText(tb testing.TB, m *sparse.Matrix) []byte {
	tb.Helper()
	var file bytes.Buffer
	if err := m.WriteMatrixMarket(&file); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func everyEntry(m *sparse.Matrix) []float32 {
	all := make([]float32, m.Rows*m.Cols)
	for row := range m.Rows {
		for i := m.RowStart[row]; i < m.RowStart[row+1]; i++ {
			all[row*m.Cols+int(m.Col[i])] += m.Val[i]
		}
	}
	return all
}

func savedMatrices() map[string][]float32 {
	general, symmetric, skew := []float32{1, 0, 0.5, 0, -2, 0}, []float32{1, 2, 2, 3}, []float32{0, -1, -2, 1, 0, -3, 2, 3, 0}
	return map[string][]float32{
		generalMarket + "2 3 3\n1 1 1\n1 3 0.5\n2 2 -2\n":                                                general,
		generalMarket + "%\n% note\n\n 2  3  4\n2 2 -2 % last\n1 3 .25\n\n1 1 1\n1 3 1/4":                general,
		"\ufeff%%matrixmarket Matrix Coordinate Real General,,\r\n2,3,3\r\n1,1,1\r\n1,3,0.5\r\n2,2,-2,,": general,
		generalMarket + "2;3;3\n1;1;1\n;;\n1;3;0,5\n2\t2\t-2\n":                                          general,
		generalMarket + "2 3 3\n1.0e+00 1.0e+00 1\n1 3 5E-1\n2 2 -2\n":                                   general,
		market + "array real general\n2 3\n1\n0\n0\n-2\n0,5\n0\n":                                        general,
		market + "coordinate integer symmetric\n2 2 3\n1 1 1\n2 1 2\n2 2 3\n":                            symmetric,
		market + "coordinate real symmetric\n2 2 3\n1 1 1\n1 2 2\n2 2 3\n":                               symmetric,
		market + "array real symmetric\n2 2\n1\n2\n3\n":                                                  symmetric,
		market + "coordinate real skew-symmetric\n3 3 3\n2 1 1\n3 1 2\n3 2 3\n":                          skew,
		market + "array integer skew-symmetric\n3 3\n1\n2\n3\n":                                          skew,
		market + "coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n":                                       {0, 1, 1, 1},
		generalMarket + "1 2 0\n": {0, 0},
	}
}

func TestMatrixMarketLoads(t *testing.T) {
	for text, want := range savedMatrices() {
		m, err := readMarket(text)
		if err != nil || m.Validate() != nil || !slices.Equal(everyEntry(m), want) {
			t.Errorf("%q: got %+v, %v", text, m, err)
		}
	}
	m, err := readMarket(generalMarket + "% note\n1 3 3\n1 3 1\n1 1 2\n1 3 4\n")
	want := &sparse.Matrix{Rows: 1, Cols: 3, RowStart: []int32{0, 2}, Col: []int32{0, 2}, Val: []float32{2, 5}, Origin: "line 3"}
	if !reflect.DeepEqual(m, want) {
		t.Errorf("got %+v, %v; want %+v", m, err, want)
	}
}

func TestBadMatrixMarketNamesTheLine(t *testing.T) {
	for kind, refusals := range map[error][]refusal{
		fault.ErrCorrupt: {
			{"", "line 1", "header is missing"},
			{"% note\n2 2 1\n1 1 1\n", "line 2", "header is missing"},
			{market + "coordinate real\n%\n2 2 0\n", "line 1", "incomplete"},
			{generalMarket + "2 2\n", "line 2", "rows, columns, entries"},
			{generalMarket + "2 -2 1\n", "line 2", "count of columns"},
			{generalMarket + "2 2 1\n0 1 1\n", "line 3", `row "0" is out of range`},
			{generalMarket + "2 2 1\n1 3 1\n", "line 3", `column "3" is out of range`},
			{generalMarket + "2 2 1\n1.5 1 1\n", "line 3", "whole numbers"},
			{generalMarket + "2 2 1\n18446744073709551617 1 1\n", "line 3", "out of range"},
			{generalMarket + "2 2 1\n1 1\n", "line 3", "row, column, value"},
			{generalMarket + "2 2 1\n1,1,0,5\n", "line 3", "row, column, value"},
			{generalMarket + "2 2 2\n1 1 1,250\n2 2 1\n", "line 3", "1.250 or 1250"},
			{generalMarket + "2 2 1\n\n1 1 nan\n", "line 4", "not finite"},
			{generalMarket + "2 2 1\n1 1 1e39\n", "line 3", "out of range"},
			{generalMarket + "2 2 2\n1 1 9e11\n1 1 9e11\n", "line 2", "add up"},
			{generalMarket + "2 2 2\n1 1 1\n", "line 3", "after 1 of the 2"},
			{generalMarket + "2 2 1\n1 1 1\n2 2 1\n", "line 4", "more entries"},
			{market + "array real general\n2 1\n1 2\n", "line 3", "one value"},
			{market + "coordinate real symmetric\n2 3 0\n", "line 2", "square"},
			{market + "coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "line 4", "both sides"},
			{market + "coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "line 3", "diagonal"},
		},
		fault.ErrUnsupported: {
			{market + "coordinate complex general\n", "line 1", "complex"},
			{"\x1f\x8b\x08\x00", "line 1", "gzip"},
		},
		fault.ErrTooLarge: {
			{generalMarket + "4294967297 1 1\n", "line 2", "4294967297 rows"},
			{generalMarket + strings.Repeat("1", 2<<20), "line 2", "longer than"},
		},
		fault.ErrMemoryLimit: {
			{generalMarket + "1073741824 1073741824 1\n1 1 1\n", "line 2", "4.0 GiB"},
			{generalMarket + "9 9 1000000\n", "line 2", "limit of 1.0 MiB"},
			{market + "array real general\n1 60000\n" + strings.Repeat("1\n", 60000), "line 52431", "limit"},
		},
	} {
		for _, r := range refusals {
			_, err := readMarket(r.text)
			r.check(t, err, kind)
		}
	}
}

func TestMatrixMarketAllocatesForWhatItHolds(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := sparse.ReadMatrixMarket(strings.NewReader(generalMarket+"1073741824 1 1073741824\n1 1 1\n"), math.MaxInt64)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 1<<20 {
		t.Errorf("a short file with a huge header took %d bytes, and gave %v", used, err)
	}
	empty := refusal{generalMarket + "1073741824 1073741824 1\n1 1 1\n", "line 2", "rows empty"}
	_, err = sparse.ReadMatrixMarket(strings.NewReader(empty.text), math.MaxInt64)
	empty.check(t, err, fault.ErrTooLarge)
	text := marketText(t, marketSample(2000))
	if n := testing.AllocsPerRun(1, func() { _, err = sparse.ReadMatrixMarket(bytes.NewReader(text), math.MaxInt64) }); err != nil || n > 100 {
		t.Errorf("18,000 lines took %v allocations, and gave %v", n, err)
	}
}

// marketSample has nine random values in each row.
func marketSample(rows int) *sparse.Matrix {
	m, random := &sparse.Matrix{Rows: rows, Cols: rows + 8, RowStart: []int32{0}, Origin: "line 2"}, rand.New(rand.NewPCG(1, 2))
	for row := range rows {
		for k := range 9 {
			m.Col, m.Val = append(m.Col, int32(row+k)), append(m.Val, float32(random.NormFloat64()))
		}
		m.RowStart = append(m.RowStart, int32(len(m.Col)))
	}
	return m
}

func TestMatrixMarketRoundTripsExactly(t *testing.T) {
	want := marketSample(1000)
	// The first comes back wrong by way of float64.
	copy(want.Val, []float32{7.038531e-26, math.SmallestNonzeroFloat32, 0, -sparse.MaxWeight, 1.0 / 3})
	got, err := readMarket(string(marketText(t, want)))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the matrix changed: %v", err)
	}
}

func TestMatrixMarketAgreesWithSciPy(t *testing.T) {
	dir, ours := t.TempDir(), marketSample(9)
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "0.mtx"), marketText(t, ours), 0o666))
	setUp := fmt.Sprintf(`import os, scipy.io as sio; from scipy.sparse import coo_array as coo
os.chdir(%q)
g = np.random.default_rng(1).integers(-3, 4, (5, 5)) / 8
for i, m in enumerate(f(m) for m in (g[:3], g + g.T, g - g.T, (8 * g).astype(int), (g > 0).astype('u8')) for f in (np.array, coo)):
    sio.mmwrite(f'{i + 1}.mtx', m, comment='two\nlines')
sio.mmwrite('11.mtx', coo(g), field='pattern')`, dir)
	questions, unused := make([]testkit.Question, 12), raster.New(raster.Format{Width: 1, Height: 1, Channels: 1, Sample: raster.Uint8})
	for i := range questions {
		questions[i] = testkit.Question{Image: unused, Expression: fmt.Sprintf("coo(sio.mmread('%d.mtx')).toarray().reshape(1, -1)", i)}
	}
	for i, answer := range testkit.AskPython(t, setUp, questions) {
		text, err := os.ReadFile(filepath.Join(dir, fmt.Sprint(i, ".mtx")))
		testkit.OK(t, err)
		m, err := readMarket(string(text))
		testkit.OK(t, err)
		if !slices.EqualFunc(everyEntry(m), raster.Samples[float64](answer, 0), func(a float32, b float64) bool { return a == float32(b) }) {
			t.Errorf("SciPy reads another matrix than %v from\n%s", everyEntry(m), text)
		}
	}
}

func FuzzMatrixMarket(f *testing.F) {
	for text := range savedMatrices() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := readMarket(text)
		if checkOutcome(t, err, "line ", m.Validate); err != nil {
			return
		}
		again, err := readMarket(string(marketText(t, m)))
		if err != nil || !slices.Equal(again.RowStart, m.RowStart) || !slices.Equal(again.Col, m.Col) || !slices.Equal(again.Val, m.Val) {
			t.Errorf("%+v came back as %+v, %v", m, again, err)
		}
	})
}

func BenchmarkMatrixMarket(b *testing.B) {
	m := marketSample(512 * 512)
	text := marketText(b, m)
	for name, do := range map[string]func() error{
		"write": func() error { return m.WriteMatrixMarket(io.Discard) },
		"read": func() error {
			_, err := sparse.ReadMatrixMarket(bytes.NewReader(text), math.MaxInt64)
			return err
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := do(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(m.Val)), "ns/entry")
		})
	}
}
