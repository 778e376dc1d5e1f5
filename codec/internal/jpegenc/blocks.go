package jpegenc

import "math"

// block is 8x8 samples, row by row. They are never rounded before the quantiser.
type block [64]float32

// The weights of red, green and blue in Y.
const redShare, greenShare, blueShare = 0.299, 0.587, 0.114

// Conversions to float32 in this file forbid fused multiplies, so that every machine writes the same bytes.

// widenPlain sets dst to the blocks along 8 rows of gray, less 128.
func widenPlain(dst []block, pix []byte, stride int) {
	for i := range dst {
		for y := range 8 {
			for x, v := range pix[y*stride+8*i:][:8] {
				dst[i][8*y+x] = float32(v) - 128
			}
		}
	}
}

// separatePlain sets dst to Y-128, B-Y and R-Y for each block along 8 rows of RGB.
func separatePlain(dst []block, pix []byte, stride int) {
	for i := 0; i < len(dst); i += 3 {
		out := (*[3]block)(dst[i:])
		for j := range 64 {
			p := (*[3]byte)(pix[j/8*stride+8*i+j%8*3:])
			r, g, b := float32(p[0]), float32(p[1]), float32(p[2])
			y := float32(r*redShare) + float32(g*greenShare) + float32(b*blueShare)
			out[0][j], out[1][j], out[2][j] = y-128, b-y, r-y
		}
	}
}

// subsamplePlain is separatePlain for 16 rows, in units of four blocks of Y, then one of each
// colour difference that holds sums of 2x2 samples.
func subsamplePlain(dst []block, pix []byte, stride int) {
	var src [3]block
	for i := 0; i < len(dst); i += 6 {
		for quarter := range 4 {
			separatePlain(src[:], pix[quarter/2*8*stride+8*i+quarter%2*24:], stride)
			dst[i+quarter] = src[0]
			for c := 1; c < 3; c++ {
				in, out := &src[c], dst[i+3+c][quarter/2*32+quarter%2*4:]
				for j := range 16 {
					k := j/4*16 + j%4*2
					out[j/4*8+j%4] = (in[k] + in[k+8]) + (in[k+1] + in[k+9])
				}
			}
		}
	}
}

// levels is a quantised block, transposed. The assembly knows its layout.
type levels struct {
	values [64]int16
	// nonzero has a bit for each value, in zigzag order. That of DC means nothing.
	nonzero uint64
}

// rounding is added to a coefficient's size before it is cut to a whole number. Falling short of a
// half by d saves bits in proportion to d, and adds error only in proportion to its square.
const rounding = 0.5 - 1.0/128

// transformPlain sets dst to the quantised cosine transforms of src, which it may overwrite.
func transformPlain(dst []levels, src []block, of []*component) {
	zigzag := &shared().zigzag
	for i := range dst {
		var half block
		b, out, scale := &src[i], &dst[i], &of[i].scale
		butterflies(&half, b)
		butterflies(b, &half)
		out.nonzero = 0
		for k, place := range zigzag {
			const sign = 1 << 31
			v := float32(b[transposed(int(place))&63] * scale[place&63])
			level := int16(v + math.Float32frombits(math.Float32bits(v)&sign|math.Float32bits(rounding)))
			out.values[place&63] = level
			out.nonzero |= uint64(uint16(level|-level)>>15) << k
		}
		if out.nonzero <= 1 {
			out.values[0] = int16(nearest(nearest(b[0]*of[i].toGrid) * of[i].toSteps))
		}
	}
}

func nearest(v float32) float32 { return float32(math.RoundToEven(float64(v))) }

// butterflies sets each row of dst to the scaled transform of a column of src, by Arai, Agui and Nakajima's method.
func butterflies(dst, src *block) {
	const cos4, cos6, cosDifference, cosSum = 0.707106781, 0.382683433, 0.541196100, 1.306562965
	for x := range 8 {
		in, out := (*[57]float32)(src[x:]), (*[8]float32)(dst[8*x:])
		s0, s1, s2, s3 := in[0]+in[56], in[8]+in[48], in[16]+in[40], in[24]+in[32]
		d0, d1, d2, d3 := in[0]-in[56], in[8]-in[48], in[16]-in[40], in[24]-in[32]

		outer, inner, slope := s0+s3, s1+s2, s0-s3
		turn := float32((s1 - s2 + slope) * cos4)
		out[0], out[4], out[2], out[6] = outer+inner, outer-inner, slope+turn, slope-turn

		low, middle, high := d3+d2, float32((d2+d1)*cos4), d1+d0
		both := float32((low - high) * cos6)
		low, high = float32(low*cosDifference)+both, float32(high*cosSum)+both
		plus, minus := d0+middle, d0-middle
		out[1], out[7], out[5], out[3] = plus+high, plus-high, minus+low, minus-low
	}
}
