package cpu

import (
	"image"

	"github.com/gpuimg/gpuimg/raster"
)

// TileRows returns the rows of output in the tiles that suit a kernel of that size.
func (d *Device) TileRows(kernel image.Point, in raster.Format) int { return 256 }
