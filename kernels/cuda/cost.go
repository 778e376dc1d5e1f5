package cuda

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Cost estimates the seconds that a primitive takes.
func (d *Device) Cost(op kernels.Op, in raster.Format) float64 { return kernels.Work(op, in) / 20e12 }
