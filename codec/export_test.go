package codec

// Tests build files of their own from these pieces.
const (
	PNGMagic        = pngMagic
	JPEGMagic       = jpegMagic
	NPYMagic        = npyMagic
	MaxProfileBytes = maxProfileBytes
)

var (
	NewChunk      = newChunk
	PNGPreamble   = pngPreamble
	NPYPreamble   = npyPreamble
	AppendSegment = appendSegment
	TwoLongs      = twoLongs
)
