//go:build !amd64 || noasm

package jpegdec

func (b *bitReader) sequentialFast(dst *block, dc, ac *table) bool { return b.sequential(dst, dc, ac) }

func inverseRow(dst []byte, stride int, blocks []block, quantiser *block) {
	inverseRowPlain(dst, stride, blocks, quantiser)
}

func double(dst, near, far []byte, n, leftBias, rightBias int) {
	doublePlain(dst, near, far, n, leftBias, rightBias)
}

func toRGBVector(_, _, _, _ []byte) (done int) { return 0 }
