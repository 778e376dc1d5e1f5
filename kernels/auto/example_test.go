package auto_test

import (
	"context"
	"fmt"
	"image"
	"log"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels/auto"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// A server makes one device, and shares it among all its requests.
func ExampleNew() {
	dev := auto.New(cpu.Options{})
	defer dev.Close()

	img := image.NewGray(image.Rect(0, 0, 640, 480))
	out, err := filter.ApplyOn(context.Background(), dev, img, filter.Gaussian{Sigma: 2})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(out.Bounds())
	// Output: (0,0)-(640,480)
}

// A program that does one piece of work says how much there is before it begins.
func ExampleJob_Settle() {
	job := auto.NewJob(cpu.Options{})
	src := raster.New(raster.Format{Width: 160, Height: 120, Channels: 3, Sample: raster.Uint8})
	prog, err := filter.Compile(job, src.Format, filter.Gaussian{Sigma: 2})
	if err != nil {
		log.Fatal(err)
	}
	defer job.Close()
	defer prog.Close()

	const frames = 10
	device, _ := prog.Streamed()
	job.Settle(1, auto.Work{Program: device, Rows: src.Height, Images: frames})
	dst := raster.New(prog.Output())
	for range frames {
		if err := prog.Run(context.Background(), dst, src); err != nil {
			fmt.Println(err)
		}
	}
	onCPU, onGPU := job.Runs()
	fmt.Println(onCPU, "on the CPU and", onGPU, "on the GPU")
	// Output: 10 on the CPU and 0 on the GPU
}
