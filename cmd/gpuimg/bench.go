package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/timing"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sat"
	"github.com/spf13/cobra"
)

const benchBudget = 500 * time.Millisecond

// benchResult holds median times. Resident data is already in the device's
// memory; the host time includes any transfers.
type benchResult struct {
	Device     string  `json:"device"`
	Input      string  `json:"input"`
	ResidentMS float64 `json:"resident_ms"`
	HostMS     float64 `json:"host_ms"`
}

func newBenchCommand(stepsHelp string) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bench [flags] 'CHAIN' IN",
		Short:   "Time a chain of filters, warm, without reading or writing files",
		Long:    "Time a chain of filters on an image in memory: warm, as the median of many runs.\nThe word sat, in place of a chain, times the summed-area table.\n\n" + stepsHelp,
		Example: "  gpuimg bench --device cpu 'blur sigma=3' in.png",
		Args:    operands("CHAIN", "IN"),
	}
	var m machine
	parse := addChainFlags(cmd.Flags(), &m)
	m.addFlags(cmd.Flags())
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		w := timed{compile: compileTable, isTable: true}
		if strings.TrimSpace(args[0]) != "sat" {
			chain, err := parse(args[0])
			if err != nil {
				return err
			}
			w = timed{compile: func(dev kernels.Device, f raster.Format) (program, error) {
				return filter.Compile(dev, f, chain, filter.MaxMemory(m.memory()), filter.MaxPixels(m.maxPixels))
			}}
		}
		r, err := bench(cmd, &m, w, args[1])
		switch {
		case err != nil:
			return err
		case *asJSON:
			return json.NewEncoder(cmd.OutOrStdout()).Encode(r)
		}
		return printLines(cmd, fmt.Sprintf("%s on %s: %.3f ms resident, %.3f ms from host memory to host memory", r.Input, r.Device, r.ResidentMS, r.HostMS))
	}
	return cmd
}

// program is a compiled chain or table.
type program interface {
	Output() raster.Format
	Run(ctx context.Context, dst, src kernels.Buffer) error
}

// timed is the work that bench times.
type timed struct {
	compile func(kernels.Device, raster.Format) (program, error)
	isTable bool
}

func compileTable(dev kernels.Device, f raster.Format) (program, error) {
	return sat.Compile(dev, f, sat.Sums{})
}

func bench(cmd *cobra.Command, m *machine, w timed, path string) (r benchResult, err error) {
	in, err := openStill(cmd, path, m)
	if err != nil {
		return r, err
	}
	defer in.close()
	dev, release, err := m.openWarm(cmd.Context())
	if err != nil {
		return r, err
	}
	defer func() { _ = release() }() // this frees the program and the buffers too
	format, held := in.Layout(), in.Layout().Bytes()
	if w.isTable && widensForTable(format.Sample) {
		format = format.WithSample(raster.Int64)
		held += format.Bytes()
	}
	prog, err := w.compile(dev, format)
	if err != nil {
		return r, aboutUnlessUsage(in.name, err)
	}
	if held+prog.Output().Bytes() > m.memory() {
		return r, fault.About(in.name, fmt.Errorf("%w: the image and its result pass the memory limit", fault.ErrMemoryLimit))
	}
	src, err := raster.ReadAll(in)
	if err != nil {
		return r, err
	}
	src = inFormat(src, format)
	if r.HostMS, err = timeRuns(cmd.Context(), prog, raster.New(prog.Output()), src); err != nil {
		return r, err
	}
	r.Device, r.Input, r.ResidentMS = dev.Name(), in.Layout().String(), r.HostMS
	if gpu, ok := dev.(kernels.Allocator); ok {
		r.ResidentMS, err = timeResident(cmd.Context(), gpu, w, src)
	}
	return r, err
}

// inFormat returns src with the sample type of f. Integers past 2^53 are rounded, which changes no time.
func inFormat(src *raster.Image, f raster.Format) *raster.Image {
	if src.Format == f {
		return src
	}
	dst, row := raster.New(f), make([]float64, f.RowSamples())
	for y := range f.Height {
		src.Load(row, 0, y)
		dst.Store(row, 0, y)
	}
	return dst
}

func timeResident(ctx context.Context, dev kernels.Allocator, w timed, src *raster.Image) (float64, error) {
	if !w.isTable && !src.Sample.IsNative() {
		// A filter on a device takes such samples as float32.
		cast, err := filter.Apply(ctx, src, filter.Depth{Sample: raster.Float32})
		if err != nil {
			return 0, err
		}
		src = cast.(*raster.Image)
	}
	prog, err := w.compile(dev, src.Format)
	if err != nil {
		return 0, err
	}
	in, err := dev.Alloc(src.Format)
	if err != nil {
		return 0, err
	}
	out, err := dev.Alloc(prog.Output())
	if err != nil {
		return 0, err
	}
	if err := in.Upload(ctx, src); err != nil {
		return 0, err
	}
	return timeRuns(ctx, prog, out, in)
}

func timeRuns(ctx context.Context, prog program, dst, src kernels.Buffer) (float64, error) {
	median, err := timing.Median(benchBudget, func() error { return prog.Run(ctx, dst, src) })
	return milliseconds(median), err
}
