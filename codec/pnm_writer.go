package codec

import (
	"fmt"

	"github.com/gpuimg/gpuimg/codec/internal/scanline"
	"github.com/gpuimg/gpuimg/raster"
)

// encodePNM writes P4, P5 or P6, as the pixels need.
func encodePNM(out *sink, f raster.Format, o Options) (encoder, error) {
	if err := checkPicture("pnm", f, raster.MaxSide); err != nil {
		return nil, err
	}
	header := fmt.Sprintf("P%d\n%d %d\n%d\n", 5+f.Colors()/3, f.Width, f.Height, int(f.Sample.White()))
	stored := make([]byte, f.Width*f.Colors()*f.Sample.Size())
	store := func(row []byte) { copySamples(stored, row, f.Sample.Size()) }
	switch {
	case o.Bilevel:
		header, stored = fmt.Sprintf("P4\n%d %d\n", f.Width, f.Height), stored[:(f.Width+7)/8]
		store = func(row []byte) {
			packBilevel(stored, row)
			for i := range stored {
				stored[i] ^= 255 // 1 is black
			}
		}
	case f.Alpha != raster.NoAlpha && f.Sample == raster.Uint8:
		store = func(row []byte) { scanline.OnWhite(stored, row, f.Colors()) }
	case f.Alpha != raster.NoAlpha:
		opaque := make([]uint16, f.Width*f.Colors())
		store = func(row []byte) {
			scanline.OnWhite(opaque, raster.Cast[uint16](row), f.Colors())
			copySamples(stored, raster.Cast[byte](opaque), 2)
		}
	}
	_, err := out.WriteString(header)
	return eachRow{held: 2 * int64(len(stored)), write: func(row []byte) error {
		store(row)
		_, err := out.Write(stored)
		return err
	}}, err
}
