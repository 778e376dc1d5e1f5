package codec

import (
	"image"

	"github.com/gpuimg/gpuimg/raster"
)

// webpPixels converts what x/image decodes to RGB or RGBA of format f.
func webpPixels(decoded image.Image, f raster.Format) *raster.Image {
	if src, ok := decoded.(*image.NRGBA); ok && f.Channels == 4 {
		return &raster.Image{Format: f, Pix: src.Pix, Stride: src.Stride}
	}
	m := raster.New(f)
	switch src := decoded.(type) {
	case *image.NRGBA:
		for i, at := 0, 0; i < len(m.Pix); i, at = i+3, at+4 {
			*(*[3]byte)(m.Pix[i:]) = [3]byte(src.Pix[at:])
		}
	case *image.YCbCr:
		fromVideo(m, src)
	case *image.NYCbCrA:
		fromVideo(m, &src.YCbCr)
		for i, alpha := range src.A {
			m.Pix[4*i+3] = alpha
		}
	}
	return m
}

// fromVideo fills m with opaque colours from limited-range BT.601 at 4:2:0, which image.YCbCr takes for full range.
// Chroma is interpolated 3 to 1 along each axis. The arithmetic gives libwebp's values.
func fromVideo(m *raster.Image, src *image.YCbCr) {
	across, down, channels := (m.Width+1)/2, (m.Height+1)/2, m.Channels
	// Each entry has Cb in its low half and Cr in its high half. Column x is at x+1, and the ends repeat.
	chroma := make([]uint32, across+2)
	level := func(v int32) byte { return byte(min(max(v>>6, 0), 255)) }
	for y := range m.Height {
		near, far := y/2*src.CStride, min(max(y/2+y%2*2-1, 0), down-1)*src.CStride
		for x := range across {
			chroma[x+1] = 3*(uint32(src.Cb[near+x])|uint32(src.Cr[near+x])<<16) + (uint32(src.Cb[far+x]) | uint32(src.Cr[far+x])<<16)
		}
		chroma[0], chroma[across+1] = chroma[1], chroma[across]
		row := m.Row(y)
		for x, luma := range src.Y[y*src.YStride:][:m.Width] {
			both := (3*chroma[x>>1+1] + chroma[x>>1+x&1*2] + 0x00080008) >> 4
			gray, cb, cr := int32(luma)*19077>>8, int32(both&255), int32(both>>16)
			p := row[x*channels:][:channels]
			p[channels-1] = 255
			p[0], p[1], p[2] = level(gray+cr*26149>>8-14234), level(gray-cb*6419>>8-cr*13320>>8+8708), level(gray+cb*33050>>8-17685)
		}
	}
}
