package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// job is the flags of a command that makes one image from another.
type job struct {
	machine
	encoding
	reporting
}

func (j *job) addFlags(flags *pflag.FlagSet) {
	j.encoding.addFlags(flags)
	j.machine.addFlags(flags)
	j.reporting.addFlags(flags)
}

// with opens the input and then the device for work, and closes them afterwards.
func (j *job) with(cmd *cobra.Command, inPath, outPath string, work func(*task) error) error {
	defer j.limitHeap()()
	return j.withInput(cmd, inPath, outPath, func(t *task) error {
		return j.withDevice(func(dev kernels.Device) error {
			t.dev = dev
			return work(t)
		})
	})
}

func (j *job) withInput(cmd *cobra.Command, inPath, outPath string, work func(*task) error) (err error) {
	t := newTask(j, cmd, outPath)
	if t.fileType, err = j.typeFor(outPath); err != nil {
		return err
	}
	if t.in, err = openInput(cmd, inPath, &j.machine); err != nil {
		return err
	}
	defer t.in.close()
	t.fileType = cmp.Or(t.fileType, t.in.Type())
	return work(t)
}

// filterJob applies a filter to one file or to a batch.
type filterJob struct {
	job
	selection
	batch batching
}

func (j *filterJob) addFlags(flags *pflag.FlagSet) {
	j.selection.addFlags(flags)
	j.batch.addFlags(flags)
	j.job.addFlags(flags)
}

// operands accepts the named arguments and then IN and OUT, or for a batch any number of inputs.
func (j *filterJob) operands(first ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if j.batch.outDir != "" {
			return j.batch.checkOperands(cmd, first, args)
		}
		if err := j.batch.checkUnused(cmd.Flags()); err != nil {
			return err
		}
		err := operands(append(first[:len(first):len(first)], "IN", "OUT")...)(cmd, args)
		if len(args) > len(first)+2 {
			return fmt.Errorf("%w; for several inputs give --out-dir", err)
		}
		return err
	}
}

func (j *filterJob) run(cmd *cobra.Command, f filter.Filter, paths []string) error {
	f, err := j.restrict(f, j.files())
	switch {
	case err != nil:
		return err
	case j.batch.outDir != "":
		return j.runBatch(cmd, f, paths)
	}
	if info, err := os.Stat(paths[0]); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory; to filter the images in it, give --out-dir", paths[0])
	}
	return j.with(cmd, paths[0], paths[1], func(t *task) error {
		if err := t.filterFile(f); err != nil {
			return err
		}
		return j.report(cmd, paths[1] == standardStream, t.summary())
	})
}

// aboutUnlessUsage names the input in an error that is not a parameter's fault.
func aboutUnlessUsage(name string, err error) error {
	if errors.Is(err, fault.ErrParameter) {
		return err
	}
	return fault.About(name, err)
}
