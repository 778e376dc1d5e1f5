package simd

import "github.com/gpuimg/gpuimg/raster"

// StencilRows is the number of results of [Set.Stencil].
const StencilRows = 4

// LongestStroke is the most taps in one float32 running sum, and so in a stroke.
// Their roundings come to less than 4.5e-6 of the sum of magnitudes.
const LongestStroke = 75

// Strokes is the taps of a stencil, as vertical runs. The zero value has none.
type Strokes struct {
	// list holds a stroke's first line, its offset in bytes and its number of taps.
	// One without taps ends a block.
	list    [][3]int32
	weights []float32
	// unblocked counts the taps since the last block ended.
	unblocked int
	// reach is the largest offset on each line, in bytes.
	reach []int
}

// Add appends from 1 to 75 taps that read consecutive lines, all at one offset in samples.
func (k *Strokes) Add(line, offset int, weights []float32) {
	need(line >= 0 && offset >= 0 && len(weights) > 0 && len(weights) <= LongestStroke)
	if k.unblocked += len(weights); k.unblocked > LongestStroke {
		k.list, k.unblocked = append(k.list, [3]int32{}), len(weights)
	}
	k.list, k.weights = append(k.list, [3]int32{int32(line), int32(4 * offset), int32(len(weights))}), append(k.weights, weights...)
	end := line + len(weights) + StencilRows - 1
	k.reach = append(k.reach, make([]int, max(end-len(k.reach), 0))...)
	for i := line; i < end; i++ {
		k.reach[i] = max(k.reach[i], 4*offset)
	}
}

// Ahead is rows that a routine asks the cache for, a sample for each that it computes. They may be short.
type Ahead struct {
	Rows   [][]byte
	Sample raster.Sample
}

type stencilFunc func(dst, lines [][]byte, strokes [][3]int32, weights []float32, n int, ahead [][]byte, size int)

// Stencil sets sample i of each dst[r], which has type out, to the sum over taps
// of weight * lines[line+r][offset+i], where lines hold float32. It rounds as
// [Set.Store] does, and looks ahead to [StencilRows] rows.
func (s *Set) Stencil(dst, lines [][]byte, k *Strokes, out raster.Sample, ahead Ahead) {
	n := len(dst[0]) / out.Size()
	need(len(k.list) > 0)
	needAll(dst[:StencilRows], 0, len(dst[0]))
	for i, reach := range k.reach {
		need(len(lines[i]) >= reach+4*n)
	}
	s.fit(4 * n).stencil[out-1](dst, lines, k.list, k.weights, n, ahead.Rows[:StencilRows], ahead.Sample.Size())
}

func stencilGo[T sample](dst, lines [][]byte, strokes [][3]int32, weights []float32, n int, _ [][]byte, _ int) {
	var buffer [4 * chunk]float32
	for r, result := range dst[:StencilRows] {
		for start := 0; start < n; start += len(buffer) {
			sums := buffer[:min(len(buffer), n-start)]
			sumStrokes(sums, lines[r:], strokes, weights, 4*start)
			round(samples[T](result, 0, n)[start:], sums)
		}
	}
}

func sumStrokes(sums []float32, lines [][]byte, strokes [][3]int32, weights []float32, at int) {
	var totals [4 * chunk]float64
	runs := make([][]byte, 0, LongestStroke)
	for i, stroke := range strokes {
		for _, line := range lines[stroke[0]:][:stroke[2]] {
			runs = append(runs, line[stroke[1]:])
		}
		if stroke[2] == 0 || i == len(strokes)-1 {
			accumulateShort[float32](sums, runs, weights[:len(runs)], at)
			for j, v := range sums {
				totals[j] += float64(v)
			}
			runs, weights = runs[:0], weights[len(runs):]
		}
	}
	for i := range sums {
		sums[i] = float32(totals[i])
	}
}

// Mirrored correlates a float32 line, whose pixels are step samples apart, with two sets of symmetric
// taps, whose weights run from the centre out. Sample i of each result is that of the window that starts at i.
func (s *Set) Mirrored(first, second, line []byte, weights [][2]float32, step int) {
	need(len(weights) > 0 && step > 0)
	s.fit(len(first)).mirrored(first, second[:len(first)], line[:len(first)+8*(len(weights)-1)*step], weights, len(first)/4, 4*step)
}

func mirroredGo(first, second, line []byte, weights [][2]float32, n, stepBytes int) {
	from, step := raster.Cast[float32](line), stepBytes/4
	for i := range n {
		centre := i + (len(weights)-1)*step
		a, b := weights[0][0]*from[centre], weights[0][1]*from[centre]
		for k := 1; k < len(weights); k++ {
			pair := from[centre-k*step] + from[centre+k*step]
			a, b = a+weights[k][0]*pair, b+weights[k][1]*pair
		}
		raster.Cast[float32](first)[i], raster.Cast[float32](second)[i] = a, b
	}
}
