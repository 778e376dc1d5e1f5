package main

import (
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"slices"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/memory"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sat"
	"github.com/spf13/cobra"
)

// tableJob is the sat command.
type tableJob struct {
	machine
	encoding
	sums        sat.Sums
	rects       rectangles
	json, force bool
}

func newSatCommand() *cobra.Command {
	var j tableJob
	cmd := &cobra.Command{
		Use:   "sat [flags] IN [OUT]",
		Short: "Print sums, means and deviations, or write a summed-area table",
		Long: "Print the sum, mean and deviation of each channel of an image, or of rectangles in it.\n\n" +
			"With OUT, write its summed-area table instead: the numbers in a .npy file, or else a picture of them.",
		Example: "  gpuimg sat --rect 10,10,40,20 in.png",
		Args:    inAndMaybeOut,
		RunE:    func(cmd *cobra.Command, args []string) error { return j.run(cmd, args[0], append(args, "")[1]) },
	}
	flags := cmd.Flags()
	flags.Var(&j.rects, "rect", "a rectangle to describe; may be repeated")
	flags.BoolVar(&j.json, "json", false, "print the figures as JSON")
	flags.BoolVar(&j.sums.Squared, "squared", false, "write the table of the squares")
	flags.BoolVar(&j.sums.Tilted, "tilted", false, "write the table turned by 45 degrees")
	flags.BoolVar(&j.force, "force", false, "let OUT replace a picture")
	j.addTypeFlags(flags)
	j.machine.addFlags(flags)
	return cmd
}

func (j *tableJob) run(cmd *cobra.Command, inPath, outPath string) error {
	fileType, err := j.outputType(inPath, outPath)
	if err != nil {
		return err
	}
	in, err := openStill(cmd, inPath, &j.machine)
	if err != nil {
		return err
	}
	defer in.close()
	for _, r := range j.rects {
		if err := sat.CheckRect(r, image.Rect(0, 0, in.Layout().Width, in.Layout().Height)); err != nil {
			return fmt.Errorf("--rect: %w", err)
		}
	}
	if err := memory.Check(j.peakBytes(in, outPath != ""), j.memory()); err != nil {
		return fault.About(in.name, err)
	}
	dev, release, err := j.open()
	if err != nil {
		return err
	}
	defer func() { _ = release() }()

	var rows raster.RowReader = in
	if outPath != "" {
		whole, err := j.writeTable(cmd, dev, in, outPath, fileType)
		if err != nil || len(j.rects) == 0 && !j.json {
			return fault.About(in.name, err)
		}
		rows = raster.NewCursor(whole)
	}
	figures, err := describe(cmd.Context(), dev, rows, j.rects)
	if err != nil {
		return fault.About(in.name, err)
	}
	if outPath == standardStream {
		return figures.print(cmd.ErrOrStderr(), j.json)
	}
	return figures.print(cmd.OutOrStdout(), j.json)
}

// outputType checks OUT and returns its format, which is .npy unless the flag or the extension says otherwise.
func (j *tableJob) outputType(inPath, path string) (codec.Type, error) {
	if path == "" && j.sums != (sat.Sums{}) {
		return 0, badUsage{errors.New("--squared and --tilted describe the table, so give an OUT for it")}
	}
	t, err := j.typeFor(path)
	if t == 0 {
		t = codec.NPY
	}
	if err == nil && !j.force && path != standardStream && holdsPicture(path, inPath, t) {
		return 0, fmt.Errorf("%s exists and would be replaced by a table; give --force, or describe one image at a time", path)
	}
	return t, err
}

// holdsPicture reports whether a file that a table of type t would replace holds a picture, and not an earlier table.
func holdsPicture(path, inPath string, t codec.Type) bool {
	if !holdsData(path) {
		return false
	}
	if t != codec.NPY || sameFile(path, inPath) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	r, err := codec.NewReader(file, codec.Limits{MaxPixels: math.MaxInt64, MaxBytes: memory.Default()})
	if err != nil {
		return !errors.Is(err, fault.ErrCorrupt)
	}
	top := raster.New(r.Layout().WithHeight(1))
	return top.Sample.Size() < 8 || r.ReadRows(top) != nil || slices.Max(top.Pix) != 0
}

// peakBytes estimates the memory of the job.
func (j *tableJob) peakBytes(in *input, writesTable bool) int64 {
	// Tables and scratch for a band come to so many rows of 64-bit values, however long a row is.
	const workingRows = 8
	f := in.Layout()
	wide := f.WithSample(raster.Uint64)
	total := in.HeldBytes() + wide.WithHeight(workingRows).Bytes()
	if writesTable {
		total += f.Bytes() + wide.Bytes()
	}
	if writesTable && widensForTable(f.Sample) {
		total += wide.Bytes()
	}
	return total
}

// widensForTable reports whether a table is made from a copy of such samples in int64.
func widensForTable(s raster.Sample) bool { return !s.IsNative() && !s.IsFloat() }

// writeTable returns the image, which it has read whole.
func (j *tableJob) writeTable(cmd *cobra.Command, dev kernels.Device, in *input, path string, t codec.Type) (*raster.Image, error) {
	whole, err := raster.ReadAll(in)
	if err != nil {
		return nil, err
	}
	table, err := sat.Apply(cmd.Context(), dev, whole, j.sums)
	if err != nil {
		return nil, err
	}
	options := codec.Options{Quality: j.quality, Threads: j.threads}
	if t.Holds(table.Sample) {
		options.Metadata = in.Metadata()
	} else {
		table = pictureOf(table, whole.Colors())
	}
	_, err = writeImage(cmd, path, func(w io.Writer) (*codec.Writer, error) { return codec.NewWriter(w, t, table.Format, options) },
		func(out *output) error { return out.WriteRows(table) })
	return whole, err
}

// pictureOf shows a table's first channels in 8 bits, from its least finite value to its greatest.
func pictureOf(table *raster.Image, colours int) *raster.Image {
	f := table.WithSample(raster.Uint8)
	f.Channels = colours
	row, low, high := make([]float64, table.RowSamples()), 0.0, math.SmallestNonzeroFloat64
	load := func(y int) []float64 {
		table.Load(row, 0, y)
		for i := range f.RowSamples() {
			row[i] = row[i/colours*table.Channels+i%colours]
		}
		return row[:f.RowSamples()]
	}
	for y := range f.Height {
		for _, v := range load(y) {
			if isFinite(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	picture := raster.New(f)
	for y := range f.Height {
		levels := load(y)
		for i, v := range levels {
			levels[i] = (v - low) / (high - low) * math.MaxUint8
		}
		picture.Store(levels, 0, y)
	}
	return picture
}
