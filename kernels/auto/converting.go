package auto

import (
	"context"
	"image"

	"github.com/gpuimg/gpuimg/internal/pages"
	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// converting gives a GPU whole images in place of a [raster.Unpacker] and a
// [raster.Packer], which the CPU takes a tile at a time.
type converting struct {
	gpu     kernels.Runner
	threads int
}

// convertingSeconds estimates what the whole image in b's place costs, if it needs one.
func convertingSeconds(b kernels.Buffer) float64 {
	const newByte = 0.1e-9
	switch b.(type) {
	case *raster.Unpacker, *raster.Packer:
		return newByte * float64(b.Layout().Bytes())
	}
	return 0
}

func (c converting) Run(ctx context.Context, dst, src kernels.Band) error {
	if from, ok := src.Buffer.(*raster.Unpacker); ok {
		whole := blank(from.Layout())
		if err := c.inStrips(ctx, whole, from.Unpack); err != nil {
			return err
		}
		src.Buffer = whole
	}
	to, packs := dst.Buffer.(*raster.Packer)
	if !packs {
		return c.gpu.Run(ctx, dst, src)
	}
	whole := blank(to.Layout())
	if err := c.gpu.Run(ctx, kernels.Band{Buffer: whole, Top: dst.Top}, src); err != nil {
		return err
	}
	return c.inStrips(ctx, whole, to.Pack)
}

func blank(f raster.Format) *raster.Image {
	return &raster.Image{Format: f, Pix: pages.Dirty(int(f.Bytes())), Stride: f.RowBytes()}
}

func (c converting) inStrips(ctx context.Context, m *raster.Image, convert func(part *raster.Image, at image.Point) error) error {
	const rows = kernels.BandAlign
	return parallel.For(ctx, (m.Height+rows-1)/rows, c.threads, func(i int) error {
		part := m.Rows(i*rows, min((i+1)*rows, m.Height))
		return convert(&part, image.Pt(0, i*rows))
	})
}
