// Package pixels converts rows between the layouts of the standard library's images and
// interleaved samples. Each function hands what it can to an AVX2 routine, and does the rest in Go.
// A destination never overlaps its source, and sets the number of pixels.
package pixels

import (
	"encoding/binary"
	"image"
	"image/color"
	"math"
)

// planes is consecutive pixels of a Y'CbCr row.
type planes struct {
	// alpha is nil if they are opaque.
	luma, blue, red, alpha []byte
	// Pixel i has chroma number (phase+i) >> shift.
	phase, shift int
}

// YCbCr fills dst with the pixels of m from (x, y) on, in 3 channels or in 4 with opaque
// alpha. The values are those of [color.YCbCrToRGB].
func YCbCr(dst []byte, channels int, m *image.YCbCr, x, y int) {
	fromPlanes(dst, channels, m, nil, x, y)
}

// NYCbCrA is [YCbCr] in 4 channels, with m's straight alpha.
func NYCbCrA(dst []byte, m *image.NYCbCrA, x, y int) {
	fromPlanes(dst, 4, &m.YCbCr, m.A[m.AOffset(x, y):][:len(dst)/4], x, y)
}

func fromPlanes(dst []byte, channels int, m *image.YCbCr, alpha []byte, x, y int) {
	n, shift := len(dst)/4, chromaShift(m.SubsampleRatio)
	if channels == 3 {
		n = len(dst) / 3
	}
	phase := x
	// Package image divides towards zero, so left of zero the groups that share chroma start a pixel later.
	if x < 0 {
		if phase--; n > -x {
			fromPlanes(dst[-x*channels:], channels, m, tail(alpha, -x), 0, y)
			n = -x
		}
	}
	p := planes{luma: m.Y[m.YOffset(x, y):][:n], alpha: alpha, phase: phase & (1<<shift - 1), shift: shift}
	first, count := m.COffset(x, y), (p.phase+n-1)>>shift+1
	p.blue, p.red = m.Cb[first:][:count], m.Cr[first:][:count]
	// Vectors take whole groups.
	lo := min(-p.phase&(1<<shift-1), n)
	hi := lo + p.convertVector(dst[:n*channels], channels, lo, (n-lo)&^(1<<shift-1))
	if hi-lo < n {
		p.convert(dst, channels, 0, lo)
		p.convert(dst, channels, hi, n)
	}
}

func tail(alpha []byte, from int) []byte { return alpha[min(from, len(alpha)):] }

func chromaShift(ratio image.YCbCrSubsampleRatio) int {
	switch ratio {
	case image.YCbCrSubsampleRatio422, image.YCbCrSubsampleRatio420:
		return 1
	case image.YCbCrSubsampleRatio411, image.YCbCrSubsampleRatio410:
		return 2
	}
	return 0
}

// convert writes pixels lo to hi-1.
func (p *planes) convert(dst []byte, channels, lo, hi int) {
	for i := lo; i < hi; i++ {
		c, out := (p.phase+i)>>(p.shift&3), dst[i*channels:][:channels]
		out[0], out[1], out[2] = color.YCbCrToRGB(p.luma[i], p.blue[c], p.red[c])
		if p.alpha != nil {
			out[3] = p.alpha[i]
		} else if channels == 4 {
			out[3] = math.MaxUint8
		}
	}
}

// CMYK fills dst with RGB, by [color.CMYKToRGB].
func CMYK(dst, src []byte) {
	n := len(dst) / 3
	for i := cmykVector(dst, src[:4*n], n); i < n; i++ {
		in, out := src[4*i:][:4], dst[3*i:][:3]
		out[0], out[1], out[2] = color.CMYKToRGB(in[0], in[1], in[2], in[3])
	}
}

// Palette holds straight red, green, blue and alpha for each index, from the low byte up.
type Palette [256]uint32

// NewPalette returns the table of p, in which an index past p is opaque black, and whether all of it is opaque.
func NewPalette(p color.Palette) (table *Palette, opaque bool) {
	table, opaque = new(Palette), true
	for i := range table {
		c := color.NRGBA{A: math.MaxUint8}
		if i < len(p) {
			c = straight(p[i])
		}
		table[i], opaque = binary.LittleEndian.Uint32([]byte{c.R, c.G, c.B, c.A}), opaque && c.A == math.MaxUint8
	}
	return table, opaque
}

func straight(c color.Color) color.NRGBA {
	// The model would allocate for each colour.
	if r, g, b, a := c.RGBA(); a == math.MaxUint16 {
		return color.NRGBA{R: byte(r >> 8), G: byte(g >> 8), B: byte(b >> 8), A: math.MaxUint8}
	}
	return color.NRGBAModel.Convert(c).(color.NRGBA)
}

// LookUp fills dst with the first 3 or 4 channels of the colours of indices.
func (p *Palette) LookUp(dst []byte, channels int, indices []byte) {
	indices = indices[:len(dst)/channels]
	const block = 4
	for ; len(indices) >= block; indices, dst = indices[block:], dst[block*channels:] {
		a, b, c, d := uint64(p[indices[0]]), uint64(p[indices[1]]), uint64(p[indices[2]]), uint64(p[indices[3]])
		if channels == 4 {
			binary.LittleEndian.PutUint64(dst[8:], c|d<<32)
			binary.LittleEndian.PutUint64(dst, a|b<<32)
			continue
		}
		const colour = 1<<24 - 1
		binary.LittleEndian.PutUint32(dst[8:], uint32(c&colour>>16|d<<8))
		binary.LittleEndian.PutUint64(dst, a&colour|b&colour<<24|c<<48)
	}
	for x, index := range indices {
		for c := range channels {
			dst[x*channels+c] = byte(p[index] >> (8 * c))
		}
	}
}
