package cpu_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func ExampleNew() {
	dev := cpu.New(cpu.Options{Threads: 1, Tier: cpu.Go})
	out, err := filter.ApplyOn(context.Background(), dev, raster.RowOf([]uint8{0, 0, 90, 0, 0}), filter.Box{Radius: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %d\n", dev.Name(), out.(*raster.Image).Row(0))
	// Output: cpu (go, 1 thread) [0 30 30 30 0]
}
