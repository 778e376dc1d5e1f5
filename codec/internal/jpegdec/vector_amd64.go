//go:build !noasm

package jpegdec

import (
	"golang.org/x/sys/cpu"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/zigzag"
)

const vectorBytes = 32

func accelerated() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI2 }

func (b *bitReader) sequentialFast(dst *block, dc, ac *table) bool {
	if !accelerated() {
		return b.sequential(dst, dc, ac)
	}
	var k int
	b.position, k = sequentialBMI2(dst, &b.data[0], b.position, &dc.whole[0], &ac.whole[0], &zigzag.Order)
	return k < blockSize || k >= endStep
}

// inverseRow takes an even number of blocks.
func inverseRow(dst []byte, stride int, blocks []block, quantiser *block) {
	if !accelerated() {
		inverseRowPlain(dst, stride, blocks, quantiser)
		return
	}
	inverseAVX2(dst[:(blockSide-1)*stride+len(blocks)*blockSide], stride, blocks, quantiser)
}

// double may use the rows' margins.
func double(dst, near, far []byte, n, leftBias, rightBias int) {
	if !accelerated() {
		doublePlain(dst, near, far, n, leftBias, rightBias)
		return
	}
	n = ceil.Div(n, vectorBytes) * vectorBytes
	doubleAVX2(dst[:2*n], near[:n+2], far[:n+2], leftBias, rightBias)
}

// toRGBVector returns how many pixels it has done.
func toRGBVector(dst, luma, blue, red []byte) (done int) {
	if done = len(luma) &^ (vectorBytes - 1); done == 0 || !accelerated() {
		return 0
	}
	toRGBAVX2(dst[:3*done], luma[:done], blue[:done], red[:done])
	return done
}
