package cuda_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// noise returns a random image, with floats from 0 to 1, and a gap after each row.
func noise(f raster.Format) *raster.Image {
	stride := f.RowBytes() + 3*f.Sample.Size()
	m, rng := &raster.Image{Format: f, Stride: stride, Pix: make([]byte, stride*f.Height)}, rand.NewChaCha8([32]byte{})
	_, _ = rng.Read(m.Pix) // it never fails
	if f.Sample == raster.Float32 {
		floats := raster.Cast[float32](m.Pix)
		for i, bits := range raster.Cast[uint32](m.Pix) {
			floats[i] = float32(bits) / (1 << 32)
		}
	}
	return m
}

func download(t *testing.T, b kernels.Resident) *raster.Image {
	t.Helper()
	m := raster.New(b.Layout())
	testkit.OK(t, b.Download(t.Context(), m))
	return m
}

// largeFormats go round the ring of pinned slots, with rows that straddle slots,
// and have more tiles on one axis than the second dimension of a grid can count.
func largeFormats() []raster.Format {
	return []raster.Format{
		rgba(2501, 3803),
		{Width: 1777, Height: 1003, Channels: 3, Sample: raster.Float32},
		{Width: cuda.SlotBytes/2 + 77, Height: 3, Channels: 3, Sample: raster.Uint8},
		{Width: 3, Height: 1<<20 + 5, Channels: 1, Sample: raster.Uint16},
	}
}

func TestLargeImagesInAnyMixOfMemory(t *testing.T) {
	dev, formats := open(t), largeFormats()
	if testing.Short() {
		formats = formats[:1]
	}
	for _, f := range formats {
		src := noise(f)
		from, to := upload(t, dev, src), alloc(t, dev, f)
		testkit.OK(t, testkit.Same(download(t, from), src))
		for _, blur := range []filter.Gaussian{{Sigma: 2}, {Sigma: 3, Border: kernels.Wrap}, {Sigma: 25}, {SigmaX: 30, SigmaY: 1}} {
			prog := compile(t, dev, f, blur)
			testkit.OK(t, prog.Run(t.Context(), to, from))
			want := download(t, to)
			agreeWithCPU(t, want, src, blur)
			for _, input := range []kernels.Buffer{src, from} {
				got := raster.New(f)
				testkit.OK(t, prog.Run(t.Context(), got, input))
				testkit.OK(t, testkit.Same(got, want))
			}
			testkit.OK(t, to.Upload(t.Context(), src))
			testkit.OK(t, prog.Run(t.Context(), to, src))
			testkit.OK(t, testkit.Same(download(t, to), want))
		}
	}
}

// agreeWithCPU stands in for the slow definition, which would take minutes at these sizes.
func agreeWithCPU(t *testing.T, got, src *raster.Image, blur filter.Gaussian) {
	t.Helper()
	prog, err := filter.Compile(cpu.New(cpu.Options{}), src.Format, blur)
	testkit.OK(t, err)
	want := raster.New(src.Format)
	testkit.OK(t, prog.Run(t.Context(), want, src))
	bound := testkit.Bound{Error: 4e-4 * src.Sample.White()}
	if src.Sample == raster.Uint8 {
		bound.Error = 0.5
	}
	if err := testkit.Near(got, want, bound); err != nil {
		t.Fatalf("%+v on %v: %v", blur, src.Format, err)
	}
}

func TestOffsetsPastFourGigabytes(t *testing.T) {
	dev, f := open(t), rgba(1<<14, 1<<16+kernels.BandAlign)
	if testing.Short() || dev.Memory() < 4*int(f.Bytes()) {
		t.Skip("too large")
	}
	// Only the last rows matter, so the rest of the host image is never written.
	src, tail := raster.New(f), noise(f.WithHeight(4*kernels.BandAlign))
	end := src.Rows(f.Height-tail.Height, f.Height)
	end.CopyFrom(tail)
	from, to := upload(t, dev, src), alloc(t, dev, f)
	blur, want := filter.Gaussian{Sigma: 2}, raster.New(tail.Format)
	testkit.OK(t, compile(t, dev, f, blur).Run(t.Context(), to, from))
	testkit.OK(t, compile(t, dev, tail.Format, blur).Run(t.Context(), want, tail))

	g, err := kernels.NewGraph(f)
	testkit.OK(t, err)
	_, err = g.Add(kernels.Cast(f.Sample), kernels.Source)
	testkit.OK(t, err)
	cast, err := dev.Compile(g)
	testkit.OK(t, err)
	got, last := raster.New(f.WithHeight(2*kernels.BandAlign)), want.Rows(2*kernels.BandAlign, want.Height)
	testkit.OK(t, cast.Run(t.Context(), kernels.Band{Buffer: got, Top: f.Height - got.Height}, kernels.Band{Buffer: to}))
	testkit.OK(t, testkit.Same(got, &last))
}
