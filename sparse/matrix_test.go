package sparse_test

import (
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

func grayFloats(width, height int) raster.Format {
	return raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Float32}
}

// productGraph lowers op to a float32 result.
func productGraph(op sparse.Operator, f raster.Format, target sparse.Target) (*kernels.Graph, error) {
	g, err := kernels.NewGraph(f)
	if err != nil {
		return nil, err
	}
	target.Out = raster.Float32
	_, err = op.Lower(g, kernels.Source, target)
	return g, err
}

func compileProduct(t *testing.T, dev kernels.Device, op sparse.Operator, f raster.Format, target sparse.Target) kernels.Program {
	t.Helper()
	g, err := productGraph(op, f, target)
	testkit.OK(t, err)
	prog, err := dev.Compile(g)
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, prog.Close()) })
	return prog
}

func productOf(t *testing.T, dev kernels.Device, op sparse.Operator, algo sparse.Algo, src *raster.Image) *raster.Image {
	t.Helper()
	dst := raster.New(src.WithSample(raster.Float32))
	testkit.OK(t, compileProduct(t, dev, op, src.Format, sparse.Target{Algo: algo}).Run(t.Context(), kernels.Band{Buffer: dst}, kernels.Band{Buffer: src}))
	return dst
}

func storageOf(t *testing.T, op sparse.Operator, f raster.Format, algo sparse.Algo) kernels.SpMV {
	t.Helper()
	g, err := productGraph(op, f, sparse.Target{Algo: algo})
	testkit.OK(t, err)
	return g.Nodes[1].Op.(kernels.SpMV)
}

// scatteredTaps gives each pixel one of that many lists of taps, in no order and with
// some offsets twice. The magnitudes of a list's weights sum to at most one.
func scatteredTaps(rng *rand.Rand, kinds int, reach image.Point, border kernels.Border) sparse.PerPixel {
	lists := make([][]kernels.Tap, kinds)
	for i := range lists {
		for range rng.IntN(13) {
			dx, dy := rng.IntN(2*reach.X+1)-reach.X, rng.IntN(2*reach.Y+1)-reach.Y
			lists[i] = append(lists[i], kernels.Tap{DX: int32(dx), DY: int32(dy), Weight: (2*rng.Float32() - 1) / 12})
		}
	}
	return sparse.PerPixel{Reach: reach, Border: border, Taps: func(x, y int) []kernels.Tap { return lists[(x/2+y*977)%kinds] }}
}

func sameTaps(taps ...kernels.Tap) sparse.PerPixel {
	return sparse.PerPixel{Taps: func(int, int) []kernels.Tap { return taps }, Reach: kernels.Reach(taps)}
}

func boxOf(t *testing.T, radius int) sparse.PerPixel {
	t.Helper()
	p, err := sparse.Centered(sparse.DrawKernel(image.Pt(radius, radius), func(int, int) float64 { return 1 }).Normalized(), kernels.Reflect).PerPixel()
	testkit.OK(t, err)
	return p
}

func TestStoragesMatchTheDefinitionOnEveryBorder(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(81)
		for border := range kernels.Constant + 1 {
			for range testkit.Trials(8) {
				sizes, reaches := []int{1, 2, 7, 40, 300}, []int{0, 1, 5, 31, 32, 385}
				f := raster.Format{Width: testkit.Pick(rng, sizes), Height: testkit.Pick(rng, sizes[:4]), Channels: 1 + rng.IntN(4), Sample: testkit.Pick(rng, testkit.Samples())}
				p := scatteredTaps(rng, testkit.Pick(rng, []int{1, 5, 3000}), image.Pt(testkit.Pick(rng, reaches), testkit.Pick(rng, reaches)), border)
				m, err := p.Matrix(f.Width, f.Height)
				testkit.OK(t, err)
				src, unshared := testkit.Scene(rng, f), p
				unshared.NoSharing = true
				want := slow.PerPixel(src, p.Taps, border, kernels.Ends{})
				for i, op := range []sparse.Operator{p, unshared, m} {
					for _, algo := range []sparse.Algo{sparse.CSR, sparse.ACSR} {
						if err := testkit.Near(productOf(t, dev, op, algo, src), want, testkit.Bound{Error: 5e-6 * testkit.Largest(src)}); err != nil {
							t.Fatalf("operator %d as %v on %v, reach %v, border %v: %v", i, algo, f, p.Reach, border, err)
						}
					}
				}
			}
		}
	})
}

func TestMatrixFoldsTheBorderIn(t *testing.T) {
	got, err := sparse.Centered(sparse.NewKernel([]float64{1, 2, 4}), kernels.Mirror).Matrix(3, 2)
	testkit.OK(t, err)
	if !slices.Equal(got.RowStart, []int32{0, 2, 5, 7, 9, 12, 14}) || !slices.Equal(got.Col, []int32{0, 1, 0, 1, 2, 1, 2, 3, 4, 3, 4, 5, 4, 5}) ||
		!slices.Equal(got.Val, []float32{2, 5, 1, 2, 4, 5, 2, 2, 5, 1, 2, 4, 5, 2}) || got.Rows != 6 || got.Cols != 6 {
		t.Errorf("got %+v", got)
	}
}

func TestAdjointIsExact(t *testing.T) {
	dot := func(a, b *raster.Image) (sum float64) {
		other := slow.Values(slow.Float64(b))
		for i, v := range slow.Values(slow.Float64(a)) {
			sum += v * other[i]
		}
		return sum
	}
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, f := testkit.Rand(82), grayFloats(23, 9)
		// Small whole numbers make every sum exact, so any misplaced weight shows.
		whole := func(int, int, int) float64 { return float64(rng.IntN(19) - 9) }
		for border := range kernels.Constant + 1 {
			s := sparse.Stencil{Kernel: sparse.DrawKernel(image.Pt(2, 6), func(int, int) float64 { return whole(0, 0, 0) }), Anchor: image.Pt(1, 11), Border: border}
			p, err := s.PerPixel()
			testkit.OK(t, err)
			adjoint, err := s.Adjoint(f.Width, f.Height)
			testkit.OK(t, err)
			x, y := testkit.Draw(f, whole), testkit.Draw(f, whole)
			for _, algo := range []sparse.Algo{sparse.CSR, sparse.ACSR} {
				if left, right := dot(productOf(t, dev, p, algo, x), y), dot(x, productOf(t, dev, adjoint, algo, y)); left != right || left == 0 {
					t.Errorf("%v, border %v: <Ax,y> is %g, but <x,A'y> is %g", algo, border, left, right)
				}
			}
		}
	})
}

func TestAdjointOfARectangle(t *testing.T) {
	m := &sparse.Matrix{Rows: 2, Cols: 3, RowStart: []int32{0, 2, 3}, Col: []int32{2, 0, 2}, Val: []float32{1, 2, 3}}
	got, err := m.Adjoint()
	testkit.OK(t, err)
	if got.Rows != 3 || got.Cols != 2 || !slices.Equal(got.RowStart, []int32{0, 1, 1, 3}) || !slices.Equal(got.Col, []int32{0, 0, 1}) || !slices.Equal(got.Val, []float32{2, 1, 3}) {
		t.Errorf("got %+v", got)
	}
}

func TestProductMatchesSciPy(t *testing.T) {
	rng, f := testkit.Rand(83), raster.Format{Width: 31, Height: 20, Channels: 3, Sample: raster.Uint16}
	m := &sparse.Matrix{Rows: 620, Cols: 620, RowStart: []int32{0}}
	for range m.Rows {
		n := min(int(1/rng.Float64())-1, 4000)
		for range n {
			m.Col, m.Val = append(m.Col, rng.Int32N(620)), append(m.Val, (2*rng.Float32()-1)/float32(n))
		}
		m.RowStart = append(m.RowStart, int32(len(m.Col)))
	}
	adjoint, err := m.Adjoint()
	testkit.OK(t, err)
	src := testkit.Scene(rng, f)
	setUp := strings.ReplaceAll(fmt.Sprint("A=csr_array((", m.Val, m.Col, m.RowStart, "),shape=(620,620))"), " ", ",")
	answers := testkit.AskPython(t, "from scipy.sparse import csr_array\n"+setUp, []testkit.Question{
		{Image: src, Expression: "(A @ a.reshape(620, 3)).reshape(a.shape)"},
		{Image: src, Expression: "(A.T @ a.reshape(620, 3)).reshape(a.shape)"},
	})
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, op := range []*sparse.Matrix{m, adjoint} {
			for _, algo := range []sparse.Algo{sparse.CSR, sparse.ACSR} {
				testkit.OK(t, testkit.Near(productOf(t, dev, op, algo, src), answers[i], testkit.Bound{Error: 5e-6 * 65535}))
			}
		}
	})
}

func TestChoiceOfStorage(t *testing.T) {
	f, box := grayFloats(400, 200), boxOf(t, 1)
	written, err := box.Matrix(f.Width, f.Height)
	testkit.OK(t, err)
	unshared, wrapped := box, box
	unshared.NoSharing, wrapped.NoSharing, wrapped.Border = true, true, kernels.Wrap
	fresh := func(weight func(x, y int) int) sparse.PerPixel {
		return sparse.PerPixel{Taps: func(x, y int) []kernels.Tap { return []kernels.Tap{{Weight: float32(weight(x, y))}} }}
	}
	for name, c := range map[string]struct {
		op       sparse.Operator
		algo     sparse.Algo
		want     kernels.Storage
		patterns int
	}{
		"plain":                    {box, sparse.CSR, kernels.PlainCSR, 0},
		"one slice":                {box, sparse.Auto, kernels.SharedRows, 1},
		"inside, edges, corners":   {written, sparse.ACSR, kernels.SharedRows, 9},
		"equal rows in new slices": {fresh(func(x, _ int) int { return x % 3 }), sparse.ACSR, kernels.SharedRows, 3},
		"no two rows alike":        {fresh(func(x, y int) int { return y*400 + x }), sparse.ACSR, kernels.NarrowCSR, 0},
		"sharing off":              {unshared, sparse.ACSR, kernels.NarrowCSR, 0},
		"far columns":              {wrapped, sparse.ACSR, kernels.WideCSR, 0},
	} {
		if got := storageOf(t, c.op, f, c.algo); got.Storage != c.want || len(got.Patterns) != c.patterns {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestLocalOperatorsReadFewLines(t *testing.T) {
	f, box := grayFloats(30, 500), boxOf(t, 2)
	written, err := box.Matrix(f.Width, f.Height)
	testkit.OK(t, err)
	for _, op := range []sparse.Operator{box, written} {
		for _, algo := range []sparse.Algo{sparse.CSR, sparse.ACSR} {
			if got := storageOf(t, op, f, algo).Reads(kernels.Span{Lo: 64, Hi: 128}, f.Height); got != (kernels.Span{Lo: 62, Hi: 130}) {
				t.Errorf("%T as %v reads %v", op, algo, got)
			}
		}
	}
}

func TestBadOperatorsAreRefused(t *testing.T) {
	identity := func(change func(m *sparse.Matrix)) *sparse.Matrix {
		m := &sparse.Matrix{Rows: 2, Cols: 2, RowStart: []int32{0, 1, 2}, Col: []int32{0, 1}, Val: []float32{1, 1}, Origin: "A.mtx: line 3"}
		change(m)
		return m
	}
	far := sameTaps(kernels.Tap{DY: -2, Weight: 1})
	far.Reach.Y = 1
	for _, c := range []struct {
		op   sparse.Operator
		algo sparse.Algo
		want string
	}{
		{identity(func(m *sparse.Matrix) { m.Cols = 3 }), sparse.Auto, "A.mtx: line 3: bad parameter: the matrix is 2x3, but a 2x1 image needs one of 2x2"},
		{identity(func(m *sparse.Matrix) { m.RowStart = nil }), sparse.Auto, "Rows+1"},
		{identity(func(m *sparse.Matrix) { m.RowStart[1] = 3 }), sparse.Auto, "falls after row 1"},
		{identity(func(m *sparse.Matrix) { m.Val = m.Val[:1] }), sparse.Auto, "length of both"},
		{identity(func(m *sparse.Matrix) { m.Col[1] = 2 }), sparse.Auto, "row 1 of the matrix has 1 in column 2"},
		{identity(func(m *sparse.Matrix) { m.Col[0] = -1 }), sparse.CSR, "column -1"},
		{identity(func(m *sparse.Matrix) { m.Val[0] = float32(math.Inf(1)) }), sparse.Auto, "has +Inf"},
		{identity(func(*sparse.Matrix) {}), sparse.Direct, "algo is direct"},
		{(*sparse.Matrix)(nil), sparse.Auto, "at least one row"},
		{sparse.PerPixel{}, sparse.Auto, "needs a Taps function"},
		{sameTaps(), sparse.Separable, "algo is separable"},
		{far, sparse.Auto, "pixel 0,0 has taps that reach 0,2, but Reach is 0,1"},
		{sameTaps(kernels.Tap{Weight: float32(math.NaN())}), sparse.CSR, "weight of NaN"},
		{sparse.PerPixel{Taps: func(int, int) []kernels.Tap { panic("no depth here") }}, sparse.Auto, "no depth here"},
	} {
		c.op.Averages()
		if _, err := productGraph(c.op, grayFloats(2, 1), sparse.Target{Algo: c.algo}); !errors.Is(err, fault.ErrParameter) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestTooManyNonZerosAreRefusedEarly(t *testing.T) {
	var calls atomic.Int64
	f, box := grayFloats(2000, 2000), boxOf(t, 100)
	counted := box
	counted.Taps = func(x, y int) []kernels.Tap {
		calls.Add(1)
		return box.Taps(x, y)
	}
	if _, err := productGraph(counted, f, sparse.Target{Algo: sparse.CSR}); !errors.Is(err, fault.ErrTooLarge) || calls.Load() > f.Pixels()/4 {
		t.Errorf("got %v after %d pixels", err, calls.Load())
	}
	if got := storageOf(t, box, f, sparse.ACSR); got.Storage != kernels.SharedRows {
		t.Errorf("got %v, want one shared row", got)
	}
}

func TestTapsThatChangeFailTheRun(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		f, first := grayFloats(300, 100), []kernels.Tap{{Weight: 1}}
		for _, later := range []func() []kernels.Tap{
			func() []kernels.Tap { panic("gone") },
			func() []kernels.Tap { return []kernels.Tap{{DY: 50, Weight: 1}} },
			func() []kernels.Tap { return []kernels.Tap{{Weight: 1}, {DX: 1, Weight: 1}} },
		} {
			for _, algo := range []sparse.Algo{sparse.CSR, sparse.ACSR} {
				taps := func() []kernels.Tap { return first }
				g, err := productGraph(sparse.PerPixel{Reach: image.Pt(50, 50), Taps: func(int, int) []kernels.Tap { return taps() }}, f, sparse.Target{Algo: algo, MaxBytes: 1})
				testkit.OK(t, err)
				g.Nodes[1].Op.(kernels.SpMV).MaxDeviceBytes = 1
				prog, err := dev.Compile(g)
				testkit.OK(t, err)
				taps = later
				if err := prog.Run(t.Context(), kernels.Band{Buffer: raster.New(f)}, kernels.Band{Buffer: raster.New(f)}); !errors.Is(err, fault.ErrParameter) {
					t.Errorf("%v: got %v", algo, err)
				}
				testkit.OK(t, prog.Close())
			}
		}
	})
}

func BenchmarkLowerFixedKernel(b *testing.B) {
	for b.Loop() {
		_, err := productGraph(sameTaps(kernels.Tap{DX: -1, Weight: 1}, kernels.Tap{Weight: 1}), grayFloats(10_000, 10_000), sparse.Target{})
		testkit.OK(b, err)
	}
}
