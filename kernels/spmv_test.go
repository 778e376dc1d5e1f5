package kernels_test

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

func spmvOf(t *testing.T, op sparse.Operator, f raster.Format, target sparse.Target) kernels.SpMV {
	t.Helper()
	g := graphOf(t, f)
	v, err := op.Lower(g, kernels.Source, target)
	testkit.OK(t, err)
	return g.Nodes[v].Op.(kernels.SpMV)
}

// patchwork gives patches of pixels one of a few short kernels, of which one may be empty.
func patchwork(rng *rand.Rand, signed, gaps bool) sparse.PerPixel {
	p := sparse.PerPixel{Border: testkit.Pick(rng, borders)}
	lists := make([][]kernels.Tap, 1+rng.IntN(5))
	for i := range lists {
		if taps := randomTaps(rng, signed); len(taps) <= 30 || rng.IntN(12) == 0 {
			lists[i] = taps
		} else {
			lists[i] = taps[:1+rng.IntN(30)]
		}
		reach := kernels.Reach(lists[i])
		p.Reach = image.Pt(max(p.Reach.X, reach.X), max(p.Reach.Y, reach.Y))
	}
	if gaps {
		lists = append(lists, nil)
	}
	width, height := testkit.Pick(rng, []int{1, 3, 11, 70, 5000}), testkit.Pick(rng, []int{1, 6, 5000})
	p.Taps = func(x, y int) []kernels.Tap { return lists[(x/width+y/height*3)%len(lists)] }
	return p
}

// eachStorage calls test with p in plain CSR, and in adaptive CSR with and without sharing.
func eachStorage(p sparse.PerPixel, test func(p sparse.PerPixel, algo sparse.Algo)) {
	test(p, sparse.CSR)
	test(p, sparse.ACSR)
	p.NoSharing = true
	test(p, sparse.ACSR)
}

func TestSpMV(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, met := testkit.Rand(71), map[kernels.Storage]bool{}
		for range testkit.Trials(2) {
			for _, f := range testkit.Formats(1, 1) {
				f.Width, f.Height = awkwardSize(rng)
				signed, ends := rng.IntN(2) == 0, averaging(f, testkit.Pick(rng, []raster.Sample{f.Sample, testkit.Pick(rng, testkit.Samples())}))
				if signed {
					ends.Weigh, ends.Unweigh = false, false
				}
				src, p := testkit.Scene(rng, f), patchwork(rng, signed, !ends.Unweigh && rng.IntN(2) == 0)
				// A row that lies wholly outside has no colour to compare.
				if ends.Unweigh && p.Border == kernels.Constant {
					p.Border = kernels.Nearest
				}
				eachStorage(p, func(p sparse.PerPixel, algo sparse.Algo) {
					op := spmvOf(t, p, f, sparse.Target{Algo: algo, Ends: ends})
					met[op.Storage] = true
					conform(t, dev, src, op, linearBound(src, ends, 0.5))
				})
			}
		}
		if len(met) != int(kernels.SharedRows)+1 {
			t.Errorf("met only the storages %v", met)
		}
	})
}

func TestSpMVKeepsNonFiniteValuesInTheRowsThatReadThem(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, ends := testkit.Rand(72), kernels.Ends{Out: raster.Float32}
		for range testkit.Trials(8) {
			src := spoiled(rng)
			eachStorage(patchwork(rng, false, true), func(p sparse.PerPixel, algo sparse.Algo) {
				conform(t, dev, src, spmvOf(t, p, src.Format, sparse.Target{Algo: algo, Ends: ends}), linearBound(src, ends, 0.5))
			})
		}
	})
}

func TestSpMVMakesEmptyRowsZeroUnderAlpha(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		f := raster.Format{Width: 40, Height: 9, Channels: 4, Sample: raster.Float32, Alpha: raster.Straight}
		src := testkit.Scene(testkit.Rand(73), f)
		eachStorage(sparse.PerPixel{Taps: func(int, int) []kernels.Tap { return nil }}, func(p sparse.PerPixel, algo sparse.Algo) {
			got := run(t, dev, src, spmvOf(t, p, f, sparse.Target{Algo: algo, Ends: averaging(f, raster.Float32)}))
			testkit.OK(t, testkit.Same(got, raster.New(f)))
		})
	})
}

// means returns the matrix whose row r is the mean of length(r) evenly spaced pixels.
func means(pixels int, length func(r int) int) *sparse.Matrix {
	m := &sparse.Matrix{Rows: pixels, Cols: pixels, RowStart: []int32{0}}
	for r := range pixels {
		n := min(length(r), pixels)
		for k := range n {
			gap := pixels / n
			m.Col, m.Val = append(m.Col, int32(k*gap+r*7919%gap)), append(m.Val, 1/float32(n))
		}
		m.RowStart = append(m.RowStart, int32(len(m.Col)))
	}
	return m
}

func TestSpMVOnRowsOfEveryLength(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng := testkit.Rand(74)
		// These lie at the ends of each way of summing a row.
		edges := []int{32, 33, 511, 512, 513, 2527, 2528, 2529, 5056, 5057, 10113}
		for channels := 1; channels <= raster.MaxChannels; channels++ {
			// The lower image is within the reach of narrow columns.
			for _, size := range []image.Point{{300, 80}, {380, 31}} {
				f := raster.Format{Width: size.X, Height: size.Y, Channels: channels, Sample: testkit.Pick(rng, testkit.Samples())}
				m := means(size.X*size.Y, func(r int) int {
					if r%997 == 0 {
						return edges[r/997%len(edges)]
					}
					return int(math.Pow(rng.Float64(), -0.9)) - 1
				})
				src, ends := testkit.Scene(rng, f), kernels.Ends{Out: raster.Float32}
				for _, algo := range []sparse.Algo{sparse.CSR, sparse.ACSR} {
					conform(t, dev, src, spmvOf(t, m, f, sparse.Target{Algo: algo, Ends: ends}), linearBound(src, ends, 0.5))
				}
			}
		}
	})
}

// Consecutive columns are not neighbours in memory where a line ends.
func TestSpMVOnADiagonalThatCrossesLines(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, ends := testkit.Rand(76), kernels.Ends{Out: raster.Float32}
		for height := 2; height < 8; height++ {
			src := testkit.Scene(rng, raster.Format{Width: 512, Height: height, Channels: 1, Sample: raster.Float32})
			m := means(512*height, func(int) int { return 1 })
			for r := range m.Col {
				m.Col[r], m.Val[r] = int32((r+3)%m.Cols), rng.Float32()
			}
			conform(t, dev, src, spmvOf(t, m, src.Format, sparse.Target{Ends: ends}), linearBound(src, ends, 0.5))
		}
	})
}

// A later primitive's tiles ask for columns that start anywhere.
func TestSpMVFeedsAStencil(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, ends := testkit.Rand(77), kernels.Ends{Out: raster.Float32}
		src := testkit.Scene(rng, raster.Format{Width: 1501, Height: 9, Channels: 3, Sample: raster.Uint8})
		next := kernels.NewStencil([]kernels.Tap{{DX: -3, Weight: 0.5}, {DX: 2, DY: 1, Weight: 0.5}}, kernels.Mirror, ends)
		for _, maxBytes := range []int64{0, 1} {
			eachStorage(patchwork(rng, true, false), func(p sparse.PerPixel, algo sparse.Algo) {
				op := spmvOf(t, p, src.Format, sparse.Target{Algo: algo, Ends: ends, MaxBytes: maxBytes})
				conformGraph(t, dev, src, graphOf(t, src.Format, kernels.Cast(raster.Uint16), op, next), linearBound(src, ends, 1))
			})
		}
	})
}

// Equal terms round the same way each time, so one float32 running sum would drift.
func TestSpMVDoesNotDrift(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		ends := kernels.Ends{Out: raster.Float32}
		flat := func(width, height int) *raster.Image {
			return testkit.Draw(raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Uint16}, func(int, int, int) float64 { return 53190 })
		}
		src, lengths := flat(1001, 1000), map[int]int{5: 1_000_000, 6: 999, 7: 2500, 300_000: 10_000, 700_000: 1_001_000}
		m := means(int(src.Pixels()), func(r int) int { return lengths[r] })
		for _, algo := range []sparse.Algo{sparse.CSR, sparse.ACSR} {
			conform(t, dev, src, spmvOf(t, m, src.Format, sparse.Target{Algo: algo, Ends: ends}), linearBound(src, ends, 0.5))
		}
		src = flat(20, 15)
		for _, box := range []image.Rectangle{image.Rect(-3, -3, 4, 4), image.Rect(-31, -31, 32, 33), image.Rect(-120, -110, 121, 111)} {
			taps, _ := tapsIn(box, func(int, int) float64 { return 1 / float64(box.Dx()*box.Dy()) })
			op := spmvOf(t, sparse.PerPixel{Taps: func(int, int) []kernels.Tap { return taps }, Reach: kernels.Reach(taps)}, src.Format, sparse.Target{Ends: ends})
			conform(t, dev, src, op, linearBound(src, ends, 0.5))
		}
	})
}

func TestSpMVGivesTheSameBytesWhenTheMatrixDoesNotFit(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, ends := testkit.Rand(75), kernels.Ends{Out: raster.Float32}
		check := func(op sparse.Operator, src *raster.Image, algo sparse.Algo) {
			want := run(t, dev, src, spmvOf(t, op, src.Format, sparse.Target{Algo: algo, Ends: ends}))
			for _, deviceBytes := range []int64{0, 1} {
				cramped := spmvOf(t, op, src.Format, sparse.Target{Algo: algo, Ends: ends, MaxBytes: testkit.Pick(rng, []int64{1, 20_000})})
				cramped.MaxDeviceBytes = deviceBytes
				testkit.OK(t, testkit.Same(run(t, dev, src, cramped), want))
			}
		}
		for range testkit.Trials(4) {
			src := testkit.Scene(rng, raster.Format{Width: 200 + rng.IntN(400), Height: 70, Channels: 1 + rng.IntN(4), Sample: raster.Uint16})
			eachStorage(patchwork(rng, true, true), func(p sparse.PerPixel, algo sparse.Algo) { check(p, src, algo) })
		}
		src := testkit.Scene(rng, raster.Format{Width: 200, Height: 70, Channels: 3, Sample: raster.Float32})
		check(means(200*70, func(r int) int { return r%3 + 13000*(r%1000/999) }), src, sparse.ACSR)
	})
}
