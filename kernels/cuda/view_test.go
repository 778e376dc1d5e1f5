package cuda_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// spread is the catalogue's filters that need no file, and their other methods.
func spread() []string {
	return []string{
		"blur", "blur sigma=20", "blur border=wrap", "box radius=1", "box radius=12", "median radius=1", "median radius=6", "bilateral", "guided",
		"lens", "motion", "pixelate", "fill color=white", "sharpen", "frequency", "spectrum", "deblur sigma=1",
		"convolve kernel='1 2 1; 0 1 3'", "convolve kernel='1 2 1; 0 1 3' algo=fft", "convolve kernel='1 2 1; 0 1 3' algo=csr",
		"edges", "edges method=canny", "threshold", "threshold method=sauvola", "erode", "dilate shape=disk radius=9", "open radius=20",
		"close", "tophat shape=ball radius=4", "bottomhat shape=paraboloid", "morphgradient", "distance", "sdf",
		"resize width=77", "crop rect=1,2,15,9", "rotate angle=90", "rotate angle=20", "gray", "invert", "normalize",
	}
}

func TestFiltersOnViewsOfAnyLayout(t *testing.T) {
	o, rng := newOwner(t), testkit.Rand(1)
	dev := o.attach()
	for _, text := range spread() {
		f, err := filter.Parse(text)
		testkit.OK(t, err)
		for range testkit.Trials(8) {
			formats := testkit.Formats(testkit.Pick(rng, []int{17, 64, 131, 1031}), 21+rng.IntN(60))
			format := testkit.Pick(rng, slices.DeleteFunc(formats, func(format raster.Format) bool {
				_, err := filter.Compile(cpu.New(cpu.Options{}), format, f)
				return errors.Is(err, fault.ErrUnsupported)
			}))
			image := testkit.Scene(rng, format)
			want, err := chain(t, text)(testkit.GPU(t), image)
			testkit.OK(t, err)
			prog, err := filter.Compile(dev, format, f)
			testkit.OK(t, err)
			for i, from := range rng.Perm(len(layouts)) {
				src, dst := o.place(image, layouts[from]), o.place(raster.New(want.Format), layouts[i])
				err := prog.Run(t.Context(), dst.View, src.View)
				if err := errors.Join(err, testkit.Same(dst.fetch(), want), testkit.Same(src.fetch(), image)); err != nil {
					t.Fatalf("%s on %v, from %s to %s: %v", text, format, layouts[from].name, layouts[i].name, err)
				}
			}
			testkit.OK(t, prog.Close())
		}
	}
}

func TestViewsBesideHostImagesAndWithinABudget(t *testing.T) {
	const text = "blur sigma=1 | sharpen | box radius=3"
	image, o := tall(raster.Uint8), newOwner(t)
	want, err := chain(t, text)(testkit.GPU(t), image)
	testkit.OK(t, err)
	f, err := filter.Parse(text)
	testkit.OK(t, err)
	for _, dev := range []*cuda.Device{o.attach(), o.attach(cuda.MaxMemory(budget), cuda.MaxPinned(0))} {
		prog, err := filter.Compile(dev, image.Format, f)
		testkit.OK(t, err)
		for _, l := range layouts {
			src, host := o.place(image, l), raster.New(want.Format)
			testkit.OK(t, errors.Join(prog.Run(t.Context(), host, src.View), testkit.Same(host, want)))
			for _, from := range []kernels.Buffer{image, src.View} {
				dst := o.place(raster.New(want.Format), l)
				testkit.OK(t, errors.Join(prog.Run(t.Context(), dst.View, from), testkit.Same(dst.fetch(), want)))
			}
		}
	}
}

func TestAGivenImageGoesToAView(t *testing.T) {
	image, o := noise(rgba(301, 70)), newOwner(t)
	b := newBuilder(t, image.Format)
	_, err := b.AddImage(image)
	testkit.OK(t, err)
	prog := b.compile(o.attach())
	for _, l := range layouts {
		dst := o.place(raster.New(image.Format), l)
		testkit.OK(t, prog.Run(t.Context(), kernels.Band{Buffer: dst.View}, kernels.Band{Buffer: image}))
		testkit.OK(t, testkit.Same(dst.fetch(), image))
	}
}

func TestAlignedViewsAreNotCopied(t *testing.T) {
	o := newOwner(t)
	// A copy needs memory, and this device may have none.
	dev := o.attach(cuda.MaxMemory(0), cuda.MaxPinned(0))
	for _, c := range []struct {
		width    int
		from, to layout
		want     error
	}{{301, pitched, pitched, nil}, {300, tight, tight, nil}, {301, tight, pitched, fault.ErrTooLarge}, {301, pitched, tight, fault.ErrTooLarge}} {
		image := noise(rgba(c.width, 70))
		err := blurOn(t, dev, image).Run(t.Context(), o.place(image, c.to).View, o.place(image, c.from).View)
		if !errors.Is(err, c.want) {
			t.Errorf("width %d, from %s to %s: got %v, want %v", c.width, c.from.name, c.to.name, err, c.want)
		}
	}
}

func TestBadViewsAreRefused(t *testing.T) {
	image, want := blurred(t)
	foreign := newOwner(t).place(image, tight)
	o := newOwner(t)
	prog, good, freed := blurOn(t, o.attach(), image), o.place(image, tight), o.place(image, tight)
	spare, locked := o.place(image, tight), o.get("cuMemAllocHost_v2", uintptr(good.size))
	o.call("cuMemFree_v2", freed.Address)
	at := func(address uintptr, pitch int) *cuda.View {
		return &cuda.View{Format: image.Format, Address: address, Pitch: pitch}
	}
	for _, c := range []struct {
		view  *cuda.View
		cause string
	}{
		{nil, "compiled for"},
		{at(0, good.Pitch), "not device memory"},
		{at(uintptr(unsafe.Pointer(&image.Pix[0])), good.Pitch), "not device memory"},
		{at(locked, good.Pitch), "not device memory"},
		{freed.View, "not device memory"},
		{foreign.View, "another CUDA context"},
		{at(spare.Address, good.Pitch-1), "pitch of"},
		{at(spare.Address, -good.Pitch), "pitch of"},
		{at(spare.Address, 1<<62), "pitch of"},
		{at(spare.Address, good.Pitch+1), "allocation ends"},
		{at(spare.Address+1, good.Pitch), "allocation ends"},
		{good.View, "overlap"},
	} {
		for _, err := range []error{prog.Run(t.Context(), c.view, good.View), prog.Run(t.Context(), good.View, c.view)} {
			if !errors.Is(err, fault.ErrParameter) || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("%+v: got %v, want %q", c.view, err, c.cause)
			}
		}
	}
	testkit.OK(t, errors.Join(prog.Run(t.Context(), spare.View, good.View), testkit.Same(spare.fetch(), want)))
}

func TestViewsOfManagedAndPooledMemory(t *testing.T) {
	const attachGlobal = 1
	image, want := blurred(t)
	o := newOwner(t)
	prog, src := blurOn(t, o.attach(), image), o.place(image, tight)
	managed, pooled := o.place(image, tight), o.place(image, tight)
	managed.Address = o.get("cuMemAllocManaged", uintptr(src.size), attachGlobal)
	pooled.Address = o.get("cuMemAllocAsync", uintptr(src.size), o.stream)
	defer o.call("cuMemFreeAsync", pooled.Address, o.stream)
	for _, dst := range []placed{managed, pooled} {
		testkit.OK(t, errors.Join(prog.Run(t.Context(), dst.View, src.View), testkit.Same(dst.fetch(), want)))
	}
}

func TestOverlapOfViewsAgainstTheirBytes(t *testing.T) {
	rng := testkit.Rand(2)
	random := func() *cuda.View {
		f := raster.Format{Width: 1 + rng.IntN(6), Height: 1 + rng.IntN(3), Channels: 1, Sample: raster.Uint8}
		return &cuda.View{Format: f, Address: uintptr(rng.IntN(24)), Pitch: 6 + rng.IntN(2)}
	}
	bytesOf := func(v *cuda.View) (set uint64) {
		for y := range v.Format.Height {
			set |= (1<<v.Format.Width - 1) << (int(v.Address) + y*v.Pitch)
		}
		return set
	}
	for range 20000 {
		a, b := random(), random()
		if got, want := cuda.Overlaps(a, b), bytesOf(a)&bytesOf(b) != 0; got != want && (want || a.Pitch == b.Pitch) {
			t.Fatalf("%+v and %+v: got %v", *a, *b, got)
		}
	}
}
