package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// RollPowers adds each sample of enter to its sum and its square to squares, and takes away those of leave.
func (s *Set) RollPowers(sums, squares []float64, enter, leave []float32) {
	n := len(enter)
	need(min(len(sums), len(squares), len(leave)) >= n)
	for done := 0; done < n; s = s.narrower {
		end := n &^ (max(s.vector/8, 1) - 1)
		s.rollPowers(sums[done:], squares[done:], enter[done:end], leave[done:])
		done = end
	}
}

func rollPowersGo(sums, squares []float64, enter, leave []float32) {
	for i, v := range enter {
		in, out := float64(v), float64(leave[i])
		sums[i] += in - out
		squares[i] += (in - out) * (in + out)
	}
}

// ScoreRows is the rows of float64 that [Set.Score] takes.
const ScoreRows = 6

// Score fills dst as [kernels.Score] does, for windows of count samples. Its s, q and m
// each come from a pair of ends, as the second less the first.
func (s *Set) Score(dst, correlation []float32, ends [][]byte, count int, floor float64) {
	needAll(ends[:ScoreRows], 0, 8*len(dst))
	s.fit(4*len(dst)).score(dst, correlation[:len(dst)], ends, float64(count), floor, kernels.TableNoise)
}

func scoreGo(dst, correlation []float32, ends [][]byte, count, floor, noise float64) {
	var w [ScoreRows][]float64
	for k := range w {
		w[k] = raster.Cast[float64](ends[k])
	}
	for i, product := range correlation {
		sum := w[1][i] - w[0][i]
		spread := w[3][i] - w[2][i] - sum*sum/count
		r := float32(float64(product) / math.Sqrt(spread))
		dst[i] = either(spread > floor+noise*(w[5][i]-w[4][i]) && !math.IsNaN(float64(r)), min(max(r, -1), 1), 0)
	}
}
