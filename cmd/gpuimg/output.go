package main

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/outfile"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// encoding is the flags that say how the result is stored. A zero field was not given.
type encoding struct {
	fileType     codec.Type
	depth        depth
	valueRange   kernels.Range
	quality      int
	background   color.Color
	keepMetadata bool
	// anyExtension lets one that names no format pass.
	anyExtension bool
}

func (e *encoding) addFlags(flags *pflag.FlagSet) {
	e.addTypeFlags(flags)
	flags.Var(choiceOf(&e.depth, "", parseDepth, "1", "8", "16", "float"), "depth", "output depth: 1, 8, 16 or float (default the input's)")
	flags.Var(flagOf(&e.valueRange, "low,high", "", parseRange), "range", "the values that become black and white in the output")
	flags.Var(flagOf(&e.background, "color", "", filter.ParseColor), "background", "put transparent pixels on this colour (default white, where the format has no alpha)")
	flags.BoolVar(&e.keepMetadata, "keep-metadata", false, "keep the GPS position too")
}

func (e *encoding) addTypeFlags(flags *pflag.FlagSet) {
	names := []string{"png", "jpeg", "tiff", "gif", "bmp", "webp", "pnm", "npy"}
	flags.Var(choiceOf(&e.fileType, "", codec.ParseType, names...), "format", "output format: "+strings.Join(names, ", ")+" (default by OUT's extension)")
	flags.Var(flagOf(&e.quality, "int", "90", whole(1, 100)), "quality", "JPEG quality, from 1 to 100")
}

// typeFor returns the format that the flag or the path's extension asks for, or 0 for neither.
func (e *encoding) typeFor(path string) (codec.Type, error) {
	extension := filepath.Ext(path)
	if e.fileType != 0 || extension == "" || e.anyExtension {
		return e.fileType, nil
	}
	t, err := codec.ParseType(extension)
	if err != nil {
		return 0, badUsage{fault.About(path, fmt.Errorf("%w, as the extension or with --format", err))}
	}
	return t, nil
}

// output is an image file being written. Its errors name it.
type output struct {
	*codec.Writer
	name string
	busy time.Duration
}

func (o *output) WriteRows(src *raster.Image) error {
	defer track(&o.busy)()
	return fault.About(o.name, o.Writer.WriteRows(src))
}

func (o *output) next(f raster.Format, frame codec.Frame) error {
	defer track(&o.busy)()
	return fault.About(o.name, o.Next(f, frame))
}

// writeImage gives the file at path the rows that fill writes, or leaves it as
// it was. It returns the time spent on writing.
func writeImage(cmd *cobra.Command, path string, newEncoder func(io.Writer) (*codec.Writer, error), fill func(*output) error) (time.Duration, error) {
	o := &output{}
	var filled time.Time
	err := writeFile(cmd, path, func(sink io.Writer, name string) (err error) {
		o.name = name
		if o.Writer, err = newEncoder(sink); err != nil {
			return fault.About(name, err)
		}
		if err := fill(o); err != nil {
			_ = o.Close() // it can only add that rows are missing
			return err
		}
		filled = time.Now()
		return fault.About(name, o.Close())
	})
	return o.busy + time.Since(filled), err
}

// writeFile gives the file at path what fill writes, or leaves it as it was. The name is for fill's errors.
func writeFile(cmd *cobra.Command, path string, fill func(sink io.Writer, name string) error) error {
	if path == standardStream {
		return cmp.Or(fill(cmd.OutOrStdout(), "standard output"), cmd.Context().Err())
	}
	file, err := outfile.Create(path)
	if err != nil {
		return fault.About(path, err)
	}
	defer file.Discard()
	defer context.AfterFunc(cmd.Context(), file.Discard)()
	if err := cmp.Or(fill(file, path), cmd.Context().Err()); err != nil {
		return err
	}
	return fault.About(path, file.Commit())
}

// holdsData reports whether writing to path would replace a file that is not empty.
func holdsData(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}
