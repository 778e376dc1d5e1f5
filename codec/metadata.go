package codec

import (
	"fmt"
	"math"
	"time"

	"github.com/gpuimg/gpuimg/codec/internal/exif"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// maxProfileBytes is what the 255 segments that JPEG allows can hold, about 16 MB.
	maxProfileBytes = 255 * profileSegmentBytes
	metresPerInch   = 0.0254
)

var errProfileSize = fmt.Errorf("%w: the ICC profile is over %d bytes; remove it", fault.ErrTooLarge, maxProfileBytes)

// Metadata is what passes from an input file to an output file besides pixels.
// A [Reader]'s also holds its [Tags] and their kin, PNG's gAMA, cHRM, sRGB and cICP chunks,
// whether a JPEG's colour was at 4:2:0, and whether a one-channel array had a third axis.
type Metadata struct {
	// ICC is the colour profile. It is dropped unless it is a gray profile on 1
	// or 2 channels, or an RGB profile on 3 or 4.
	ICC        []byte
	Resolution Resolution
	// Delay is how long a frame of an animation shows. Plays is how often the animation runs, or 0 for without end.
	Delay time.Duration
	Plays int

	tags         exif.Set
	keepLocation bool // set by a Writer, on its own copy
	colourChunks map[string][]byte
	channelAxis  bool
	halvedColour bool
}

// Resolution is the density of pixels. The zero value means unknown.
type Resolution struct {
	// X and Y are in pixels per inch.
	X, Y float64
	// Relative says that only the ratio of X to Y is known.
	Relative bool
}

// suiting returns m without what would be wrong on pixels of format f.
func (m Metadata) suiting(f raster.Format) Metadata {
	space := "RGB "
	if f.Channels < 3 {
		space, m.tags = "GRAY", m.tags.WithoutColourSpace()
	}
	const headerBytes = 128
	if m.ICC != nil && (len(m.ICC) < headerBytes || string(m.ICC[16:20]) != space) {
		m.ICC = nil
		m.tags.Drop("profile of another colour space")
	}
	return m
}

// integers returns the densities in pixels per so many inches, and whether both lie from 1 to limit.
func (r Resolution) integers(inches, limit float64) (x, y uint32, ok bool) {
	if r.Relative {
		inches = 1
	}
	fx, fy := math.Round(r.X*inches), math.Round(r.Y*inches)
	return uint32(fx), uint32(fy), min(fx, fy) >= 1 && max(fx, fy) <= limit
}

// perInch converts whole pixels per metre, to the whole number that they were rounded from if there is one.
func perInch(perMetre float64) float64 {
	if n := math.Round(perMetre * metresPerInch); math.Round(n/metresPerInch) == perMetre {
		return n
	}
	return perMetre * metresPerInch
}
