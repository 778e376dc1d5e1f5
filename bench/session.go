package main

import (
	"context"
	"errors"
	"image"
	"image/draw"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/disintegration/imaging"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// session holds what the rows of a suite share. It keeps only the latest
// picture, so rows with the same input belong together.
type session struct {
	options
	device kernels.Device
	dir    string
	python *interpreter

	gray   *image.Gray // the photograph, once a row has needed it
	drawn  picture
	image  *raster.Image
	shared string // the file that holds image for Python, if any
	// rowResources are released when the row ends.
	rowResources []io.Closer
}

func newSession(o options, open func(options) (kernels.Device, error)) (*session, error) {
	device, err := open(o)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gpuimg-bench")
	if err == nil {
		err = os.CopyFS(dir, pythonSources)
	}
	return &session{options: o, device: device, dir: dir}, err
}

func (s *session) path(name string) string { return filepath.Join(s.dir, name) }

var errNoPhotograph = errors.New("there is no photograph; name one with -photo")

// loadPhotograph makes in the latest picture, if it comes from a file.
func (s *session) loadPhotograph(ctx context.Context, in picture) error {
	if in.content < photograph || s.drawn == in {
		return nil
	}
	if err := s.decodePhotograph(); err != nil {
		return err
	}
	m, err := in.develop(ctx, s.gray)
	if err == nil {
		s.drawn, s.image = in, m
	}
	return err
}

func (s *session) decodePhotograph() error {
	if s.gray != nil {
		return nil
	}
	if s.photo == "" {
		return errNoPhotograph
	}
	photo, err := imaging.Open(s.photo)
	if err != nil {
		return err
	}
	gray := image.NewGray(photo.Bounds())
	inBands(gray.Rect.Dy(), func(top, bottom int) {
		draw.Draw(gray, image.Rect(0, top, gray.Rect.Dx(), bottom), photo, image.Pt(0, top), draw.Src)
	})
	s.gray = gray
	return nil
}

func (s *session) pixels(in picture) *raster.Image {
	if s.drawn != in {
		s.drawn, s.image = in, in.draw()
	}
	return s.image
}

// share returns the path of a file of in's samples. Peers do not weight by
// alpha, so they get colour already multiplied by it.
func (s *session) share(in picture) (string, error) {
	path := s.path(in.String())
	if path == s.shared {
		return path, nil
	}
	os.Remove(s.shared)
	s.shared = path
	m := s.pixels(in)
	if in.varyingAlpha {
		straight := m
		m = fill(premultiplied(in.Format), func(row []float64, y int) { loadPremultiplied(row, straight, y) })
	}
	return path, os.WriteFile(path, m.Pix, 0o600)
}

func premultiplied(f raster.Format) raster.Format {
	if f.Alpha == raster.Straight {
		f.Alpha = raster.Premultiplied
	}
	return f
}

// ask passes r to Python. A peer that fails ends that process, which may hold a
// broken GPU context, and the next request starts another.
func (s *session) ask(ctx context.Context, r request) (median time.Duration, err error) {
	if s.python == nil {
		if s.python, err = startInterpreter(ctx, s.options, s.dir); err != nil {
			return 0, err
		}
	}
	if median, err = s.python.ask(r); err != nil {
		s.python.close()
		s.python = nil
	}
	return median, err
}

func (s *session) closeAfterRow(c io.Closer) { s.rowResources = append(s.rowResources, c) }

func (s *session) endRow() error {
	var err error
	for _, c := range slices.Backward(s.rowResources) {
		err = errors.Join(err, c.Close())
	}
	s.rowResources = nil
	return err
}

func (s *session) close() error {
	if s.python != nil {
		s.python.close()
	}
	err := os.RemoveAll(s.dir)
	if device, ok := s.device.(io.Closer); ok {
		err = errors.Join(err, device.Close())
	}
	return err
}
