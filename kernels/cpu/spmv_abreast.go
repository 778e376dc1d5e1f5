package cpu

import (
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
)

// strip is a [kernels.Strip] that starts at a whole group of [simd.Abreast] pixels.
type strip struct {
	kernels.Strip
	// kinds has one for each group of each line.
	kinds []groupKind
}

// groupKind says how a group's rows are summed. Those of an image operator mostly stand abreast: each
// reads the pixels just right of those that the one before reads. They can then fill the lanes of a vector.
type groupKind uint8

const (
	// apart rows are summed one by one.
	apart groupKind = iota
	// abreast rows have their weights interleaved.
	abreast
	// stillAbreast rows are also abreast with the group before, in the same segment.
	stillAbreast
)

func (s *strip) kindsOf(y int) []groupKind {
	groups := ceil.Div(s.X.Len(), simd.Abreast)
	return s.kinds[(y-s.Y.Lo)*groups:][:groups]
}

// arrange finds the groups of line y whose rows stand abreast, and interleaves their weights.
func arrange[Column uint16 | uint32](s *strip, columns []Column, shift, y int) {
	starts, kinds := s.Starts(y), s.kindsOf(y)
	var rows [simd.Abreast * blockEntries]float32
	for g := range s.X.Len() / simd.Abreast {
		x := g * simd.Abreast
		n := int(starts[x+1] - starts[x])
		if n == 0 || n > blockEntries || !standAbreast(columns, starts[x:x+simd.Abreast+1], shift) {
			continue
		}
		if kinds[g] = abreast; g > 0 && kinds[g-1] != apart && (s.X.Lo+x)%kernels.Segment != 0 && standAbreast(columns, starts[x-1:x+2], shift) {
			kinds[g] = stillAbreast
		}
		weights := s.Weight[starts[x]:starts[x+simd.Abreast]]
		copy(rows[:], weights)
		for i := range simd.Abreast {
			for k, w := range rows[i*n:][:n] {
				weights[k*simd.Abreast+i] = w
			}
		}
	}
}

// standAbreast reports whether each of some rows has the columns of the one before, plus one, in the same lines.
func standAbreast[Column uint16 | uint32](columns []Column, starts []int32, shift int) bool {
	n := starts[1] - starts[0]
	for i, start := range starts {
		if int64(start-starts[0]) != int64(i)*int64(n) {
			return false
		}
	}
	before, across := columns[starts[0]:], Column(1)<<shift-1
	for k, c := range columns[starts[1]:starts[len(starts)-1]] {
		if c != before[k]+1 || c&across == 0 {
			return false
		}
	}
	return true
}
