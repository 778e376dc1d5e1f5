package filter

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// computedAs returns the sample type in which devices see s.
func computedAs(s raster.Sample) raster.Sample {
	if s.IsNative() {
		return s
	}
	return raster.Float32
}

// retyper holds one row in a type that devices do not take, and the same row as numbers.
type retyper struct {
	row    *raster.Image
	values []float64
}

func newRetyper(f raster.Format) retyper {
	return retyper{raster.New(f.WithHeight(1)), make([]float64, f.RowSamples())}
}

// widen returns a reader of the samples that devices see.
func widen(src raster.RowReader) raster.RowReader {
	if src.Layout().Sample.IsNative() {
		return src
	}
	return &floatReader{src: src, retyper: newRetyper(src.Layout())}
}

type floatReader struct {
	src raster.RowReader
	retyper
	// largest is the greatest magnitude of real data in the rows read so far.
	largest float64
	rows    int
}

func (r *floatReader) Layout() raster.Format { return r.src.Layout().WithSample(raster.Float32) }

func (r *floatReader) ReadRows(dst *raster.Image) error {
	for y := range dst.Height {
		if err := r.src.ReadRows(r.row); err != nil {
			return err
		}
		r.row.Load(r.values, 0, 0)
		if err := r.check(); err != nil {
			return err
		}
		dst.Store(r.values, 0, y)
	}
	return nil
}

// check refuses data that float32 would change beyond the accuracy contract.
func (r *floatReader) check() error {
	if !r.row.Sample.IsFloat() {
		return r.checkIntegers()
	}
	for _, v := range r.values {
		if v = math.Abs(v); v > r.largest && v < kernels.NoData {
			r.largest = v
		}
	}
	if r.rows++; r.rows == r.src.Layout().Height && 0 < r.largest && r.largest < 1e-30 {
		return fmt.Errorf("%w: filters compute in float32, for which values up to %.3g are too small; scale the data first", fault.ErrUnsupported, r.largest)
	}
	return nil
}

func (r *floatReader) checkIntegers() error {
	for _, v := range r.values {
		// From 2^53 on, loading as float64 may itself have rounded.
		if float64(float32(v)) != v || math.Abs(v) >= 1<<53 {
			return fmt.Errorf("%w: filters compute in float32, which cannot hold the %v value %.0f; convert the data to floats first", fault.ErrUnsupported, r.row.Sample, v)
		}
	}
	return nil
}

// narrow returns a writer that takes the format that a device makes and passes on format f.
func narrow(dst raster.RowWriter, made, f raster.Format) raster.RowWriter {
	if made == f {
		return dst
	}
	return floatWriter{dst, newRetyper(f)}
}

type floatWriter struct {
	dst raster.RowWriter
	retyper
}

func (w floatWriter) WriteRows(src *raster.Image) error {
	for y := range src.Height {
		src.Load(w.values, 0, y)
		w.row.Store(w.values, 0, 0)
		if err := w.dst.WriteRows(w.row); err != nil {
			return err
		}
	}
	return nil
}
