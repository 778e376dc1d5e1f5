package cpu

import (
	"encoding/binary"
	"math"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// mostStrips bounds the memory of a histogram's partial counts.
	mostStrips = 64
	// stripLevels is the least pixels in a strip for each level, which pays for clearing and adding its counts.
	stripLevels = 16
)

// histogramStages runs [kernels.Histogram]. Threads count strips of rows, and one adds those up.
func histogramStages(op kernels.Histogram, in, out raster.Format) []stage {
	levels := int(in.Sample.White()) + 1
	strips := min(max(int(in.Pixels()/int64(max(stripLevels*levels, tileSamples))), 1), mostStrips)
	c := counting{in, ceil.Div(in.Height, strips)}
	counts := raster.Format{Width: levels, Height: ceil.Div(in.Height, c.rows), Channels: 1, Sample: raster.Uint32}
	return []stage{{primitive: c, out: counts}, {primitive: choosing{op, counts}, out: out}}
}

// counting makes a row of counts from each strip of so many rows.
type counting struct {
	format raster.Format
	rows   int
}

func (p counting) reads(out rect) rect {
	return rect{upTo(p.format.Width), scaled(out.y, p.rows, p.format.Height)}
}

func (counting) shape() shape {
	return shape{samples: serial.samples, rows: 1, fewestRows: 1, cost: 16, alone: true}
}

func (counting) scratchBytes(rect) int64 { return 0 }

func (p counting) run(s *scratch, dst view, src []view) error {
	for i := dst.y.Lo; i < dst.y.Hi; i++ {
		counts, strip := raster.Cast[uint32](dst.row(i, dst.x)), part(upTo(p.format.Height), i, p.rows)
		clear(counts)
		var tables byteCounts
		for y := strip.Lo; y < strip.Hi; y++ {
			if err := s.ctx.Err(); err != nil {
				return err
			}
			if row := src[0].row(y, upTo(p.format.Width)); p.format.Sample == raster.Uint8 {
				tables.count(row)
			} else {
				countWords((*[math.MaxUint16 + 1]uint32)(counts), raster.Cast[uint16](row))
			}
		}
		if p.format.Sample == raster.Uint8 {
			tables.total((*[math.MaxUint8 + 1]uint32)(counts))
		}
	}
	return nil
}

// byteCounts gives neighbouring pixels tables of their own, so that equal ones do not wait for each
// other. The padding keeps one level's counts from lying a multiple of a page apart.
type byteCounts [8][math.MaxUint8 + 1 + cacheLine/4]uint32

func (t *byteCounts) count(row []byte) {
	for ; len(row) >= 8; row = row[8:] {
		t[0][row[0]]++
		t[1][row[1]]++
		t[2][row[2]]++
		t[3][row[3]]++
		t[4][row[4]]++
		t[5][row[5]]++
		t[6][row[6]]++
		t[7][row[7]]++
	}
	for k, level := range row {
		t[k][level]++
	}
}

func (t *byteCounts) total(counts *[math.MaxUint8 + 1]uint32) {
	for i := range counts {
		counts[i] = t[0][i] + t[1][i] + t[2][i] + t[3][i] + t[4][i] + t[5][i] + t[6][i] + t[7][i]
	}
}

// countWords has no room in cache for several tables, so it counts flat runs at once instead.
func countWords(counts *[math.MaxUint16 + 1]uint32, row []uint16) {
	for ; len(row) >= 8; row = row[8:] {
		bytes, flat := raster.Cast[byte](row[:8]), uint64(row[0])*0x0001_0001_0001_0001
		if (binary.NativeEndian.Uint64(bytes)^flat)|(binary.NativeEndian.Uint64(bytes[8:])^flat) == 0 {
			counts[row[0]] += 8
			continue
		}
		for _, level := range row[:8] {
			counts[level]++
		}
	}
	for _, level := range row {
		counts[level]++
	}
}

func addCounts(counts, more []uint32) {
	for level, n := range more {
		counts[level] += n
	}
}

// choosing adds up rows of counts, and makes the choice.
type choosing struct {
	op     kernels.Histogram
	format raster.Format
}

func (p choosing) reads(rect) rect { return whole(p.format) }

func (choosing) shape() shape { return serial }

func (p choosing) scratchBytes(rect) int64 { return int64(p.format.RowBytes()) }

func (p choosing) run(s *scratch, dst view, src []view) error {
	counts := take[uint32](s, p.format.Width)
	copy(counts, raster.Cast[uint32](src[0].row(0, src[0].x)))
	for y := 1; y < p.format.Height; y++ {
		addCounts(counts, raster.Cast[uint32](src[0].row(y, src[0].x)))
	}
	raster.Cast[float32](dst.row(0, dst.x))[0] = p.op.Choose(counts)
	return nil
}
