package main

import (
	"cmp"
	"slices"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels/auto"
)

// codecSeconds returns the time that one thread takes to read and to write a byte of a photograph's pixels.
func codecSeconds(t codec.Type) (read, write float64) {
	switch t {
	case codec.JPEG:
		return 1.5e-9, 1.4e-9
	case codec.PNG:
		return 5e-9, 3e-9
	case codec.TIFF:
		return 2e-9, 3e-9
	case codec.GIF, codec.WebP:
		return 8e-9, 12e-9
	}
	return 0.3e-9, 0.3e-9
}

// work describes so many frames of the file, filtered by prog.
func (t *task) work(prog *filter.Program, frames float64) auto.Work {
	read, _ := codecSeconds(t.in.Type())
	_, write := codecSeconds(t.fileType)
	w := auto.Work{Images: frames, Read: read * float64(t.in.Layout().Bytes()), Write: write * float64(prog.Output().Bytes())}
	w.Program, w.Rows = prog.Streamed()
	return w
}

// settle lets --device auto choose for this file, unless it has chosen already.
func (t *task) settle(prog *filter.Program, frames int) {
	if dev, ok := t.dev.(*auto.Job); ok {
		dev.Settle(1, t.work(prog, float64(frames)))
	}
}

// settle lets --device auto choose for the batch. It counts the files of other shards, and
// those that are done, so that a file's bytes depend neither on its shard nor on an interrupt.
func (b *batchRun) settle(all []item) {
	dev, ok := b.dev.(*auto.Job)
	if !ok {
		return
	}
	var works []auto.Work
	for _, s := range sampleOf(all) {
		// A file that fails is no work, and is reported in its turn.
		_ = b.withItem(b.job, s.item, func(t *task) error {
			prepared, err := t.prepare(b.filter, frameLayout{t.in.Layout(), t.in.Bilevel()})
			if err != nil {
				return err
			}
			works = append(works, t.work(prepared.Program, s.files*float64(t.in.frames)))
			return prepared.Close()
		})
	}
	dev.Settle(b.jobsFor(len(all)), works...)
}

// sampled is a file that stands for so many like it.
type sampled struct {
	item
	files float64
}

// sampleOf picks a few files, at even steps through the bytes of them all in order of size.
// A pipe has no bytes and is never picked, since it can be read only once.
func sampleOf(all []item) (sample []sampled) {
	// A look at a file must be cheap beside the share of the batch that it stands for.
	const mostSteps, leastStepBytes = 8, 1 << 20
	total := int64(0)
	for _, it := range all {
		total += it.bytes
	}
	step := float64(total) / float64(min(1+total/leastStepBytes, mostSteps))
	next := step / 2
	for _, it := range slices.SortedStableFunc(slices.Values(all), func(a, b item) int { return cmp.Compare(a.bytes, b.bytes) }) {
		s := sampled{item: it}
		for next -= float64(it.bytes); next < 0; next += step {
			s.files += step / float64(it.bytes)
		}
		if s.files > 0 {
			sample = append(sample, s)
		}
	}
	return sample
}
