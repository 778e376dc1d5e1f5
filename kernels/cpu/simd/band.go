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
	s, size := s.fit(4*n), in.Size()
	load, cascade := s.load[in-1], s.cascade[in-1][0]
	if alpha.Channels != 0 {
		load, cascade = s.weigh[in-1], s.cascade[in-1][1]
	}
	for i := 0; i < len(m.Rows); i++ {
		if rows := m.Rows[i:]; cascade != nil && len(rows) >= cascadeRows && rows[cascadeRows-1].First < rows[0].First+rows[0].Count {
			if ends, origins, ok := m.phases(rows[:cascadeRows]); ok {
				runs := m.Runs[int(rows[0].First)-m.First:][:ends[len(ends)-1]]
				needAll(runs, at, (at+n)*size)
				cascade(dst[i*stride:][:(cascadeRows-1)*stride+n], stride, runs, m.Weights, ends, origins, at*size, n, alpha.Channels, alpha.Floor)
				i += cascadeRows - 1
				continue
			}
		}
		runs := m.runs(m.Rows[i])
		need(len(runs) > 0)
		needAll(runs, at, (at+n)*size)
		load(raster.Cast[byte](dst[i*stride:][:n]), runs, m.weights(m.Rows[i]), at*size, n, alpha.Channels, alpha.Floor)
	}
}

const cascadeRows = 4

// cascadeFunc makes four sums at once. Ends has the run at which each later sum starts, and then that at which
// each stops, in rising order. Run k has weight origins[i]+k in sum i. Tiers without one load each sum alone.
type cascadeFunc func(dst []float32, stride int, runs [][]byte, weights []float32, ends [7]int, origins [4]int, at, n, channels int, floor float32)

// phases returns what a [cascadeFunc] takes for the rows, if they suit one.
func (m *Band) phases(rows []kernels.BandRow) (ends [7]int, origins [4]int, ok bool) {
	for i, r := range rows {
		if len(m.weights(r)) > shortSum {
			return ends, origins, false
		}
		first := int(r.First - rows[0].First)
		if i > 0 {
			ends[i-1] = first
		}
		ends[cascadeRows-1+i], origins[i] = first+int(r.Count), int(r.Offset)-first
	}
	return ends, origins, ends[0] >= 0 && slices.IsSorted(ends[:])
}

// StoreAll gives that many bytes of each row of dst the bits that [Set.Store] makes of one of the sums.
func (s *Set) StoreAll(dst []byte, stride, bytes int, m *Band, out raster.Sample, alpha Alpha) {
	n := bytes >> (out - 1)
	s = s.fit(4 * n)
	store := s.store[out-1]
	if alpha.Channels != 0 {
		store = s.unweigh[out-1]
	}
	var above kernels.BandRow
	for i, r := range m.Rows {
		row, runs, weights := dst[i*stride:][:bytes], m.runs(r), m.weights(r)
		need(len(runs) > 0)
		if r.First == above.First && slices.Equal(weights, m.weights(above)) {
			copy(row, dst[(i-1)*stride:])
			continue
		}
		above = r
		needAll(runs, 0, 4*n)
		store(row, runs, weights, 0, n, alpha.Channels, alpha.Floor)
	}
}
