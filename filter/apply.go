package filter

import (
	"context"
	"errors"
	"image"

	"github.com/gpuimg/gpuimg/internal/pages"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

// Apply returns img filtered on the CPU, in new memory and with img's bounds. If f
// changes the size, the bounds keep img's top left corner.
//
// Gray, Alpha, NRGBA, RGBA and their 16-bit forms come back as the same type,
// and so does a [*raster.Image]. Other types come back as RGBA, or as NRGBA if
// they hold straight alpha.
//
// Apply remembers its last few plans for this package's filters, so a call that repeats a
// filter and a size costs little more than a warm [Program.Run] and the result's memory.
func Apply(ctx context.Context, img image.Image, f Filter, options ...Option) (image.Image, error) {
	return ApplyOn(ctx, cpu.New(cpu.Options{}), img, f, options...)
}

// ApplyOn is [Apply] on the given device.
func ApplyOn(ctx context.Context, dev kernels.Device, img image.Image, f Filter, options ...Option) (image.Image, error) {
	s := newSettings(ctx, options)
	if host, ok := dev.(*cpu.Device); ok {
		return applyOnCPU(ctx, host, nil, img, f, s)
	}
	if both, ok := dev.(pairing); ok {
		return applyOnCPU(ctx, both.CPU(), both, img, f, s)
	}
	src, err := converted(img, s.budget)
	if err != nil {
		return nil, err
	}
	prog, err := compileWith(dev, src.Format, f, s)
	if err != nil {
		return nil, err
	}
	out, err := prog.apply(ctx, img, src, false)
	if err := errors.Join(err, prog.Close()); err != nil {
		return nil, err
	}
	return out, nil
}

// applyOnCPU converts the standard library's layouts a tile at a time. If both is not nil, it may take the call elsewhere.
func applyOnCPU(ctx context.Context, dev *cpu.Device, both pairing, img image.Image, f Filter, s settings) (image.Image, error) {
	src, err := unconverted(img, s.budget)
	if err != nil {
		return nil, err
	}
	prog, err := recall(dev, src.Layout(), f, s)
	if err != nil {
		return nil, err
	}
	if both != nil {
		paired := *prog
		paired.device, prog = both.Pair(prog.graph, prog.device), &paired
		defer paired.Close()
	}
	if prog.bandRows >= prog.out.Height && !prog.retypes() {
		return prog.apply(ctx, img, src, true)
	}
	if _, isWhole := src.(*raster.Image); !isWhole {
		if src, err = converted(img, s.budget); err != nil {
			return nil, err
		}
	}
	return prog.apply(ctx, img, src, false)
}

func unconverted(img image.Image, b budget) (kernels.Buffer, error) {
	if u := raster.NewUnpacker(img); u != nil {
		return u, nil
	}
	return converted(img, b)
}

func converted(img image.Image, b budget) (*raster.Image, error) {
	if err := b.check(raster.CopiedBytes(img)); err != nil {
		return nil, err
	}
	return raster.From(img)
}

// apply returns the result for src, which stands for img. packs says that the program can write to a [raster.Packer].
func (p *Program) apply(ctx context.Context, img image.Image, src kernels.Buffer, packs bool) (image.Image, error) {
	held := p.out.Bytes()
	if _, isWhole := src.(*raster.Image); isWhole {
		held += raster.CopiedBytes(img)
	}
	if err := p.budget.check(held); err != nil {
		return nil, err
	}
	origin := img.Bounds().Min
	if _, isRaster := img.(*raster.Image); packs && !isRaster {
		if dst := raster.NewPacker(p.out, origin); dst != nil {
			if err := p.Run(ctx, dst, src); err != nil {
				return nil, err
			}
			return like(img, dst.Image()), nil
		}
	}
	dst := &raster.Image{Format: p.out, Pix: pages.Dirty(int(p.out.Bytes())), Stride: p.out.RowBytes(), Origin: origin}
	if err := p.Run(ctx, dst, src); err != nil {
		return nil, err
	}
	if _, isRaster := img.(*raster.Image); isRaster {
		return dst, nil
	}
	return like(img, dst.Std()), nil
}

// like returns a gray result as a mask if model is one.
func like(model, result image.Image) image.Image {
	switch model.(type) {
	case *image.Alpha, *image.Alpha16:
		switch mask := result.(type) {
		case *image.Gray:
			return (*image.Alpha)(mask)
		case *image.Gray16:
			return (*image.Alpha16)(mask)
		}
	}
	return result
}
