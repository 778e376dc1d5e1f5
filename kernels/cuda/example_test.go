package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

func ExampleList() {
	cards, err := cuda.List()
	if err != nil {
		log.Fatal(err)
	}
	for _, card := range cards {
		fmt.Printf("gpu:%d %s, %d MiB\n", card.Ordinal, card.Name, card.Memory>>20)
	}
}

func ExampleOpen() {
	gpu, err := cuda.Open(0, cuda.MaxMemory(2<<30))
	if err != nil {
		log.Fatal(err)
	}
	defer gpu.Close()

	img := image.NewGray(image.Rect(0, 0, 7, 1))
	img.Pix[3] = 200
	out, err := filter.ApplyOn(context.Background(), gpu, img, filter.Gaussian{Sigma: 1})
	fmt.Println(out, err)
}

// A buffer keeps an image on the card from one program to the next.
func ExampleDevice_Alloc() {
	sharpenTwice := func(ctx context.Context, gpu *cuda.Device, m *raster.Image) error {
		prog, err := filter.Compile(gpu, m.Format, filter.Sharpen{Sigma: 1, Amount: 0.5})
		if err != nil {
			return err
		}
		defer prog.Close()
		between, err := gpu.Alloc(prog.Output())
		if err != nil {
			return err
		}
		defer between.Close()
		return errors.Join(prog.Run(ctx, between, m), prog.Run(ctx, m, between))
	}

	gpu, err := cuda.Open(0)
	if err != nil {
		log.Fatal(err)
	}
	defer gpu.Close()
	fmt.Println(sharpenTwice(context.Background(), gpu, raster.RowOf([]uint8{50, 50, 100, 100})))
}

// A pinned image is an ordinary one that the card reads and writes with no copy on the host.
func ExampleDevice_AllocPinned() {
	gpu, err := cuda.Open(0)
	if err != nil {
		log.Fatal(err)
	}
	frame, err := gpu.AllocPinned(raster.Format{Width: 1920, Height: 1080, Channels: 1, Sample: raster.Uint8})
	if err != nil {
		log.Fatal(err)
	}
	frame.Image.Pix[0] = 200 // or decode into it

	out, err := filter.ApplyOn(context.Background(), gpu, frame.Image, filter.Invert{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.At(0, 0), frame.Close(), gpu.Close())
}

// The handles and addresses come from any binding of the CUDA driver.
func ExampleAttach() {
	var (
		cuContext, cuStream uintptr // cuCtxCreate, cuStreamCreate
		from, to            uintptr // cuMemAllocPitch
		pitch               int
	)
	gpu, err := cuda.Attach(cuContext, cuStream)
	if err != nil {
		log.Fatal(err)
	}
	format := raster.Format{Width: 1366, Height: 768, Channels: 3, Sample: raster.Uint8}
	prog, err := filter.Compile(gpu, format, filter.Median{Radius: 1})
	if err != nil {
		log.Fatal(err)
	}
	src := &cuda.View{Format: format, Address: from, Pitch: pitch}
	dst := &cuda.View{Format: prog.Output(), Address: to, Pitch: pitch, Padded: true}
	fmt.Println(prog.Run(context.Background(), dst, src), gpu.Close())
}
