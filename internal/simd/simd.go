// Package simd holds the CPU device's row routines. Each is written in plain Go
// here, and described once in internal/asmgen, which generates its AVX2 and
// AVX-512 versions. The hot ones also have NEON versions, from internal/asmgen/neon.
//
// A routine touches no byte outside its arguments, and panics if one is too
// short. Its destination must not overlap a source. What it computes for a
// sample does not depend on where in the row that is, once the row fills a vector.
//
// To add one, give [Set] a field and a method that checks lengths, put its plain
// Go twin in portable, describe it in internal/asmgen, and test it with twins.
// A tier that lacks a routine inherits it from the one below.
package simd

import "fmt"

// Tier is a family of vector instructions. A machine has plain Go, and then
// either NEON or some of those after it, in their order.
type Tier uint8

const (
	// Go is plain Go, which runs everywhere.
	Go Tier = iota + 1
	// NEON is the vectors of ARMv8.0, which every arm64 machine has.
	NEON
	// AVX2 includes FMA, BMI1 and BMI2.
	AVX2
	// AVX512 is the F, BW, DQ and VL extensions.
	AVX512
)

// String returns "go", "neon", "avx2" or "avx512".
func (t Tier) String() string {
	if t < Go || t > AVX512 {
		return fmt.Sprintf("Tier(%d)", uint8(t))
	}
	return [...]string{Go: "go", NEON: "neon", AVX2: "avx2", AVX512: "avx512"}[t]
}

// Set is the routines of one tier.
type Set struct {
	tier Tier
	// vector is the bytes in a register, or for NEON in a pair. Shorter rows go to narrower.
	vector   int
	narrower *Set

	// These are indexed by raster.Sample - 1.
	load, weigh, store, unweigh [3]sumFunc
	slide                       [3]slideFunc

	affine              func(dst, src []float32, from, scale, to float32)
	curve               func(dst, src []float32, channels int, shape *[7]float32, log *[8]float32, exp *[6]float32)
	smoothColumns       func(dst []int16, rows [][]byte, weights []uint32, ahead []byte)
	smoothRow           func(dst []byte, src []int16, weights []uint32, step int, ahead []byte)
	andWords            func(row []byte) uint64
	dropAlpha, addAlpha func(dst, src []byte, n int)
	transpose           func(dst, src []float32, dstStride, srcStride, rows, cols int)
	// product is indexed by channels - 1.
	product [4]productFunc
	stretch stretchFunc
	// These are indexed by raster.Sample - 1, and whether there is alpha.
	loadPairs, storePairs [3][2]pairsFunc
	cascade               [3][2]cascadeFunc
	// movers is indexed by a pixel's bytes, and bilinear by raster.Sample - 1, channels - 1 and whether it weighs.
	movers   [17]mover
	bilinear [3][4][2]bilinearFunc

	// stencil is indexed by raster.Sample - 1, pick by that and channels - 2, and mix by that and channels - 3.
	stencil [3]stencilFunc
	pick    [3][3]pickFunc
	// gradient is indexed by kernels.Component, and combine by kernels.Code - kernels.Plus.
	gradient [3]gradientFunc
	combine  [12]func(dst, a, b []float32)
	// repeat is indexed by channels - 2.
	repeat          [3]func(dst, src []float32)
	slopes, steeper slopesFunc
	peaks           func(dst []byte, gx, gy, above, m, below []float32, low, high float32)
	withAlpha       func(dst, colour, alpha []float32, channels int)
	mix             [3][2]mixFunc
	mirrored        func(first, second, line []byte, weights [][2]float32, n, stepBytes int)
	interleave      func(dst, a, b []float32)
	splice          func(dst, a, b []byte, second, flip *[16]byte)
	tally           func(dst, src []float32)
	pack            func(weak, strong []uint64, src []byte)
	unpack          func(dst []byte, src []uint64)
	rollPowers      func(sums, squares []float64, enter, leave []float32)
	score           func(dst, correlation []float32, ends [][]byte, count, floor, noise float64)
	sparse          sparseRoutines
	windows         windowRoutines
	scans           scanRoutines
	sites           siteRoutines
	sweeps          sweepRoutines
	fourier         fourierRoutines
	selections      selectionRoutines
	censuses        censusRoutines
	folds           foldRoutines
	shortcuts       shortcutRoutines
	tones           toneRoutines
	sheets          sheetRoutines
	// orders is indexed by raster.Sample - 1, and then has the least and the greatest.
	orders    [3][2]orderRoutines
	bilateral [2][4][2]bilateralFunc
}

var best = accelerate(portable())

// For returns the best routines that this machine can run, up to the given
// tier. Zero sets no limit.
func For(limit Tier) *Set {
	s := best
	for limit != 0 && s.tier > limit {
		s = s.narrower
	}
	return s
}

// Tiers returns the tiers that this machine and build can run, lowest first.
func Tiers() []Tier {
	var tiers []Tier
	for s := best; s != nil; s = s.narrower {
		tiers = append([]Tier{s.tier}, tiers...)
	}
	return tiers
}

// Tier returns the tier of s.
func (s *Set) Tier() Tier { return s.tier }

// fit returns the widest routines whose vector a row of that many bytes fills.
func (s *Set) fit(bytes int) *Set {
	for bytes < s.vector {
		s = s.narrower
	}
	return s
}

func portable() *Set {
	return &Set{
		tier:          Go,
		load:          [...]sumFunc{loadGo[uint8], loadGo[uint16], loadGo[float32]},
		weigh:         [...]sumFunc{weighGo[uint8], weighGo[uint16], weighGo[float32]},
		store:         [...]sumFunc{storeGo[uint8], storeGo[uint16], loadGo[float32]},
		unweigh:       [...]sumFunc{unweighGo[uint8], unweighGo[uint16], unweighGo[float32]},
		slide:         [...]slideFunc{slideGo[uint8], slideGo[uint16], slideGo[float32]},
		affine:        affineGo,
		curve:         curveGo,
		smoothColumns: smoothColumnsGo,
		smoothRow:     smoothRowGo,
		andWords:      andWordsGo,
		dropAlpha:     dropAlphaGo,
		addAlpha:      addAlphaGo,
		stretch:       stretchGo,
		movers:        portableMovers(),
		bilinear:      [...][4][2]bilinearFunc{bilinearsGo[uint8](), bilinearsGo[uint16](), bilinearsGo[float32]()},
		transpose:     transposeGo,
		product:       [...]productFunc{productGo(1), productGo(2), productGo(3), productGo(4)},
		stencil:       [...]stencilFunc{stencilGo[uint8], stencilGo[uint16], stencilGo[float32]},
		pick:          [...][3]pickFunc{picksGo[uint8](), picksGo[uint16](), picksGo[float32]()},
		gradient:      [...]gradientFunc{magnitudeGo, alongXGo, alongYGo},
		combine:       [...]func(dst, a, b []float32){plusGo, minusGo, timesGo, overGo, minGo, maxGo, gateGo, aboveGo, weightGo, hypotGo, logGo, atan2Go},
		repeat:        [...]func(dst, src []float32){repeatGo, repeatGo, repeatGo},
		slopes:        slopesGo,
		steeper:       steeperGo,
		peaks:         peaksGo,
		withAlpha:     withAlphaGo,
		mix:           [...][2]mixFunc{{mixGo[uint8], mixGo[uint8]}, {mixGo[uint16], mixGo[uint16]}, {mixGo[float32], mixGo[float32]}},
		mirrored:      mirroredGo,
		interleave:    interleaveGo,
		splice:        spliceGo,
		tally:         tallyGo,
		pack:          packGo,
		unpack:        unpackGo,
		rollPowers:    rollPowersGo,
		score:         scoreGo,
		sparse:        portableSparse(),
		windows:       portableWindows(),
		scans:         portableScans(),
		sites:         portableSites(),
		sweeps:        portableSweeps(),
		fourier:       portableFourier(),
		selections:    portableSelections(),
		censuses:      portableCensuses(),
		folds:         portableFolds(),
		shortcuts:     portableShortcuts(),
		tones:         portableTones(),
		sheets:        portableSheets(),
		orders:        portableOrders(),
		bilateral:     portableBilaterals(),
	}
}

// need panics unless a routine's arguments are long enough, which assembly cannot check.
func need(ok bool) {
	if !ok {
		panic("simd: an argument is too short")
	}
}

func needAll(rows [][]byte, lo, hi int) {
	need(lo >= 0)
	for _, row := range rows {
		need(len(row) >= hi)
	}
}
