package simd

import (
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Band is a weighted sum of runs for each of some rows of a band matrix.
type Band struct {
	Rows    []kernels.BandRow
	Weights []float32
	// Runs stands for the matrix's columns, from First on.
	Runs  [][]byte
	First int
}

// ownRuns is the rows of an identity matrix.
var ownRuns = func() (rows [Lanes]kernels.BandRow) {
	for i := range rows {
		rows[i] = kernels.BandRow{First: int32(i), Count: 1}
	}
	return rows
}()

var one = []float32{1}

// Each returns the sums that are the given runs themselves, at most [Lanes].
func Each(runs [][]byte) Band { return Band{Rows: ownRuns[:len(runs)], Weights: one, Runs: runs} }

func (m *Band) runs(r kernels.BandRow) [][]byte { return m.Runs[int(r.First)-m.First:][:r.Count] }

func (m *Band) weights(r kernels.BandRow) []float32 { return m.Weights[r.Offset:][:r.Count] }

// LoadAll gives n samples of each line of dst the bits that [Set.Load] makes of one of the sums.
func (s *Set) LoadAll(dst []float32, stride, n int, m *Band, at int, in raster.Sample, alpha Alpha) {
	s = s.fit(4 * n)
	weighs := min(alpha.Channels, 1)
	load := [...]sumFunc{s.load[in-1], s.weigh[in-1]}[weighs]
	j := bandJob{*m, raster.Cast[byte](dst), 4 * stride, 4 * n, at * in.Size(), (at + n) * in.Size(), n, alpha}
	for i := 0; i < len(m.Rows); {
		done := j.pairs(s.loadPairs[in-1][weighs], i, len(m.Rows))
		if done == 0 {
			done = j.cascade(s.cascade[in-1][weighs], i)
		}
		if done == 0 {
			done = j.single(load, i)
		}
		i += done
	}
}

// StoreAll is [Set.Store] for each of the sums, into that many bytes of a row of dst.
// For integers it may multiply by the inverse of alpha, rather than divide.
func (s *Set) StoreAll(dst []byte, stride, bytes int, m *Band, out raster.Sample, alpha Alpha) {
	n, weighs := bytes>>(out-1), min(alpha.Channels, 1)
	s = s.fit(4 * n)
	store, pairs := [...]sumFunc{s.store[out-1], s.unweigh[out-1]}[weighs], s.storePairs[out-1][weighs]
	// That for pairs takes four channels, and leaves the floor to rounding.
	if alpha.Channels == 2 || alpha.Floor > 0.5 {
		pairs = nil
	}
	j := bandJob{*m, dst, stride, bytes, 0, 4 * n, n, alpha}
	for i := 0; i < len(m.Rows); {
		end := i + 1
		for end < len(m.Rows) && (m.Rows[end].First != m.Rows[end-1].First || !m.repeats(end)) {
			end++
		}
		for i < end {
			done := j.pairs(pairs, i, end)
			if done == 0 {
				done = j.single(store, i)
			}
			i += done
		}
		for ; i < len(m.Rows) && m.repeats(i); i++ {
			copy(j.lines(i, 1), j.lines(i-1, 1))
		}
	}
}

// repeats reports whether sum i is the same as the one before.
func (m *Band) repeats(i int) bool {
	r, above := m.Rows[i], m.Rows[i-1]
	return r.First == above.First && slices.Equal(m.weights(r), m.weights(above))
}

// bandJob makes lines of n samples, each of one sum. Its methods make
// as many from line i on as suit their routine, and return how many.
type bandJob struct {
	Band
	dst []byte
	// These count bytes. The samples lie from at to end of each run.
	stride, bytes, at, end int
	n                      int
	Alpha
}

func (j *bandJob) lines(i, count int) []byte { return j.dst[i*j.stride:][:(count-1)*j.stride+j.bytes] }

func (j *bandJob) single(sum sumFunc, i int) int {
	runs := j.runs(j.Rows[i])
	need(len(runs) > 0)
	needAll(runs, j.at, j.end)
	sum(j.lines(i, 1), runs, j.weights(j.Rows[i]), j.at, j.n, j.Channels, j.Floor)
	return 1
}

// pairsFunc is a sumFunc for many rows of one or two weights. Run 0 is column first. A tier may lack it.
type pairsFunc func(dst []byte, stride int, rows [][3]int32, weights []float32, runs [][]byte, first, at, n, channels int, floor float32)

func (j *bandJob) pairs(sums pairsFunc, i, end int) (count int) {
	if sums == nil {
		return 0
	}
	for _, r := range j.Rows[i:end] {
		if r.Count > 2 {
			break
		}
		run := int(r.First) - j.First
		need(r.Count > 0 && r.Offset >= 0 && int(r.Offset) <= len(j.Weights)-int(r.Count))
		need(len(j.Runs[run]) >= j.end && len(j.Runs[run+int(r.Count)-1]) >= j.end)
		count++
	}
	if count > 0 {
		need(j.at >= 0)
		sums(j.lines(i, count), j.stride, triples(j.Rows[i:][:count]), j.Weights, j.Runs, j.First, j.at, j.n, j.Channels, j.Floor)
	}
	return count
}

const cascadeRows = 4

// cascadeFunc makes four sums at once. Ends has the run at which each later sum starts, and then that at
// which each stops, in rising order. Run k has weight origins[i]+k in sum i. A tier may lack it.
type cascadeFunc func(dst []float32, stride int, runs [][]byte, weights []float32, ends [7]int, origins [4]int, at, n, channels int, floor float32)

func (j *bandJob) cascade(sums cascadeFunc, i int) int {
	if sums == nil || i+cascadeRows > len(j.Rows) {
		return 0
	}
	var ends [2*cascadeRows - 1]int
	var origins [cascadeRows]int
	rows := j.Rows[i:][:cascadeRows]
	for k, r := range rows {
		if len(j.weights(r)) > shortSum {
			return 0
		}
		first := int(r.First - rows[0].First)
		ends[max(k-1, 0)], ends[cascadeRows-1+k], origins[k] = first, first+int(r.Count), int(r.Offset)-first
	}
	if ends[0] < 0 || !slices.IsSorted(ends[:]) {
		return 0
	}
	runs := j.Runs[int(rows[0].First)-j.First:][:ends[len(ends)-1]]
	needAll(runs, j.at, j.end)
	sums(raster.Cast[float32](j.lines(i, cascadeRows)), j.stride/4, runs, j.Weights, ends, origins, j.at, j.n, j.Channels, j.Floor)
	return cascadeRows
}
