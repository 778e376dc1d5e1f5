package cpu

import (
	"image"
	"math"
	"sync"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// tiled runs [kernels.Tiled] by overlap-save. A part of the result is two tiles
// side by side, which are the real and imaginary parts of one transform.
type tiled struct {
	source
	*tiledKernel
	op   kernels.Tiled
	step image.Point
	// borrowed is set if an earlier stage holds the kernel.
	borrowed bool
}

// tiledKernel is taps, ready for transforms of one size.
type tiledKernel struct {
	torus
	taps   []kernels.Tap
	bounds image.Rectangle
	// mass is the sum of the weights' magnitudes. Tiles are convolved with the
	// weights over gain, a power of two just above it, so that no step overflows.
	mass, gain float64
	// restore is gain, as the weights of a sum of one row.
	restore []float32
	// The first Run makes the spectrum, so that a program too large to run never does.
	once     sync.Once
	spectrum []float32
}

func newTiled(routines *simd.Set, op kernels.Tiled, in raster.Format) *tiled {
	k := &tiledKernel{taps: op.Taps, bounds: kernels.Bounds(op.Taps)}
	t := tilingFor(k.bounds.Size(), in, op.Rows)
	for _, tap := range op.Taps {
		k.mass += math.Abs(float64(tap.Weight))
	}
	_, exponent := math.Frexp(k.mass)
	k.torus, k.gain = newTorus(routines, t.size), math.Ldexp(1, min(max(exponent, -126), 127))
	k.restore = []float32{float32(k.gain)}
	return &tiled{source: newSource(routines, kernels.Ends{Out: op.Out}, in, op.Border), tiledKernel: k, op: op, step: t.step}
}

// shareKernels lets the tiled stages that have the same taps and size use one spectrum.
func shareKernels(stages []*stage) {
	type key struct {
		first              *kernels.Tap
		taps, across, down int
	}
	seen := map[key]*tiledKernel{}
	for _, s := range stages {
		if p, ok := s.primitive.(*tiled); ok {
			k := key{&p.taps[0], len(p.taps), p.across.n, p.down.n}
			if p.borrowed = seen[k] != nil; p.borrowed {
				p.tiledKernel = seen[k]
			}
			seen[k] = p.tiledKernel
		}
	}
}

func (k *tiledKernel) scaled(weight float32) float64 { return float64(weight) / k.gain }

func (k *tiledKernel) transformed(s *scratch) []float32 {
	k.once.Do(func() {
		k.spectrum = make([]float32, k.spectrumFloats())
		k.transformTaps(s, k.spectrum, k.taps, k.bounds, k.scaled)
	})
	return k.spectrum
}

func (p *tiled) heldBytes() int64 {
	if p.borrowed {
		return 0
	}
	return 4*int64(p.spectrumFloats()) + p.across.heldBytes() + p.down.heldBytes()
}

func (p *tiled) reads(out rect) rect {
	return rect{upTo(p.format.Width), p.op.Reads(out.y, p.format.Height)}
}

func (p *tiled) shape() shape {
	return shape{cell: image.Pt(2*p.step.X, p.step.Y), cost: 200, alone: true}
}

func (p *tiled) lanes() int { return p.across.n * p.format.Channels }

// under returns the input, inside the image or not, of the pair that holds a part of the result.
func (p *tiled) under(out rect) rect {
	b := p.bounds
	strip := part(upTo(p.format.Height), out.y.Lo/p.step.Y, p.step.Y)
	return swept(rect{span{Lo: b.Min.X, Hi: b.Max.X}, span{Lo: b.Min.Y, Hi: b.Max.Y}}, rect{out.x, strip})
}

func (p *tiled) scratchBytes(out rect) int64 {
	tile := linesBytes(p.down.n, p.lanes())
	total := tile + p.turnedBytes(p.format.Channels) + p.windowBytes(p.under(out), 1, p.format.Channels) + 4*cacheLine
	if p.in == raster.Float32 {
		// Only tiles with missing samples take this.
		total += 3*tile + floatBytes(1, p.spectrumFloats()) + p.turnedBytes(1)
	}
	return total
}

// tilePair is two tiles in the making.
type tilePair struct {
	*tiled
	convolution
	// rows is those that hold input, and results those of the tiles that are wanted.
	rows    int
	results span
	// spare is for [simd.Set.Highest].
	spare *[16]int32
	gaps  gaps
	// centring has no reference unless the tiles are weighed by alpha.
	centring centring
}

func (p *tiled) run(s *scratch, dst view, src []view) error {
	spectrum, area, channels := p.transformed(s), p.under(dst.rect), p.format.Channels
	top := dst.y.Lo % p.step.Y
	t := tilePair{tiled: p, rows: area.y.Len(), results: span{Lo: top, Hi: top + dst.y.Len()}, spare: (*[16]int32)(take[int32](s, 16))}
	t.convolution = convolution{
		torus: &p.torus, tile: takeLines(s, p.down.n, p.lanes()), turned: p.takeTurned(s, channels),
		filled: ceil.To((p.step.X+p.bounds.Dx()-1)*channels, p.Width()), wanted: ceil.To(p.step.X*channels, p.Width()),
	}
	if opaque := t.fill(s, &src[0], area); p.op.Weigh && !opaque {
		t.centring = t.centre(s)
	}
	t.convolve(s, spectrum)
	if t.gaps.count > 0 {
		t.addGaps(s)
	}
	if err := s.ctx.Err(); err != nil {
		return err
	}
	t.empty(s, &dst)
	return nil
}

// convolve runs the tile through the torus, with zeros below its input.
func (t *tilePair) convolve(s *scratch, spectrum []float32) {
	clear(t.tile.Re[t.rows*t.tile.Stride:])
	t.convolution.run(s, t.tiled.down, 0, spectrum)
}

// halves returns the first n samples of row y of both tiles.
func halves(l *simd.Lines, y, n int) [2][]float32 {
	return [2][]float32{l.Re[y*l.Stride:][:n], l.Im[y*l.Stride:][:n]}
}

// fill loads the tiles from area, and moves missing samples to the gaps. It reports
// whether they are opaque levels, whose average needs no weighing.
func (t *tilePair) fill(s *scratch, src *view, area rect) (opaque bool) {
	var seen opacity
	opaque = t.op.Weigh && t.in != raster.Float32 && t.out != raster.Float32 && math.Abs(t.mass-1) < 3e-7
	channels := t.format.Channels
	w := t.newWindow(s, src, area, 1, channels)
	for y := range t.rows {
		line := raster.Cast[float32](t.slide(&w, y)[0])[:area.x.Len()*channels]
		opaque = opaque && seen.covers(&t.source, &w.line, w.rows, upTo(y+1))
		for h, row := range halves(&t.tile, y, t.filled) {
			clear(row[copy(row, line[min(h*t.step.X*channels, len(line)):]):])
			if t.in == raster.Float32 && !(t.Highest(row, &magnitudeBits, t.spare) < kernels.NoData) {
				t.findGaps(s, y, h)
			}
		}
	}
	return opaque
}

func (t *tilePair) empty(s *scratch, dst *view) {
	table, weights, c := s.table(1), t.restore, t.centring
	if c.reference != nil {
		weights = identity
	}
	for y := range dst.y.Len() {
		for h, row := range halves(&t.tile, t.results.Lo+y, t.wanted) {
			if x := part(dst.x, h, t.step.X); x.Len() > 0 {
				if c.reference != nil {
					t.Uncentre(row, c.reference, c.noise, float32(t.gain))
				}
				table[0] = raster.Cast[byte](row)
				t.store(dst.row(dst.y.Lo+y, x), table, weights)
			}
		}
	}
}

// These masks keep the magnitude of each sample, and the alpha of pixels of 2 and of 4 channels.
var (
	magnitudeBits = [4]int32{math.MaxInt32, math.MaxInt32, math.MaxInt32, math.MaxInt32}
	alphaBits     = [...][4]int32{2: {0, -1, 0, -1}, 4: {0, 0, 0, -1}}
)

// alphaNoise is the share of a tile's greatest alpha that rounding may leave where there is none.
const alphaNoise = 1e-6

// centring is how a pair of tiles was weighed by alpha. Colours are taken relative
// to that of the most opaque pixel, so one flat colour is all zeros and has no error.
type centring struct {
	reference *[4]float32
	// noise has the least alpha that is divided by.
	noise simd.Alpha
}

func (t *tilePair) centre(s *scratch) centring {
	channels := t.format.Channels
	pixel, reference := t.mostOpaque(), (*[4]float32)(take[float32](s, 4))
	for i := range reference {
		if reference[i] = pixel[i%channels]; i%channels == channels-1 {
			reference[i] = 0
		}
	}
	noise := max(alphaNoise*float64(pixel[channels-1])*t.mass, 2*kernels.AlphaFloor) / t.gain
	if t.gaps.count > 0 {
		t.weighGaps(reference)
	}
	for y := range t.rows {
		for _, row := range halves(&t.tile, y, t.filled) {
			t.Center(row, reference, simd.Alpha{Channels: channels, Floor: kernels.AlphaFloor})
		}
	}
	return centring{reference, simd.Alpha{Channels: channels, Floor: max(float32(noise), math.SmallestNonzeroFloat32)}}
}

func (t *tilePair) mostOpaque() []float32 {
	channels := t.format.Channels
	// If all are transparent, one inside the image stands for them.
	x, y := min(max(-t.bounds.Min.X, 0), t.bounds.Dx()-1), min(max(-t.bounds.Min.Y, 0), t.bounds.Dy()-1)
	best, most := t.tile.From(y).Re[x*channels:], float32(0)
	for y := range t.rows {
		for _, row := range halves(&t.tile, y, t.filled) {
			if alpha := t.Highest(row, &alphaBits[channels], t.spare); alpha > most {
				best, most = row, alpha
			}
		}
	}
	for most > 0 && best[channels-1] != most {
		best = best[channels:]
	}
	return best[:channels]
}
