//go:build cuda

package gorgonia_test

import (
	"context"
	"fmt"
	"log"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels/gorgonia"
	"github.com/gpuimg/gpuimg/raster"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleAttach() {
	ctx := cu.NewContext(cu.Device(0), cu.SchedAuto)
	defer ctx.Close()
	gpu, err := gorgonia.Attach(ctx.CUDAContext(), cu.NoStream)
	check(err)
	defer gpu.Close()

	// Host images work too.
	out, err := filter.ApplyOn(context.Background(), gpu, raster.RowOf([]uint8{0, 55, 255}), filter.Invert{})
	check(err)
	fmt.Printf("%d\n", out.(*raster.Image).Pix)
	// Output: [255 200 0]
}

// The left half of an image is filtered into the right half.
func ExampleView() {
	ctx := cu.NewContext(cu.Device(0), cu.SchedAuto)
	defer ctx.Close()
	gpu, err := gorgonia.Attach(ctx.CUDAContext(), cu.NoStream)
	check(err)
	defer gpu.Close()

	const pitch = 6
	pixels := &[2][pitch]uint8{{1, 2, 3}, {4, 5, 6}}
	ptr, err := ctx.MemAlloc(2 * pitch)
	check(err)
	ctx.MemcpyHtoD(ptr, unsafe.Pointer(pixels), 2*pitch)

	half := raster.Format{Width: 3, Height: 2, Channels: 1, Sample: raster.Uint8}
	prog, err := filter.Compile(gpu, half, filter.Invert{})
	check(err)
	check(prog.Run(context.Background(), gorgonia.View(ptr+3, pitch, half), gorgonia.View(ptr, pitch, half)))

	ctx.MemcpyDtoH(unsafe.Pointer(pixels), ptr, 2*pitch)
	fmt.Println(*pixels, ctx.Error())
	// Output: [[1 2 3 254 253 252] [4 5 6 251 250 249]] <nil>
}

func ExamplePitched() {
	ctx := cu.NewContext(cu.Device(0), cu.SchedAuto)
	defer ctx.Close()
	format := raster.Format{Width: 1366, Height: 768, Channels: 1, Sample: raster.Uint8}
	from, pitch, err := ctx.MemAllocPitch(1366, 768, 4)
	check(err)
	to, _, err := ctx.MemAllocPitch(1366, 768, 4)
	check(err)
	ctx.MemsetD2D8(from, pitch, 40, 1366, 768)

	gpu, err := gorgonia.Attach(ctx.CUDAContext(), cu.NoStream)
	check(err)
	defer gpu.Close()
	prog, err := filter.Compile(gpu, format, filter.Chain{filter.Gaussian{Sigma: 3}, filter.Invert{}})
	check(err)
	check(prog.Run(context.Background(), gorgonia.Pitched(to, pitch, format), gorgonia.Pitched(from, pitch, format)))

	first := new([4]uint8)
	ctx.MemcpyDtoH(unsafe.Pointer(first), to, 4)
	fmt.Println(*first, ctx.Error())
	// Output: [215 215 215 215] <nil>
}
