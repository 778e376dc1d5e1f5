package codec

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// StartsNPY reports whether the next bytes of in are those of a .npy file. It consumes none.
func StartsNPY(in *bufio.Reader) bool {
	head, _ := in.Peek(len(npyMagic))
	return string(head) == npyMagic
}

// ReadVector reads a .npy array of 1 to limit numbers along one axis, and returns
// them as one row. Booleans become 0 and 1.
func ReadVector(in io.Reader, limit int) (*raster.Image, error) {
	h, err := readNPYHeader(in, func(h *npyHeader, axes []string) error { return h.setLength(axes, limit) })
	if err != nil {
		return nil, endedEarly(err)
	}
	if h.Sample == raster.Uint8 {
		h.widen = nil
	}
	row := raster.New(h.Format)
	return row, endedEarly((&npyReader{h, in}).ReadRows(row))
}

func (h *npyHeader) setLength(axes []string, limit int) error {
	long := slices.DeleteFunc(slices.Clone(axes), func(axis string) bool { return axis == "1" })
	h.Width, _ = strconv.Atoi(append(long, "1")[0]) // the largest int on overflow
	h.Height, h.Channels = 1, 1
	switch {
	case len(long) > 1:
		return fmt.Errorf("%w: an array of shape (%.60s) is not a vector; save one column as a 1-D array", fault.ErrUnsupported, strings.Join(axes, ", "))
	case h.Width == 0:
		return corrupt("the array is empty; give at least one number")
	case h.Width > limit:
		return fmt.Errorf("%w: the array has %.30s numbers; give at most %d", fault.ErrTooLarge, long[0], limit)
	}
	return nil
}

// WriteVector writes at least one number as a 1-D .npy array.
func WriteVector[T raster.Number](out io.Writer, values []T) error {
	row := raster.RowOf(values)
	if _, err := out.Write(npyPreambleOf(row.Sample, fmt.Sprintf("%d,", len(values)))); err != nil {
		return err
	}
	return npyWriter{out}.WriteRows(row)
}
