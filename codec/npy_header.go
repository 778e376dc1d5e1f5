package codec

import (
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	npyMagic = "\x93NUMPY"
	// maxNPYHeader is far more than the header of any array of plain numbers.
	maxNPYHeader = 1 << 16
)

var npySamples = [...]raster.Sample{
	raster.Uint8, raster.Uint16, raster.Uint32, raster.Uint64,
	raster.Int8, raster.Int16, raster.Int32, raster.Int64, raster.Float32, raster.Float64,
}

// npyCode returns NumPy's code for s, such as "u2": its name's initial and its size.
func npyCode(s raster.Sample) string { return s.String()[:1] + strconv.Itoa(s.Size()) }

// npyHeader describes an array.
type npyHeader struct {
	raster.Format
	itemBytes   int
	widen       func(row []byte) // nil when items are samples already
	bigEndian   bool
	fortran     bool
	channelAxis bool
}

// readNPYHeader leaves it to setShape to accept the array's axes.
func readNPYHeader(r io.Reader, setShape func(h *npyHeader, axes []string) error) (npyHeader, error) {
	var h npyHeader
	text, err := readNPYText(r)
	if err != nil {
		return h, err
	}
	// A structured type's descr is a list; it is matched as the empty string.
	descr, hasDescr := npyField(text, "descr", `(?:['"]([^'"]*)['"]|\[)`)
	order, hasOrder := npyField(text, "fortran_order", `(True|False)`)
	shape, hasShape := npyField(text, "shape", `\(((?:\s*\d+L?\s*,)*(?:\s*\d+L?)?)\s*\)`)
	if !hasDescr || !hasOrder || !hasShape {
		return h, corrupt("the npy header lacks a valid descr, fortran_order or shape")
	}
	h.fortran = order == "True"
	if err := h.setType(descr); err != nil {
		return h, err
	}
	err = setShape(&h, strings.FieldsFunc(shape, func(c rune) bool { return c < '0' || c > '9' }))
	return h, err
}

// readNPYText returns the Python dictionary that follows the version and its length.
func readNPYText(r io.Reader) (string, error) {
	var start [len(npyMagic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return "", err
	}
	version := start[len(npyMagic)]
	if version < 1 || version > 3 {
		return "", fmt.Errorf("%w: npy version %d; versions 1 to 3 are read", fault.ErrUnsupported, version)
	}
	var length [4]byte
	if _, err := io.ReadFull(r, length[:2*min(version, 2)]); err != nil {
		return "", err
	}
	n := binary.LittleEndian.Uint32(length[:])
	if n > maxNPYHeader {
		return "", corrupt("the npy header is too long")
	}
	text := make([]byte, n)
	_, err := io.ReadFull(r, text)
	return string(text), err
}

// npyField returns the group of the pattern that matches the value of key.
func npyField(text, key, pattern string) (string, bool) {
	match := regexp.MustCompile(`['"]` + key + `['"]\s*:\s*` + pattern).FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	return match[1], true
}

func (h *npyHeader) setType(descr string) error {
	h.bigEndian = strings.HasPrefix(descr, ">")
	code := strings.TrimLeft(descr, "<>|=")
	switch code {
	case "b1":
		h.Sample, h.itemBytes, h.widen = raster.Uint8, 1, widenBool
		return nil
	case "f2":
		h.Sample, h.itemBytes, h.widen = raster.Float32, 2, widenHalf
		return nil
	}
	for _, s := range npySamples {
		if code == npyCode(s) {
			h.Sample, h.itemBytes = s, s.Size()
			return nil
		}
	}
	return fmt.Errorf("%w: npy type %.20q; save plain integers, floats of up to 64 bits, or bool", fault.ErrUnsupported, descr)
}

func (h *npyHeader) setShape(axes []string) error {
	sizes := [3]int{2: 1}
	for i, digits := range axes[:min(len(axes), 3)] {
		// Digits fail to parse only by overflow, which gives the largest int: too large, as it should be.
		sizes[i], _ = strconv.Atoi(digits)
	}
	h.Height, h.Width, h.Channels, h.channelAxis = sizes[0], sizes[1], sizes[2], len(axes) == 3
	if len(axes) > 3 || min(h.Height, h.Width, h.Channels) < 1 || h.Channels > raster.MaxChannels {
		return fmt.Errorf("%w: an array of shape (%.60s) is not an image; use HxW, or HxWxC with 1 to 4 channels last",
			fault.ErrUnsupported, strings.Join(axes, ", "))
	}
	return nil
}

// npyPreamble returns what numpy.save puts before such an array.
func npyPreamble(f raster.Format, channelAxis bool) []byte {
	shape := fmt.Sprintf("%d, %d", f.Height, f.Width)
	if f.Channels > 1 || channelAxis {
		shape += fmt.Sprintf(", %d", f.Channels)
	}
	return npyPreambleOf(f.Sample, shape)
}

func npyPreambleOf(s raster.Sample, shape string) []byte {
	order := "<"
	if s.Size() == 1 {
		order = "|"
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, npyCode(s), shape)
	// Every header fits in 128 bytes, which keeps the data aligned to 64.
	const length = 128 - len(npyMagic) - 4
	return fmt.Appendf([]byte(npyMagic), "\x01\x00%c\x00%-*s\n", length, length-1, text)
}
