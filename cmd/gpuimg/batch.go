package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/outfile"
	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/internal/progress"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/spf13/cobra"
)

// batchRun is a batch under way, on one device.
type batchRun struct {
	*filterJob
	cmd    *cobra.Command
	filter filter.Filter
	dev    kernels.Device
	total  int

	mu  sync.Mutex
	bar *progress.Bar
	// misused counts the failures that are the flags' fault.
	finished, failed, misused int
	// large is the files that need more than their share of the memory.
	large []item
}

func (j *filterJob) runBatch(cmd *cobra.Command, f filter.Filter, paths []string) error {
	all, err := j.batch.plan(cmd, paths, j.fileType, j.opened)
	if err != nil {
		return err
	}
	items, err := j.batch.pending(all)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(j.batch.outDir, 0o777); err != nil {
		return fault.About(j.batch.outDir, err)
	}
	defer j.limitHeap()()
	return j.withDevice(func(dev kernels.Device) error {
		b := &batchRun{filterJob: j, cmd: cmd, filter: f, dev: dev, total: len(items), bar: j.newBar(cmd)}
		if len(items) > 0 {
			b.settle(all)
		}
		return b.run(items)
	})
}

// pending returns what this process has left to do, and clears away what a killed one left of its files.
func (b *batching) pending(all []item) (items []item, err error) {
	var own []string
	for i, it := range all {
		if !b.shard.has(i) {
			continue
		}
		own = append(own, it.out)
		switch info, err := os.Stat(it.out); {
		case it.err != nil || err != nil || !info.Mode().IsRegular():
		case b.skipExisting:
			continue
		case b.nested:
			return nil, badUsage{fmt.Errorf("%s lies among the inputs and would be replaced; give --skip-existing, or an --out-dir outside them", it.out)}
		}
		items = append(items, it)
	}
	outfile.Sweep(own)
	return items, nil
}

// jobsFor returns how many of so many files to work on at once.
func (b *batchRun) jobsFor(files int) int {
	return max(min(cmp.Or(b.batch.jobs, b.threads, runtime.GOMAXPROCS(0)), files), 1)
}

func (b *batchRun) run(items []item) error {
	err := b.share(items, b.jobsFor(len(items)))
	if err == nil {
		err = b.share(b.large, 1)
	}
	if b.bar.Clear(); err != nil || b.failed == 0 {
		return err
	}
	if b.misused == b.total {
		return badUsage{errors.New("the flags suit none of the files")}
	}
	return fmt.Errorf("%d of %d files failed", b.failed, b.total)
}

// share works on so many files at once, each with its part of the memory and of the codecs' threads.
func (b *batchRun) share(items []item, jobs int) error {
	if jobs > 1 {
		// A long file that started last would leave the other jobs idle.
		slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(b.bytes, a.bytes) })
	}
	part := b.job
	part.threads = ceil.Div(cmp.Or(b.threads, runtime.GOMAXPROCS(0)), jobs)
	part.maxMemory = max(b.memory()/int64(jobs), 1)
	return parallel.For(b.cmd.Context(), len(items), jobs, func(i int) error {
		done, err := b.filterOne(part, items[i])
		b.mu.Lock()
		defer b.mu.Unlock()
		if jobs > 1 && errors.Is(err, fault.ErrMemoryLimit) {
			b.large = append(b.large, items[i])
			return nil
		}
		return b.record(done, err)
	})
}

// withItem opens the input of one file for work, and closes it afterwards.
func (b *batchRun) withItem(j job, it item, work func(*task) error) error {
	if it.err != nil {
		return it.err
	}
	// An extension that names no format says nothing here, since the input chose it.
	if _, err := codec.ParseType(filepath.Ext(it.out)); err != nil {
		j.anyExtension = true
	}
	return j.withInput(b.cmd, it.in, it.out, func(t *task) error {
		t.dev = b.dev
		return work(t)
	})
}

func (b *batchRun) filterOne(j job, it item) (done report, err error) {
	err = b.withItem(j, it, func(t *task) error {
		if err := os.MkdirAll(filepath.Dir(it.out), 0o777); err != nil {
			return fault.About(it.out, err)
		}
		err := t.filterFile(b.filter)
		done = t.summary()
		return err
	})
	done.File = it.in
	return done, fault.About(it.in, err)
}

func (b *batchRun) record(done report, err error) error {
	if b.cmd.Context().Err() != nil {
		return b.cmd.Context().Err()
	}
	b.finished++
	defer b.bar.Set(float64(b.finished) / float64(b.total))
	if err != nil || b.prints(done) {
		b.bar.Clear()
	}
	if err == nil {
		return b.report(b.cmd, false, done)
	}
	if b.failed++; errors.Is(err, fault.ErrParameter) {
		b.misused++
	}
	printError(b.cmd.ErrOrStderr(), err)
	return nil
}
