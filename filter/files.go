package filter

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"syscall"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/memory"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// Files gives parameters such as a kernel or a depth map the files that they
// name. The zero value opens none, so that a chain from a stranger reads nothing.
type Files struct {
	Open   func(name string) (io.ReadCloser, error)
	Limits codec.Limits
}

// read hands the named file to use, and names it in any error.
func (f Files) read(name string, use func(r *bufio.Reader) error) error {
	if f.Open == nil {
		return fmt.Errorf("%w: %q names a file, and only a Parser with Files opens those", fault.ErrParameter, name)
	}
	file, err := f.Open(name)
	if err == nil {
		err = errors.Join(use(bufio.NewReader(file)), file.Close())
	}
	return fault.About(name, err)
}

// Image reads the named file, which must have one frame.
func (f Files) Image(name string) (m image.Image, err error) {
	err = f.read(name, func(r *bufio.Reader) error {
		whole, _, err := f.decode(r, func(format raster.Format) error { return f.budget().check(format.Bytes()) })
		if err == nil {
			m = whole
		}
		return err
	})
	return m, err
}

// decode reads a whole image, once admit has accepted its format.
func (f Files) decode(r io.Reader, admit func(raster.Format) error) (*raster.Image, codec.Type, error) {
	file, err := codec.NewReader(r, f.Limits)
	switch {
	case err != nil:
	case file.Frames() > 1:
		err = fmt.Errorf("%w: it has %d frames or pages; save one of them by itself", fault.ErrUnsupported, file.Frames())
	default:
		err = admit(file.Layout())
	}
	if err != nil {
		return nil, 0, err
	}
	m, err := raster.ReadAll(file)
	return m, file.Type(), err
}

func (f Files) budget() budget { return budget{limit: cmp.Or(f.Limits.MaxBytes, memory.Default())} }

// fileParam declares a value that is loaded from the text given, once every parameter is set.
func fileParam(name, kind, help string, isSet func() bool, load func(f Files, text string) error) Param {
	text := ""
	return Param{
		Name: name, Help: help, kind: kind, accepts: help,
		show: func() string { return text },
		parse: func(given string) bool {
			text = given
			return given != ""
		},
		valid: func() bool { return text != "" || isSet() },
		load: func(f Files) error {
			if text == "" {
				return nil
			}
			return load(f, text)
		},
	}
}

// presence says whether a parameter that names a file must be given.
type presence bool

const required, mayBeAbsent presence = true, false

func imageParam(name string, m *image.Image, need presence, help string) Param {
	return fileParam(name, "file", help, func() bool { return need == mayBeAbsent || *m != nil }, func(f Files, path string) error {
		var err error
		*m, err = f.Image(path)
		return err
	})
}

func matrixParam(m **sparse.Matrix) Param {
	const help = "a Matrix Market file with a row and a column for each pixel"
	return fileParam("matrix", "file", help, func() bool { return *m != nil }, func(f Files, path string) error {
		return f.read(path, func(r *bufio.Reader) (err error) {
			if *m, err = sparse.ReadMatrixMarket(r, f.budget().limit); err == nil {
				(*m).Origin = path + ": " + (*m).Origin
			}
			return err
		})
	})
}

const kernelHelp = "rows such as '1 2 1; 2 4 2; 1 2 1', or a text, CSV, .npy or image file"

// fromPicture turns the brightness of a picture's pixels into weights.
type fromPicture func(sparse.Kernel) sparse.Kernel

func kernelParam(name string, k *sparse.Kernel, need presence, weigh fromPicture, help string) Param {
	return fileParam(name, "rows|file", help, func() bool { return need == mayBeAbsent || k.Weights != nil }, func(f Files, text string) (inlineErr error) {
		if *k, inlineErr = sparse.ParseKernel(text); inlineErr == nil {
			return nil
		}
		err := f.read(text, func(r *bufio.Reader) (err error) {
			*k, err = f.readKernel(r, weigh)
			return err
		})
		if noFile := f.Open == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG); noFile && !looksLikePath(text) {
			return fmt.Errorf("%s: %w", name, inlineErr)
		}
		return err
	})
}

// looksLikePath reports whether text ends in an extension, or is one word that is no number.
func looksLikePath(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return errors.Is(err, strconv.ErrSyntax) && pathPattern.MatchString(text)
}

var pathPattern = regexp.MustCompile(`\.[A-Za-z][A-Za-z0-9]+$|^[^\s,;]*[_A-Za-z][^\s,;]*$`)

func (f Files) readKernel(r *bufio.Reader, weigh fromPicture) (sparse.Kernel, error) {
	if !codec.Recognizes(r) {
		return sparse.ReadKernel(r)
	}
	var k sparse.Kernel
	m, fileType, err := f.decode(r, func(format raster.Format) error {
		if k.Width, k.Height = format.Width, format.Height; max(k.Width, k.Height) > sparse.MaxKernelSide {
			return k.Validate()
		}
		return nil
	})
	switch {
	case err != nil:
		return k, err
	case fileType == codec.NPY && m.Channels > 1:
		return k, fmt.Errorf("%w: the array has %d channels; a kernel has two axes", fault.ErrUnsupported, m.Channels)
	}
	k.Weights = brightness(m)
	if fileType == codec.NPY {
		return k, k.Validate()
	}
	if slices.Max(k.Weights) == 0 {
		return k, fmt.Errorf("%w: the picture is all black or transparent; draw the kernel light on dark", fault.ErrUnsupported)
	}
	return weigh(k), nil
}

// brightness returns, for each pixel, the mean of its colours times any opacity.
func brightness(m *raster.Image) []float64 {
	values, row := make([]float64, 0, m.Pixels()), make([]float64, m.RowSamples())
	for y := range m.Height {
		m.Load(row, 0, y)
		for p := range slices.Chunk(row, m.Channels) {
			v := 0.0
			for _, colour := range p[:m.Colors()] {
				v += colour / float64(m.Colors())
			}
			if m.Alpha != raster.NoAlpha {
				v *= p[m.Channels-1] / m.Sample.White()
			}
			values = append(values, v)
		}
	}
	return values
}
