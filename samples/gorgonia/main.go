//go:build cuda

// Gorgonia is a program that owns a CUDA context, a stream and device memory through
// gorgonia.org/cu. It draws a rectangle on the card, has gpuimg blur it there, and prints the result.
//
//	go run -tags cuda ./samples/gorgonia
package main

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

const width, height = 45, 15

func main() {
	ctx := cu.NewContext(cu.Device(0), cu.SchedAuto)
	// Destroying the context frees the stream and the memory.
	defer ctx.Close()
	stream, err := ctx.MakeStream(cu.NonBlocking)
	check(err)
	src, pitch, err := ctx.MemAllocPitch(width, height, 4)
	check(err)
	dst, _, err := ctx.MemAllocPitch(width, height, 4)
	check(err)

	gpu, err := gorgonia.Attach(ctx.CUDAContext(), stream)
	check(err)
	defer gpu.Close()
	format := raster.Format{Width: width, Height: height, Channels: 1, Sample: raster.Uint8}
	blur, err := filter.Compile(gpu, format, filter.Gaussian{Sigma: 2})
	check(err)

	// The drawing, the blur and the download take their turns on one stream.
	check(ctx.Do(func() error { return cu.MemsetD8Async(src, 0, pitch*height, stream) }))
	check(ctx.Do(func() error { return cu.MemsetD2D8Async(src+cu.DevicePtr(4*pitch+12), pitch, 255, 21, 7, stream) }))
	check(blur.Run(context.Background(), gorgonia.Pitched(dst, pitch, format), gorgonia.Pitched(src, pitch, format)))
	pixels := make([]byte, pitch*height)
	check(ctx.Do(func() error { return cu.MemcpyDtoHAsync(unsafe.Pointer(&pixels[0]), dst, pitch*height, stream) }))
	check(ctx.Do(stream.Synchronize))

	show(&raster.Image{Format: format, Pix: pixels, Stride: int(pitch)})
}

func show(m *raster.Image) {
	const shades = " .:-=+*#%@"
	for y := range m.Height {
		for _, level := range m.Row(y) {
			fmt.Printf("%c", shades[int(level)*len(shades)/256])
		}
		fmt.Println()
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
