package simd

import (
	"encoding/binary"
	"image"

	"github.com/gpuimg/gpuimg/raster"
)

const (
	// Bins is the number of values of half a byte.
	Bins = 16
	// Coarse is the level of a [Column] that counts high halves. Level h below it
	// counts the low halves of the bytes whose high half is h.
	Coarse = Bins
	// DescentGroup is the number of windows that [Set.Descend] takes at once.
	DescentGroup = 8
	// PlaceGroup is the number of places that [Set.Identify] tries at once.
	PlaceGroup = 64
)

type (
	// Column is a histogram of bytes. Entry i of a level counts the halves that are less than i, up to 32767.
	Column = [Bins + 1][Bins]uint16
	// Census is the sum of one level of the columns in a window. An entry is 16 times a
	// count plus its half, and those of the even halves come first.
	Census = [Bins]int32
	// Stretch is the censuses of neighbouring windows.
	Stretch = [32]Census
)

type censusRoutines struct {
	recount  func(columns []Column, enter, leave []byte)
	poll     func(sum *Census, columns []Column, level int)
	canvass  func(dst []Census, sum *Census, enter, leave []Column, level int)
	descend  func(bins []byte, goals []int32, levels []Stretch) int
	identify func(goals []int32, bins []byte, places []uint32, size int, corner, extent uint32)
}

func portableCensuses() censusRoutines {
	return censusRoutines{recountGo, pollGo, canvassGo, descendGo, identifyGo}
}

// Recount adds a byte of enter to each column, and takes out a byte of leave, which it must hold.
func (s *Set) Recount(columns []Column, enter, leave []byte) {
	need(len(columns) > 0)
	s.censuses.recount(columns, enter[:len(columns)], leave[:len(columns)])
}

// binsAbove has the level that counts one half, for each value of it, as four words.
var binsAbove = func() (levels [Bins][Bins / 4]uint64) {
	for half := range levels {
		counts := raster.Cast[uint16](levels[half][:])
		for i := half + 1; i < Bins; i++ {
			counts[i] = 1
		}
	}
	return levels
}()

func recountGo(columns []Column, enter, leave []byte) {
	// No count overflows, so four can share an addition.
	change := func(level *[Bins]uint16, more, fewer byte) {
		words := raster.Cast[byte](level[:])
		for k := range Bins / 4 {
			binary.NativeEndian.PutUint64(words[8*k:], binary.NativeEndian.Uint64(words[8*k:])+binsAbove[more%Bins][k]-binsAbove[fewer%Bins][k])
		}
	}
	for i := range columns {
		c, in, out := &columns[i], enter[i], leave[i]
		change(&c[Coarse], in/Bins, out/Bins)
		change(&c[in/Bins], in, Bins-1)
		change(&c[out/Bins], Bins-1, out)
	}
}

func entryOf(half int) int { return half&1<<3 | half>>1&7 }

// Poll sets sum to the census of a level of some columns.
func (s *Set) Poll(sum *Census, columns []Column, level int) {
	need(len(columns) > 0 && uint(level) <= Coarse)
	s.censuses.poll(sum, columns, level)
}

func pollGo(sum *Census, columns []Column, level int) {
	for half := range sum {
		sum[entryOf(half)] = int32(half)
	}
	for i := range columns {
		for half, count := range &columns[i][level] {
			sum[entryOf(half)] += Bins * int32(count)
		}
	}
}

// Canvass adds a level of enter[i] to sum, takes away that of leave[i] and copies the result to dst[i], for each i in turn.
func (s *Set) Canvass(dst []Census, sum *Census, enter, leave []Column, level int) {
	need(len(dst) > 0 && uint(level) <= Coarse)
	s.censuses.canvass(dst, sum, enter[:len(dst)], leave[:len(dst)], level)
}

func canvassGo(dst []Census, sum *Census, enter, leave []Column, level int) {
	from := sum
	for i := range dst {
		to, in, out := &dst[i], &enter[i][level], &leave[i][level]
		for k := range Bins / 2 {
			to[k] = from[k] + Bins*(int32(in[2*k])-int32(out[2*k]))
			to[Bins/2+k] = from[Bins/2+k] + Bins*(int32(in[2*k+1])-int32(out[2*k+1]))
		}
		from = to
	}
	*sum = *from
}

// Goal returns a rank, counted from 0, as [Set.Descend] and [Set.Identify] take it.
func Goal(rank int) int32 { return int32(Bins*rank + Bins - 1) }

// Descend finds the half at goals[i] in census i of levels[bins[i]], which must exist. It shifts that half into
// bins[i], and leaves the goal among its equals. It returns a bit for each half that it found.
// The length of bins is a multiple of [DescentGroup].
func (s *Set) Descend(bins []byte, goals []int32, levels []Stretch) int {
	need(len(bins) > 0 && len(bins)%DescentGroup == 0 && len(bins) <= len(Stretch{}) && len(levels) > 0)
	return s.censuses.descend(bins, goals[:len(bins)], levels)
}

func descendGo(bins []byte, goals []int32, levels []Stretch) (seen int) {
	for i, bin := range bins {
		census, half := &levels[bin][i], 0
		for step := Bins / 2; step > 0; step /= 2 {
			half += step &^ int((goals[i]-census[entryOf(half+step)])>>31)
		}
		bins[i], goals[i], seen = bin*Bins+byte(half), (goals[i]-census[entryOf(half)])|(Bins-1), seen|1<<half
	}
	return seen
}

// Place packs a position whose coordinates are below 65535.
func Place(x, y int) uint32 { return uint32(y<<16 | x) }

// Identify replaces goals[i] with an index of places: that of the one at the goal, among those of bin
// bins[i] that lie in the window moved right by i. There must be one. Places has 256 bins of one size, a multiple of [PlaceGroup].
func (s *Set) Identify(goals []int32, bins []byte, places []uint32, window image.Rectangle) {
	size := len(places) / (Bins * Bins)
	need(len(goals) > 0 && size > 0 && size%PlaceGroup == 0)
	s.censuses.identify(goals, bins[:len(goals)], places, size, Place(window.Min.X, window.Min.Y), Place(window.Dx()-1, window.Dy()-1))
}

func identifyGo(goals []int32, bins []byte, places []uint32, size int, corner, extent uint32) {
	for i, goal := range goals {
		at, rank := int(bins[i])*size-1, goal/Bins
		for rank >= 0 {
			at++
			x, y := uint16(places[at])-uint16(corner)-uint16(i), uint16(places[at]>>16)-uint16(corner>>16)
			rank -= 1 + int32((extent&0xffff-uint32(x))|(extent>>16-uint32(y)))>>31
		}
		goals[i] = int32(at)
	}
}
