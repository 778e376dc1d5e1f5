package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Score turns a correlation with a template into a coefficient, for each place
// where the template lies wholly inside the image. Its inputs are the correlation,
// as one channel of float32 anchored at the template's centre, then the image's
// [Table], and then that of its squares: both uint64 or both float64.
//
// With s and q the window's sums in the two tables, over the first Channels
// channels, and n the number of samples in them, it computes in float64
//
//	spread    = q - s*s/n
//	out(x, y) = correlation(x+Width/2, y+Height/2) / sqrt(spread), kept from -1 to 1
//
// to within 1e-6. A window is flat, and scores 0, unless its spread is above
// Floor + [TableNoise]*m. For integer tables m is q. For float tables it is the sum of
// those channels of the table of squares at the window's far corner. A correlation of NaN scores 0 too.
type Score struct {
	// Width and Height are the template's.
	Width, Height int
	Channels      int
	Floor         float64
}

// TableNoise is the share of a sum of squares below which a [Score] takes a spread for rounding.
const TableNoise = 0x1p-46

// String describes the primitive in a few words.
func (s Score) String() string { return fmt.Sprintf("match scores, %dx%d template", s.Width, s.Height) }

// Reads returns the rows of an input that rows out of the result depend on.
func (s Score) Reads(out Span, height int) Span { return Span{out.Lo, min(out.Hi+s.Height, height)} }

func (Score) maxInputs() int { return 3 }

func (Score) takes(s raster.Sample) bool {
	return s == raster.Float32 || s == raster.Uint64 || s == raster.Float64
}

func (s Score) output(in raster.Format, tables ...raster.Format) (raster.Format, error) {
	ok := in.Channels == 1 && in.Sample == raster.Float32 && len(tables) == 2 && tables[0] == tables[1] && s.Floor >= 0
	if ok {
		t := tables[0]
		ok = t.Width == in.Width+1 && t.Height == in.Height+1 && t.Sample != raster.Float32 && 0 < s.Channels && s.Channels <= t.Channels
	}
	if !ok || s.Width < 1 || s.Height < 1 || s.Width > in.Width || s.Height > in.Height {
		return in, fmt.Errorf("%w: %v do not suit %v and tables %v", fault.ErrParameter, s, in, tables)
	}
	in.Width, in.Height = in.Width-s.Width+1, in.Height-s.Height+1
	return in, nil
}

func (s Score) work(in raster.Format) float64 { return 60 * float64(s.Channels) * samples(in) }
