package cpu

import (
	"runtime"
	"sync"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// matrix is what both ways of running a [kernels.SpMV] have in common.
type matrix struct {
	source
	op kernels.SpMV
	// kept is the whole matrix, if it fits. Otherwise tiles write each line just before they use it.
	kept  *strip
	lines sync.Pool
	// perPixel is the mean number of entries in a row, rounded up.
	perPixel int
}

// spmvStages writes out op's matrix, if that fits.
func spmvStages(routines *simd.Set, op kernels.SpMV, in, out raster.Format) ([]stage, error) {
	m := &matrix{source: newSource(routines, op.Ends, in, op.Border), op: op, perPixel: int(op.Entries(op.All())/in.Pixels()) + 1}
	m.lines.New = func() any { return new(strip) }
	switch {
	case op.Whole != nil:
		m.kept = &strip{Strip: *op.Whole}
	case op.MaxBytes == 0 || m.stripBytes(op.All()) <= op.MaxBytes:
		m.kept = new(strip)
		m.prepare(m.kept, whole(in))
		err := parallel.For(op.Compiling, in.Height, runtime.GOMAXPROCS(0), func(y int) error { return m.write(m.kept, y) })
		if err != nil {
			return nil, err
		}
	}
	if op.Storage == kernels.SharedRows {
		return []stage{{primitive: newSharedRows(m), out: out}}, nil
	}
	return []stage{{primitive: &writtenRows{m}, out: out}}, nil
}

// prepare makes room in s for the rows that make a part of the result.
func (m *matrix) prepare(s *strip, r rect) {
	m.op.Prepare(&s.Strip, r.x, r.y)
	s.kinds = append(s.kinds[:0], make([]groupKind, r.y.Len()*ceil.Div(r.x.Len(), simd.Abreast))...)
}

func (m *matrix) write(s *strip, y int) error {
	err := m.op.WriteLine(&s.Strip, y)
	switch _, shift := m.op.Columns(0, y); {
	case err != nil:
	case m.op.Storage == kernels.NarrowCSR:
		arrange(s, s.Narrow, shift, y)
	case m.op.Storage == kernels.WideCSR:
		arrange(s, s.Wide, shift, y)
	}
	return err
}

func (m *matrix) stripBytes(lines span) int64 {
	return m.op.StripBytes(lines) + int64(lines.Len())*int64(ceil.Div(m.format.Width, simd.Abreast))
}

// groups returns the columns that are computed for the sake of x: whole groups, where rows can stand abreast.
func (m *matrix) groups(x span) span {
	if m.op.Storage == kernels.SharedRows {
		return x
	}
	return span{Lo: x.Lo / simd.Abreast * simd.Abreast, Hi: min(ceil.To(x.Hi, simd.Abreast), m.format.Width)}
}

func (m *matrix) reads(out rect) rect {
	return rect{m.around(rect{m.groups(out.x), out.y}, m.op.Reach.X, 0).x, m.op.Reads(out.y, m.format.Height)}
}

func (m *matrix) overlap() int { return m.halo(max(m.op.Reach.X, m.op.Reach.Y)) }

// heldBytes returns the memory that lasts as long as the program.
func (m *matrix) heldBytes() int64 {
	if m.kept == nil || m.op.Whole != nil {
		return m.op.HeldBytes()
	}
	return m.op.HeldBytes() + m.stripBytes(m.op.All())
}

// lineBytes returns what a thread needs to make one line of those columns.
func (m *matrix) lineBytes(x span) int64 {
	var written int64
	for y := 0; m.kept == nil && y < m.format.Height; y++ {
		written = max(written, m.stripBytes(span{Lo: y, Hi: y + 1}))
	}
	return written + floatBytes(1, m.groups(x).Len()*m.format.Channels+simd.Overhang)
}

// eachLine fills dst with the float32 sums that multiply makes of each line's groups, given a strip that holds them.
func (m *matrix) eachLine(s *scratch, dst *view, multiply func(sums []float32, rows *strip, y int)) error {
	x, channels, rows := m.groups(dst.x), m.format.Channels, m.kept
	sums, wanted := take[float32](s, x.Len()*channels+simd.Overhang), s.table(1)
	if wanted[0] = raster.Cast[byte](sums[(dst.x.Lo-x.Lo)*channels:]); m.kept == nil {
		rows = m.lines.Get().(*strip)
		defer m.lines.Put(rows)
	}
	for y := dst.y.Lo; y < dst.y.Hi; y++ {
		err := s.ctx.Err()
		if err == nil && m.kept == nil {
			m.prepare(rows, rect{x, span{Lo: y, Hi: y + 1}})
			err = m.write(rows, y)
		}
		if err != nil {
			return err
		}
		multiply(sums, rows, y)
		m.store(dst.row(y, dst.x), wanted, identity)
	}
	return nil
}

// matrixBytes returns the memory that the sparse products among stages hold.
func matrixBytes(stages []*stage) (total int64) {
	for _, s := range stages {
		if m, ok := s.primitive.(interface{ heldBytes() int64 }); ok {
			total += m.heldBytes()
		}
	}
	return total
}
