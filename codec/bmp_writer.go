package codec

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// encodeBMP writes the top row first, so that it streams.
func encodeBMP(out *sink, f raster.Format, o Options) (encoder, error) {
	if err := checkPicture("bmp", f, raster.MaxSide); err != nil {
		return nil, err
	}
	var profile []byte
	if f.Channels > 2 {
		profile = o.Metadata.ICC
	}
	h, palette := newBMPHeader(f, o, len(profile))
	size := int64(h.PixelsAt) + h.stride()*int64(f.Height) + int64(len(profile))
	if size > math.MaxUint32 {
		return nil, fmt.Errorf("%w: bmp holds at most 4 GiB; write png or tiff", fault.ErrTooLarge)
	}
	h.FileBytes = uint32(size)
	head, _ := binary.Append(nil, binary.LittleEndian, h) // Every field has a fixed size.
	_, err := out.Write(append(head[:bmpFileBytes+h.Bytes], palette...))
	stored := make([]byte, h.stride())
	write := func(b []byte) error {
		_, err := out.Write(b)
		return err
	}
	return eachRow{held: h.stride(), end: func() error { return write(profile) }, write: func(row []byte) error {
		if o.Bilevel {
			packBilevel(stored, row)
		} else {
			storeBMPRow(stored, row, f.Channels)
		}
		return write(stored)
	}}, err
}

// newBMPHeader uses version 5 only where alpha or a profile needs it.
func newBMPHeader(f raster.Format, o Options, profileBytes int) (h bmpHeader, palette []byte) {
	h = bmpHeader{Magic: [2]byte{'B', 'M'}, Bytes: bmpInfoBytes, Width: int32(f.Width), Height: -int32(f.Height), Planes: 1, Space: bmpSRGB}
	if h.Depth = [...]uint16{1: 8, 32, 24, 32}[f.Channels]; o.Bilevel {
		h.Depth = 1
	}
	if h.Depth <= 8 {
		h.Colors = 1 << h.Depth
	}
	for i := range h.Colors {
		v := byte(i * 255 / (h.Colors - 1))
		palette = append(palette, v, v, v, 0)
	}
	if h.Depth == 32 {
		h.Method, h.Masks = bmpFields, [4]uint32{0xff0000, 0xff00, 0xff, 0xff000000}
	}
	if h.Depth == 32 || profileBytes > 0 {
		const perceptual = 4
		h.Bytes, h.Intent = bmpV5Bytes, perceptual
	}
	h.PixelsAt, h.PixelBytes = bmpFileBytes+h.Bytes+uint32(len(palette)), uint32(h.stride()*int64(f.Height))
	if profileBytes > 0 {
		h.Space, h.ProfileAt, h.ProfileBytes = bmpEmbedded, h.Bytes+h.PixelBytes, uint32(profileBytes)
	}
	if x, y, ok := o.Metadata.Resolution.integers(1/metresPerInch, math.MaxInt32); ok && !o.Metadata.Resolution.Relative {
		h.XPerMetre, h.YPerMetre = int32(x), int32(y)
	}
	return h, palette
}

// storeBMPRow puts blue first. Gray with alpha becomes colour.
func storeBMPRow(stored, row []byte, channels int) {
	if channels == 2 {
		for i := 0; i < len(row); i += 2 {
			binary.LittleEndian.PutUint32(stored[2*i:], uint32(row[i])*0x010101|uint32(row[i+1])<<24)
		}
		return
	}
	copy(stored, row)
	for i := 0; channels > 2 && i < len(row); i += channels {
		stored[i], stored[i+2] = row[i+2], row[i]
	}
}
