// Video filters raw frames from standard input to standard output on the GPU. The chain is compiled
// once. Each frame crosses the bus once each way, from and to pinned memory, stays on the card between
// the chain's steps, and allocates nothing.
//
//	ffmpeg -i in.mp4 -f rawvideo -pix_fmt rgb24 - |
//		go run ./samples/video -size 1920x1080 'median radius=1 | sharpen' |
//		ffmpeg -f rawvideo -pix_fmt rgb24 -video_size 1920x1080 -framerate 30 -i - out.mp4
//
// A chain may change the size or the channels, so the output's format goes to standard error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("video: ")
	size := flag.String("size", "1920x1080", "a frame's `WIDTHxHEIGHT`")
	pixels := flag.String("pix_fmt", "rgb24", "gray, rgb24 or rgba")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: video [-size WIDTHxHEIGHT] [-pix_fmt FORMAT] CHAIN <in.raw >out.raw")
	}
	format, err := formatOf(*size, *pixels)
	if err == nil {
		err = run(context.Background(), os.Stdout, os.Stdin, format, flag.Arg(0))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func formatOf(size, pixels string) (raster.Format, error) {
	f, known := map[string]raster.Format{"gray": {Channels: 1}, "rgb24": {Channels: 3}, "rgba": {Channels: 4, Alpha: raster.Straight}}[pixels]
	if !known {
		return f, fmt.Errorf("-pix_fmt %s: give gray, rgb24 or rgba", pixels)
	}
	if _, err := fmt.Sscanf(size+"\n", "%dx%d\n", &f.Width, &f.Height); err != nil {
		return f, fmt.Errorf("-size %s: give WIDTHxHEIGHT, as in 1920x1080", size)
	}
	f.Sample = raster.Uint8
	return f, f.Validate()
}

func run(ctx context.Context, w io.Writer, r io.Reader, format raster.Format, text string) error {
	chain, err := filter.Parse(text)
	if err != nil {
		return err
	}
	gpu, err := cuda.Open(0)
	if err != nil {
		return fmt.Errorf("this sample needs an NVIDIA GPU: %w", err)
	}
	// This frees the program and the pinned frames too.
	defer gpu.Close()
	// Steps such as edges give numbers, and Depth makes a picture of them.
	prog, err := filter.Compile(gpu, format, append(chain, filter.Depth{Sample: raster.Uint8}))
	if err != nil {
		return err
	}
	src, err := gpu.AllocPinned(format)
	if err != nil {
		return err
	}
	dst, err := gpu.AllocPinned(prog.Output())
	if err != nil {
		return err
	}
	log.Printf("%v to %v on %s", format, prog.Output(), gpu.Name())
	return pump(ctx, w, r, prog, dst.Image, src.Image)
}

// pump filters frames until r ends.
func pump(ctx context.Context, w io.Writer, r io.Reader, prog *filter.Program, dst, src *raster.Image) error {
	for frame := 1; ; frame++ {
		switch n, err := io.ReadFull(r, src.Pix); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("frame %d has %d of %d bytes; check -size and -pix_fmt: %w", frame, n, len(src.Pix), err)
		}
		if err := prog.Run(ctx, dst, src); err != nil {
			return err
		}
		if _, err := w.Write(dst.Pix); err != nil {
			return err
		}
	}
}
