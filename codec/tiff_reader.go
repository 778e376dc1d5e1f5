package codec

import (
	"image/color"
	"slices"

	"github.com/gpuimg/gpuimg/codec/internal/tiff"
	"github.com/gpuimg/gpuimg/raster"
)

// tiffReader turns a page's samples into gray or RGB with straight alpha.
type tiffReader struct {
	raster.Format
	header *tiffHeader
	stored *tiff.Rows
	// row holds the file's channels, and steps change it in turn.
	row   *raster.Image
	steps []func(row []byte)
}

func (r *tiffReader) ReadRows(dst *raster.Image) error {
	if r.row == nil {
		r.plan()
	}
	for y := range dst.Height {
		row := dst.Row(y)
		if r.steps != nil {
			row = r.row.Pix
		}
		if err := r.stored.Read(row); err != nil {
			return err
		}
		for _, step := range r.steps {
			step(row)
		}
		if r.steps != nil {
			copy(dst.Row(y), row)
		}
	}
	return nil
}

func (r *tiffReader) plan() {
	h := r.header
	r.row = raster.New(raster.Format{Width: r.Width, Height: 1, Channels: max(h.Samples, r.Channels), Sample: r.Sample})
	if r.Sample.IsFloat() && h.Bits == 16 {
		r.steps = append(r.steps, widenHalf)
	}
	if h.photometric == tiffPaletted {
		r.steps = append(r.steps, r.paletteStep())
	} else if h.Bits < 8 || h.Bits%8 != 0 && (r.Alpha != raster.NoAlpha || h.photometric != tiffMinIsBlack && h.photometric != tiffRGB) {
		// Samples of 9 to 15 bits are counts and keep their values, unless the colour model depends on white.
		r.steps = append(r.steps, r.stretchStep())
	}
	switch h.photometric {
	case tiffMinIsWhite:
		r.steps = append(r.steps, r.invertStep())
	case tiffCMYK:
		r.steps = append(r.steps, r.onValues(inksToRGB))
	case tiffYCbCr:
		r.steps = append(r.steps, func(row []byte) {
			for p := range slices.Chunk(row, h.Samples) {
				p[0], p[1], p[2] = color.YCbCrToRGB(p[0], p[1], p[2])
			}
		})
	}
	if h.associated {
		r.steps = append(r.steps, r.onValues(divideByAlpha))
	}
}

// onValues returns a step that changes the row as numbers.
func (r *tiffReader) onValues(change func(values []float64, channels int, white float64)) func([]byte) {
	values := make([]float64, r.row.RowSamples())
	return func([]byte) {
		r.row.Load(values, 0, 0)
		change(values, r.row.Channels, r.Sample.White())
		r.row.Store(values, 0, 0)
	}
}

// stretchStep scales samples that do not fill their type.
func (r *tiffReader) stretchStep() func([]byte) {
	levels := make([]uint16, 1<<r.header.Bits)
	for i, top := 0, len(levels)-1; i <= top; i++ {
		levels[i] = uint16((i*int(r.Sample.White()) + top/2) / top)
	}
	if r.Sample == raster.Uint8 {
		return func(row []byte) { replaceLevels(row, levels) }
	}
	return func(row []byte) { replaceLevels(raster.Cast[uint16](row), levels) }
}

func replaceLevels[T uint8 | uint16](row []T, levels []uint16) {
	for i, v := range row {
		row[i] = T(levels[v])
	}
}

// invertStep turns the first channel from white to black: integers over their whole range, and floats about 1/2.
func (r *tiffReader) invertStep() func([]byte) {
	if r.Sample.IsFloat() {
		return r.onValues(func(values []float64, channels int, white float64) {
			for p := range slices.Chunk(values, channels) {
				p[0] = white - p[0]
			}
		})
	}
	size, step := r.Sample.Size(), r.PixelBytes()
	return func(row []byte) {
		for first := range size {
			for i := first; i < len(row); i += step {
				row[i] = ^row[i]
			}
		}
	}
}

func (r *tiffReader) paletteStep() func([]byte) {
	h, shift := r.header, 0
	// Some writers leave 8-bit colours unscaled.
	if r.Sample == raster.Uint8 && slices.Max(h.palette) > 255 {
		shift = 8
	}
	if r.Sample == raster.Uint8 {
		return func(row []byte) { applyPalette(row, h, shift) }
	}
	return func(row []byte) { applyPalette(raster.Cast[uint16](row), h, shift) }
}

// applyPalette goes from right to left, since the pixels grow over their indices.
func applyPalette[T uint8 | uint16](row []T, h *tiffHeader, shift int) {
	n, samples := len(h.palette)/3, h.Samples
	reds, greens, blues := h.palette[:n], h.palette[n:2*n], h.palette[2*n:]
	for x := h.Width - 1; x >= 0; x-- {
		i, p := row[x*samples], row[x*(samples+2):]
		if samples == 2 {
			p[3] = T(int(row[2*x+1]) * int(^T(0)) / (n - 1))
		}
		p[0], p[1], p[2] = T(reds[i]>>shift), T(greens[i]>>shift), T(blues[i]>>shift)
	}
}

// inksToRGB leaves three channels at the start of values.
func inksToRGB(values []float64, inks int, white float64) {
	for x := range len(values) / inks {
		light := 1 - values[x*inks+3]/white
		for c := range 3 {
			values[3*x+c] = (white - values[x*inks+c]) * light
		}
	}
}

func divideByAlpha(values []float64, channels int, white float64) {
	for p := range slices.Chunk(values, channels) {
		if alpha := p[channels-1]; alpha > 0 {
			for c := range channels - 1 {
				p[c] *= white / alpha
			}
		}
	}
}
