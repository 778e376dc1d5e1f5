package kernels_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/guard"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// poison fills memory that a device must either overwrite or leave alone. As a
// float32 it is NaN, so reading padding shows in the result.
const poison = 0xff

// awkwardSize returns a size at or next to a vector, tile or band boundary.
func awkwardSize(rng *rand.Rand) (width, height int) {
	short := []int{1, 2, 3, 5, 7, 8, 15, 16, 17, 31, 33, 47, 63, 64, 65}
	long := []int{96, 127, 128, 129, 191, 255, 257, 300, 513, 1031, 2053, 4099}
	switch rng.IntN(5) {
	case 0:
		return testkit.Pick(rng, long), testkit.Pick(rng, short[:9])
	case 1:
		return testkit.Pick(rng, short[:9]), testkit.Pick(rng, long)
	case 2:
		return testkit.Pick(rng, long[:8]), testkit.Pick(rng, long[:5])
	}
	return testkit.Pick(rng, short), testkit.Pick(rng, short)
}

// guarded returns a poisoned image with a random stride, against a guard page.
func guarded(t *testing.T, rng *rand.Rand, f raster.Format) *raster.Image {
	stride := f.RowBytes() + testkit.Pick(rng, []int{0, 0, 1, 3, 16})*f.Sample.Size()
	pix := guard.Bytes(t, (f.Height-1)*stride+f.RowBytes(), testkit.Pick(rng, []guard.Side{guard.After, guard.Before}))
	for i := range pix {
		pix[i] = poison
	}
	return &raster.Image{Format: f, Pix: pix, Stride: stride}
}

func graphOf(t *testing.T, in raster.Format, ops ...kernels.Op) *kernels.Graph {
	t.Helper()
	g, err := kernels.NewGraph(in)
	testkit.OK(t, err)
	for _, op := range ops {
		add(t, g, op, g.Output())
	}
	return g
}

func add(t *testing.T, g *kernels.Graph, op kernels.Op, in kernels.Value, others ...kernels.Value) kernels.Value {
	t.Helper()
	v, err := g.Add(op, in, others...)
	testkit.OK(t, err)
	return v
}

// conformGraph checks a graph against the slow definitions of its primitives.
func conformGraph(t *testing.T, dev kernels.Device, src *raster.Image, g *kernels.Graph, bound testkit.Bound) {
	t.Helper()
	values := []*raster.Image{src}
	for i, node := range g.Nodes[1:] {
		if given, ok := node.Op.(kernels.Given); ok {
			values = append(values, given.Image)
			continue
		}
		var inputs []*raster.Image
		for _, v := range node.Inputs {
			inputs = append(inputs, values[v])
		}
		exact := slow.Apply(node.Op, inputs[0], inputs[1:]...)
		if kernels.Value(i+1) != g.Output() {
			exact = testkit.Draw(node.Format, func(x, y, c int) float64 { return slow.Pixel(exact, x, y)[c] })
		}
		values = append(values, exact)
	}
	if err := testkit.Near(runGraph(t, dev, src, g), values[g.Output()], bound); err != nil {
		t.Fatalf("%v, ending in %s: %v", g.Nodes, details(g.Nodes[g.Output()].Op), err)
	}
}

// job is a compiled graph and an input for it.
type job struct {
	t     *testing.T
	rng   *rand.Rand
	graph *kernels.Graph
	prog  kernels.Program
	src   *raster.Image
}

// run returns what dev makes of src. It also checks that the bytes are the same
// when the work is cut into bands and when the buffers are resident.
func run(t *testing.T, dev kernels.Device, src *raster.Image, ops ...kernels.Op) *raster.Image {
	t.Helper()
	return runGraph(t, dev, src, graphOf(t, src.Format, ops...))
}

func runGraph(t *testing.T, dev kernels.Device, src *raster.Image, g *kernels.Graph) *raster.Image {
	t.Helper()
	j := job{t: t, rng: testkit.Rand(uint64(src.Bytes())), graph: g, src: src}
	var err error
	j.prog, err = dev.Compile(j.graph)
	testkit.OK(t, err)
	defer func() { testkit.OK(t, j.prog.Close()) }()

	out := j.graph.Format(j.graph.Output())
	whole := j.band(kernels.Span{Hi: out.Height})
	if out.Height > kernels.BandAlign {
		top := kernels.BandAlign * (1 + j.rng.IntN((out.Height-1)/kernels.BandAlign))
		for _, rows := range []kernels.Span{{Hi: top}, {Lo: top, Hi: min(top+kernels.BandAlign, out.Height)}} {
			want := whole.Rows(rows.Lo, rows.Hi)
			j.check(fmt.Sprint("band ", rows), testkit.Same(j.band(rows), &want))
		}
	}
	if dev, ok := dev.(kernels.Allocator); ok {
		j.check("resident", testkit.Same(j.resident(dev, out), whole))
	}
	return whole
}

func (j job) check(what string, err error) {
	j.t.Helper()
	if err != nil {
		j.t.Fatalf("%s of %v: %v", what, j.graph.Nodes, err)
	}
}

// band computes rows of the output from only the input rows that they need.
func (j job) band(rows kernels.Span) *raster.Image {
	j.t.Helper()
	need := j.graph.Needs(kernels.Source, rows)
	part := j.src.Rows(need.Lo, need.Hi)
	src, dst := guarded(j.t, j.rng, part.Format), guarded(j.t, j.rng, j.graph.Format(j.graph.Output()).WithHeight(rows.Len()))
	src.CopyFrom(&part)
	j.check("run", j.prog.Run(j.t.Context(), kernels.Band{Buffer: dst, Top: rows.Lo}, kernels.Band{Buffer: src, Top: need.Lo}))
	j.check("source", testkit.Same(src, &part))
	for y := range dst.Height - 1 {
		if gap := dst.Pix[y*dst.Stride+dst.RowBytes() : (y+1)*dst.Stride]; bytes.Count(gap, []byte{poison}) != len(gap) {
			j.check("padding", fmt.Errorf("the bytes after row %d changed", y))
		}
	}
	return dst
}

func (j job) resident(dev kernels.Allocator, out raster.Format) *raster.Image {
	j.t.Helper()
	result := guarded(j.t, j.rng, out)
	var bands [2]kernels.Band
	for i, content := range []*raster.Image{result, j.src} {
		buffer, err := dev.Alloc(content.Format)
		j.check("alloc", err)
		defer func() { j.check("free", buffer.Close()) }()
		j.check("upload", buffer.Upload(j.t.Context(), content))
		bands[i].Buffer = buffer
	}
	// A device may record a run that comes again, and replay it after that.
	dst := bands[0].Buffer.(kernels.Resident)
	for range 3 {
		j.check("upload", dst.Upload(j.t.Context(), result))
		j.check("run", j.prog.Run(j.t.Context(), bands[0], bands[1]))
	}
	j.check("download", dst.Download(j.t.Context(), result))
	return result
}

// conform checks op on src against its slow definition.
func conform(t *testing.T, dev kernels.Device, src *raster.Image, op kernels.Op, bound testkit.Bound) {
	t.Helper()
	conformGraph(t, dev, src, graphOf(t, src.Format, op), bound)
}

func details(op kernels.Op) string {
	switch op := op.(type) {
	case kernels.Separable:
		return fmt.Sprintf("%+v, smooths %v %v", op.Ends, op.X.Smooths(), op.Y.Smooths())
	case kernels.Banded:
		return fmt.Sprintf("%+v, to %dx%d", op.Ends, len(op.X.Rows), len(op.Y.Rows))
	case kernels.Stencil:
		return fmt.Sprintf("%+v, taps %v to %v", op.Ends, op.Taps[0], op.Taps[len(op.Taps)-1])
	}
	return fmt.Sprintf("%#v", op)
}
