package cpu

import (
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu/simd"
	"github.com/gpuimg/gpuimg/raster"
)

// affineBlock is the side of a square of the result whose input stays in cache at any angle.
const affineBlock = 64

func newAffine(routines *simd.Set, op kernels.Affine, in raster.Format) primitive {
	m := affineMap{op, in}
	switch {
	case !op.Copies():
		return &affineGather{m, newEnds(routines, op.Ends, in), bilinearFor(in.Channels)}
	case op.X.PerColumn == kernels.OnePixel && op.X.PerRow == 0 && op.Y.PerColumn == 0 && op.Y.PerRow == kernels.OnePixel:
		return shift{op}
	}
	return &affineCopy{m, pixelCopierFor(in.PixelBytes())}
}

// affineMap is what the forms of [kernels.Affine] that turn the image share.
type affineMap struct {
	op   kernels.Affine
	from raster.Format
}

func (m *affineMap) reads(out rect) rect {
	return rect{upTo(m.from.Width), m.op.Reads(out.y, m.from.Height)}
}

// shapeCosting has the halo of the whole image, so that the input is held and not made again for each tile.
func (m *affineMap) shapeCosting(cost int) shape {
	return shape{samples: 4096, rows: affineBlock, fewestRows: affineBlock, halo: raster.MaxSide, cost: cost}
}

func eachBlock(r rect, visit func(rect)) {
	for j := range ceilDiv(r.y.Len(), affineBlock) {
		for i := range ceilDiv(r.x.Len(), affineBlock) {
			visit(rect{part(r.x, i, affineBlock), part(r.y, j, affineBlock)})
		}
	}
}

// affineGather interpolates. Each block's input is first made float32, weighted and
// framed with zeros, so that the loop over pixels has no types and no edges.
type affineGather struct {
	affineMap
	ends
	bilinear bilinearFunc
}

// patchSide bounds the input of a block, and patchSlack is the samples that a [bilinearFunc] may slice past its last.
const patchSide, patchSlack = 2*affineBlock + 2, 8

func (p *affineGather) shape() shape { return p.shapeCosting(64) }

func (p *affineGather) patchSamples() int { return patchSide*patchSide*p.from.Channels + patchSlack }

func (p *affineGather) scratchBytes(rect) int64 {
	return floatBytes(1, p.patchSamples()) + floatBytes(1, affineBlock*p.from.Channels+patchSlack) + sliceBytes
}

func (p *affineGather) run(s *scratch, dst view, inputs []view) error {
	channels := p.from.Channels
	patch, line, row := take[float32](s, p.patchSamples()), take[float32](s, affineBlock*channels+patchSlack), s.table(1)
	eachBlock(dst.rect, func(b rect) {
		reach := rect{p.op.X.Reach(b.x, b.y), p.op.Y.Reach(b.x, b.y)}
		inside := rect{clip(reach.x, upTo(p.from.Width)), clip(reach.y, upTo(p.from.Height))}
		if inside.x.Len() <= 0 || inside.y.Len() <= 0 {
			for y := b.y.Lo; y < b.y.Hi; y++ {
				clear(dst.row(y, b.x))
			}
			return
		}
		stride := reach.x.Len() * channels
		if inside != reach {
			clear(patch[:stride*reach.y.Len()])
		}
		for y := inside.y.Lo; y < inside.y.Hi; y++ {
			row[0] = inputs[0].row(y, inside.x)
			p.load(patch[(y-reach.y.Lo)*stride+(inside.x.Lo-reach.x.Lo)*channels:][:inside.x.Len()*channels], row, identity, 0)
		}
		row[0] = raster.Cast[byte](line[:b.x.Len()*channels])
		for y := b.y.Lo; y < b.y.Hi; y++ {
			u, v := p.op.X.At(b.x.Lo, y)-int64(reach.x.Lo)*kernels.OnePixel, p.op.Y.At(b.x.Lo, y)-int64(reach.y.Lo)*kernels.OnePixel
			p.bilinear(line, patch, b.x.Len(), stride, u, v, p.op.X.PerColumn, p.op.Y.PerColumn)
			p.store(dst.row(y, b.x), row, identity)
		}
	})
	return nil
}

// bilinearFunc interpolates n pixels of src, from the position (u, v) on in steps of (du, dv).
type bilinearFunc func(dst, src []float32, n, stride int, u, v, du, dv int64)

func bilinearFor(channels int) bilinearFunc {
	return [...]bilinearFunc{bilinear[[1]float32], bilinear[[2]float32], bilinear[[3]float32], bilinear[[4]float32]}[channels-1]
}

// bilinear takes the pixel's type so that the number of channels is a constant.
func bilinear[Pixel [1]float32 | [2]float32 | [3]float32 | [4]float32](dst, src []float32, n, stride int, u, v, du, dv int64) {
	const dropped, unit = kernels.PositionBits - kernels.ShareBits, 1.0 / (1 << kernels.ShareBits)
	var pixel Pixel
	channels := len(pixel)
	for to := 0; to < n*channels; to, u, v = to+channels, u+du, v+dv {
		at := int(v>>kernels.PositionBits)*stride + int(u>>kernels.PositionBits)*channels
		right, down := int32(uint32(u)>>dropped), int32(uint32(v)>>dropped)
		fx, fy := float32(right)*unit, float32(down)*unit
		if right == 0 || down == 0 {
			onGridLine(dst[to:to+channels], src[at:], stride, fx, fy)
			continue
		}
		a, b, out := (*[patchSlack]float32)(src[at:at+patchSlack]), (*[patchSlack]float32)(src[at+stride:at+stride+patchSlack]), (*[4]float32)(dst[to:to+4])
		w00, w10, w01, w11 := (1-fx)*(1-fy), fx*(1-fy), (1-fx)*fy, fx*fy
		mix := func(c int) float32 { return (w00*a[c] + w10*a[channels+c]) + (w01*b[c] + w11*b[channels+c]) }
		// The compiler does not unroll loops.
		out[0] = mix(0)
		if channels > 1 {
			out[1] = mix(1)
		}
		if channels > 2 {
			out[2] = mix(2)
		}
		if channels > 3 {
			out[3] = mix(3)
		}
	}
}

// onGridLine interpolates one pixel where fx or fy is zero, without the neighbours that have no share.
func onGridLine(dst, src []float32, stride int, fx, fy float32) {
	next, share := len(dst), fx
	if fx == 0 {
		next, share = stride, fy
	}
	for c := range dst {
		if dst[c] = src[c]; share != 0 {
			dst[c] = (1-share)*src[c] + share*src[next+c]
		}
	}
}
