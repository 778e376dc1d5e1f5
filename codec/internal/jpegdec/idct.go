package jpegdec

const (
	blockSide = 8
	blockSize = blockSide * blockSide
	// Weights have 13 bits of fraction. The first pass keeps 2 of them, and the second also divides by 8.
	firstShift, secondShift = 11, 18
)

// block holds coefficients row by row.
type block = [blockSize]int16

// inverseRowPlain writes the samples of blocks side by side, and clears the blocks.
func inverseRowPlain(dst []byte, stride int, blocks []block, quantiser *block) {
	var half block
	for i := range blocks {
		b := &blocks[i]
		for k, q := range quantiser {
			b[k] *= q
		}
		inversePass(&half, b, firstShift, 0)
		inversePass(b, &half, secondShift, 128)
		// Each pass has exchanged rows and columns.
		for y := range blockSide {
			row := dst[y*stride+i*blockSide:][:blockSide]
			for x := range row {
				row[x] = clamp(int32(b[y*blockSide+x]))
			}
		}
		clear(b[:])
	}
}

// inversePass transforms the columns of src into the rows of dst. The weights are the
// products that Loeffler, Ligtenberg and Moschytz's factorisation gives in 13 bits.
func inversePass(dst, src *block, shift uint, offset int32) {
	for i := range blockSide {
		x0, x1, x2, x3 := int32(src[i]), int32(src[i+8]), int32(src[i+16]), int32(src[i+24])
		x4, x5, x6, x7 := int32(src[i+32]), int32(src[i+40]), int32(src[i+48]), int32(src[i+56])
		bias := (2*offset + 1) << (shift - 1)
		sum, difference := (x0+x4)*8192+bias, (x0-x4)*8192+bias
		outer, inner := x2*10703+x6*4433, x2*4433-x6*10704
		row := (*[blockSide]int16)(dst[i*blockSide:])
		butterfly := func(k int, even, odd int32) {
			row[k], row[7-k] = saturate((even+odd)>>(shift&31)), saturate((even-odd)>>(shift&31))
		}
		butterfly(0, sum+outer, x1*11363+x3*9633+x5*6437+x7*2260)
		butterfly(1, difference+inner, x1*9633-x3*2259-x5*11362-x7*6436)
		butterfly(2, difference-inner, x1*6437-x3*11362+x5*2261+x7*9633)
		butterfly(3, sum-outer, x1*2260-x3*6436+x5*9633-x7*11363)
	}
}

func saturate(x int32) int16 { return int16(min(max(x, -1<<15), 1<<15-1)) }

func clamp(x int32) byte { return byte(min(max(x, 0), 255)) }
