package cuda

import (
	"context"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// fourierPasses transforms the rows and then the columns, or for the real inverse the columns first.
func (p *program) fourierPasses(l *lane, op kernels.Fourier, inputs []raster.Format, out raster.Format) []pass {
	t, in := fourierTables{p, l}, inputs[0]
	rows := t.pass(op, t.rowsOf(op, in, out), out)
	switch {
	case !op.Columns:
		return []pass{rows}
	case op.Real && op.Inverse:
		return []pass{t.pass(op, columnsOf(in, len(inputs) > 1), in), rows}
	}
	return []pass{rows, t.pass(op, columnsOf(out, false), out)}
}

func (t fourierTables) pass(op kernels.Fourier, job lines, out raster.Format) pass {
	if op.Inverse {
		job.in.imaginary = -1
		job.out.real /= float32(job.length)
		job.out.imaginary = -job.out.real
	}
	plan := t.plan(job)
	return pass{
		format: out, reads: kernels.Fourier{Columns: job.columns}.Reads, kernel: fourierKernel, atOnce: job.columns,
		enqueue: func(_ context.Context, l *lane, p *pass, _ kernels.Span) { plan.start(l, p.function) },
	}
}

func columnsOf(f raster.Format, gained bool) lines {
	job := lines{length: f.Height, count: f.Width, channels: 1, columns: true, in: points(f.Height), out: points(f.Height)}
	if gained {
		job.in.form = gainedForm
	}
	return job
}

// rowsOf describes the transform of the rows. Real rows of even width that
// fit in a block take half the work, as pairs of samples.
func (t fourierTables) rowsOf(op kernels.Fourier, in, out raster.Format) lines {
	if !op.Real {
		return lines{length: in.Width, count: in.Height, channels: 1, in: points(in.Width), out: points(in.Width)}
	}
	image := in
	if op.Inverse {
		image = out
	}
	job := lines{length: image.Width, count: image.Height, channels: image.Channels}
	samples, spectrum := points(image.Width), points(image.Width/2+1)
	samples.form, samples.channelStep = realForm, int32(image.Sample.Size())
	samples.step = samples.channelStep * int32(image.Channels)
	if half := image.Width / 2; image.Width%2 == 0 && paddedLength(half) <= t.longestLane(1) {
		job.length, job.tangle = half, t.tangle(half)
		samples.form, samples.count = pairedForm, int32(half)
		spectrum.form, spectrum.count = tangledForm, int32(half)
		if image.Channels == 1 && image.Sample == raster.Float32 {
			samples = points(half)
		}
	} else if op.Inverse {
		spectrum.form, spectrum.count = mirroredForm, samples.count
	}
	if job.in, job.out = samples, spectrum; op.Inverse {
		job.in, job.out = spectrum, samples
	}
	if job.tangle != 0 {
		job.out.real, job.out.imaginary = 0.5, 0.5
	}
	return job
}
