package simd

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
)

const (
	// StretchLines is the number of lines that [Set.Stretch] works on at once.
	StretchLines = 4
	// placeBits is the low bits of a place, which say where in its window a sample is. The rest are the window's start.
	placeBits = 4
	// narrowWindow is the samples in a window below AVX-512, where it is a whole vector.
	narrowWindow = 4
	// Past these bounds a product through transposed blocks is faster.
	mostStretchTaps, mostStretchBytes = 8, 4 << 20
)

// Stretcher is a band matrix laid out for permutes within a line, in one tier. Each vector of the
// result is a sum of terms, which take each window's worth of lanes from one window of the source.
type Stretcher struct {
	// terms has, for each vector and tap, a vector of places and one of weights.
	terms       []int32
	lanes, taps int
	// Samples is the part of the result that it makes, and Reads the samples of the source that it needs for that.
	// Both reach past what the matrix has, by less than a vector.
	Samples, Reads kernels.Span
}

// NewStretcher lays m out for pixels of that many channels. It fails unless the rows of m are short and do
// not spread out, as is so in enlarging.
func (s *Set) NewStretcher(m *kernels.BandMatrix, channels int) (_ Stretcher, ok bool) {
	p, n := Stretcher{lanes: s.stretchLanes()}, len(m.Rows)*channels
	for _, r := range m.Rows {
		p.taps = max(p.taps, int(r.Count))
	}
	if len(m.Rows) < m.Cols || p.taps > mostStretchTaps || n > mostStretchBytes/8/p.taps {
		return Stretcher{}, false
	}
	p.terms = make([]int32, (n+p.lanes-1)/p.lanes*p.vectorWords())
	for i := range m.Rows {
		first, weights := m.Row(i)
		p.setPixel(i*channels, channels, first, weights)
	}
	for term := 0; term < len(p.terms); term += 2 * p.lanes {
		used := min(n-term/p.vectorWords()*p.lanes, p.lanes)
		// The lanes past the end have no weight, and must not widen what is read.
		places := p.terms[term:][:p.lanes]
		Fill(places[used-1:], places[used-1])
		for at := 0; at < p.lanes; at += p.window() {
			if !intoWindow(places[at:][:p.window()]) {
				return Stretcher{}, false
			}
		}
	}
	return p.Part(kernels.Span{Hi: n}), true
}

func (s *Set) stretchLanes() int { return max(s.vector/4, Square) }

func (p *Stretcher) window() int {
	if p.lanes > Square {
		return p.lanes
	}
	return narrowWindow
}

func (p *Stretcher) vectorWords() int { return 2 * p.lanes * p.taps }

// setPixel gives one pixel's samples their terms. A short row repeats its first sample with
// halved weights, which add up exactly, since a weight of zero would turn infinity into NaN.
func (p *Stretcher) setPixel(sample, channels, first int, weights []float32) {
	spare, vector, lane := p.taps-len(weights), sample/p.lanes*p.vectorWords(), sample%p.lanes
	for tap := range p.taps {
		k := max(tap-spare, 0)
		weight := weights[k]
		if k == 0 {
			weight /= float32(int(1) << min(spare+1-tap, spare))
		}
		for c := range channels {
			at := vector + 2*tap*p.lanes + lane + c
			if lane+c >= p.lanes {
				at += p.vectorWords() - p.lanes
			}
			p.terms[at], p.terms[at+p.lanes] = int32((first+k)*channels+c), int32(math.Float32bits(weight))
		}
	}
}

// intoWindow turns samples into places, if a window of as many holds them.
func intoWindow(samples []int32) bool {
	start := slices.Min(samples)
	for i, sample := range samples {
		if int(sample-start) >= len(samples) {
			return false
		}
		samples[i] = start<<placeBits | (sample - start)
	}
	return true
}

// Bytes returns the memory that p holds.
func (p *Stretcher) Bytes() int64 { return 4 * int64(len(p.terms)) }

// Part returns the least part of p that makes the given samples.
func (p Stretcher) Part(samples kernels.Span) Stretcher {
	first, end := samples.Lo/p.lanes, (samples.Hi+p.lanes-1)/p.lanes
	p.terms = p.terms[(first-p.Samples.Lo/p.lanes)*p.vectorWords():][:(end-first)*p.vectorWords()]
	lo, hi := p.terms[0], p.terms[0]
	for term, last := 0, p.lanes-p.window(); term < len(p.terms); term += 2 * p.lanes {
		lo, hi = min(lo, p.terms[term], p.terms[term+last]), max(hi, p.terms[term], p.terms[term+last])
	}
	p.Samples = kernels.Span{Lo: first * p.lanes, Hi: end * p.lanes}
	p.Reads = kernels.Span{Lo: int(lo >> placeBits), Hi: int(hi>>placeBits) + p.window()}
	return p
}

// Stretch multiplies [StretchLines] lines by p. Those of src hold p.Reads, and those of dst get p.Samples.
func (s *Set) Stretch(dst, src []float32, dstStride, srcStride int, p *Stretcher) {
	const last = StretchLines - 1
	need(p.lanes == s.stretchLanes() && min(dstStride, srcStride) >= 0)
	need(len(dst) >= last*dstStride+p.Samples.Len() && len(src) >= last*srcStride+p.Reads.Len())
	s.stretch(dst, src, dstStride, srcStride, p.terms, p.taps, p.Reads.Lo)
}

type stretchFunc func(dst, src []float32, dstStride, srcStride int, terms []int32, taps, first int)

func stretchGo(dst, src []float32, dstStride, srcStride int, terms []int32, taps, first int) {
	const lanes = Square
	for term := range len(terms) / (2 * lanes) {
		places, weights := terms[2*lanes*term:][:lanes], terms[2*lanes*term+lanes:]
		for line := range StretchLines {
			sums := dst[line*dstStride+term/taps*lanes:][:lanes]
			if term%taps == 0 {
				clear(sums)
			}
			for i, place := range places {
				sums[i] += math.Float32frombits(uint32(weights[i])) * src[line*srcStride+int(place>>placeBits+place&(narrowWindow-1))-first]
			}
		}
	}
}
