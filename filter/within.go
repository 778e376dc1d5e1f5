package filter

import (
	"fmt"
	"image"
	"image/color"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxFeather is the largest [Within.Feather].
const MaxFeather = 1000

// Within applies a filter inside the union of some rectangles and a mask.
type Within struct {
	Filter  Filter
	Regions []image.Rectangle
	Mask    image.Image
	Feather int
}

// Plan implements [Filter].
func (Within) Plan(in Stage) (Stage, error) {
	return in, fmt.Errorf("%w: selections are not available", fault.ErrUnsupported)
}

// Flatten puts the picture on a colour and removes the alpha channel.
type Flatten struct{ Color color.Color }

// Plan implements [Filter].
func (Flatten) Plan(in Stage) (Stage, error) {
	if in.format.Alpha == raster.NoAlpha {
		return in, nil
	}
	return in, fmt.Errorf("%w: flattening is not available", fault.ErrUnsupported)
}
