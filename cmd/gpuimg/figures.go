package main

import (
	"context"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"math"
	"strconv"
	"text/tabwriter"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sat"
)

// rectangles is a flag that gathers x,y,w,h each time that it is given.
type rectangles []image.Rectangle

func (*rectangles) String() string { return "" }
func (*rectangles) Type() string   { return "x,y,w,h" }

func (r *rectangles) Set(text string) error {
	next, err := filter.ParseRectangle(text)
	*r = append(*r, next)
	return err
}

// figure is a number that prints in full, and in JSON is null unless it is finite.
type figure float64

func (f figure) String() string {
	if v := float64(f); v == math.Trunc(v) && math.Abs(v) < 1e19 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(float64(f), 'g', -1, 64)
}

func (f figure) MarshalJSON() ([]byte, error) {
	if !isFinite(float64(f)) {
		return json.Marshal(nil)
	}
	return json.Marshal(json.Number(f.String()))
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// region is a rectangle's figures, one of each for each channel.
type region struct {
	X         int      `json:"x"`
	Y         int      `json:"y"`
	Width     int      `json:"width"`
	Height    int      `json:"height"`
	Sum       []figure `json:"sum"`
	Mean      []figure `json:"mean"`
	Deviation []figure `json:"deviation"`
}

// figures describes the whole image and the rectangles that were asked for.
type figures struct {
	region
	Rects []region `json:"rects"`
}

// describe reads the image in bands, and joins what each band's table says of each rectangle.
func describe(ctx context.Context, dev kernels.Device, src raster.RowReader, rects rectangles) (figures, error) {
	// The tables of a band this small stay in the cache.
	const bandSamples = 1 << 18
	f := src.Layout()
	rects = append(rectangles{image.Rect(0, 0, f.Width, f.Height)}, rects...)
	totals := make([][raster.MaxChannels]sat.Stats, len(rects))
	store := raster.New(f.WithHeight(min(bandSamples/f.RowSamples()+1, f.Height)))
	for ; store.Origin.Y < f.Height; store.Origin.Y += store.Height {
		band := store.Rows(0, min(store.Height, f.Height-store.Origin.Y))
		if err := src.ReadRows(&band); err != nil {
			return figures{}, err
		}
		if err := addBand(ctx, dev, &band, rects, totals); err != nil {
			return figures{}, err
		}
	}
	regions := make([]region, len(rects))
	for i, r := range rects {
		regions[i] = newRegion(r, totals[i][:f.Channels])
	}
	return figures{regions[0], regions[1:]}, nil
}

// addBand adds to each rectangle's totals its part of a band. The first rectangle is the whole image.
func addBand(ctx context.Context, dev kernels.Device, band *raster.Image, rects rectangles, totals [][raster.MaxChannels]sat.Stats) (err error) {
	// Inexact sums get a table of their own, so that an outlier elsewhere cannot drown them.
	exact := band.Sample.IsLevels()
	var table *sat.Table
	for i, r := range rects {
		part := r.Intersect(band.Bounds())
		if part.Empty() {
			continue
		}
		if i == 0 || !exact {
			if table, err = sat.New(ctx, dev, band.Crop(part)); err != nil {
				return err
			}
		}
		stats, _ := table.Stats(part) // it lies within the table
		for c, s := range stats {
			totals[i][c] = totals[i][c].Join(s)
		}
	}
	return nil
}

func newRegion(r image.Rectangle, channels []sat.Stats) region {
	out := region{X: r.Min.X, Y: r.Min.Y, Width: r.Dx(), Height: r.Dy()}
	for _, s := range channels {
		out.Sum, out.Mean, out.Deviation = append(out.Sum, figure(s.Sum)), append(out.Mean, figure(s.Mean)), append(out.Deviation, figure(math.Sqrt(s.Variance)))
	}
	return out
}

// print writes JSON, or a line for each channel of each rectangle, or of the image if there are none.
func (f figures) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(f)
	}
	regions := f.Rects
	if len(regions) == 0 {
		regions = []region{f.region}
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "rect\tchannel\tsum\tmean\tdeviation")
	for _, r := range regions {
		for c := range r.Sum {
			fmt.Fprintf(columns, "%d,%d,%d,%d\t%d\t%v\t%.9g\t%.9g\n", r.X, r.Y, r.Width, r.Height, c, r.Sum[c], float64(r.Mean[c]), float64(r.Deviation[c]))
		}
	}
	return columns.Flush()
}
