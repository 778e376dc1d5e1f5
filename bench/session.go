package main

import (
	"context"
	"errors"
	"fmt"
	"image"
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

	scene  *image.NRGBA // the photograph, once a row has needed it
	drawn  picture
	image  *raster.Image
	planes *image.YCbCr // the same, if the picture is held so
	shared picture      // what Python was last given
	floor  [2][]byte    // the buffers of the copy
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
	if in = in.pixelsOnly(); in.content < photograph || s.drawn == in {
		return nil
	}
	if err := s.decodePhotograph(); err != nil {
		return err
	}
	m, err := in.develop(ctx, s.scene)
	if err == nil {
		s.keep(in, m)
	}
	return err
}

// keep makes m the latest picture, as its holder would give it back.
func (s *session) keep(in picture, m *raster.Image) {
	s.drawn, s.image = in, m
	if in.holder == "YCbCr" {
		s.planes = subsample(m)
		s.image, _ = raster.From(s.planes) // These planes are sound.
	}
}

func (s *session) decodePhotograph() error {
	if s.scene != nil {
		return nil
	}
	if s.photo == "" {
		return errNoPhotograph
	}
	photo, err := imaging.Open(s.photo)
	if err == nil {
		s.scene = imaging.Clone(photo)
	}
	return err
}

func (s *session) pixels(in picture) *raster.Image {
	if in = in.pixelsOnly(); s.drawn != in {
		s.keep(in, in.draw())
	}
	return s.image
}

// decoded returns in as the Go type that holds it.
func (s *session) decoded(in picture) image.Image {
	if m := s.pixels(in); in.holder != "YCbCr" {
		return m.Std()
	}
	return s.planes
}

// share returns the path of a file of in's samples. Peers do not weight by
// alpha, so they get colour already multiplied by it.
func (s *session) share(in picture) (string, error) {
	path := s.path(in.fileName())
	if in == s.shared {
		return path, nil
	}
	os.Remove(s.path(s.shared.fileName()))
	s.shared = in
	m := s.pixels(in)
	if in.varyingAlpha && !in.sharedStraight {
		straight := m
		m = fill(premultiplied(in.Format), func(row []float64, y int) { loadPremultiplied(row, straight, y) })
	}
	return path, os.WriteFile(path, m.Pix, 0o600)
}

func (p picture) fileName() string {
	return fmt.Sprint(p, " ", p.content, " ", p.sharedStraight, ".raw")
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
	if median, err = s.python.ask(r); err != nil && !errors.Is(err, errSkipped) {
		s.python.close()
		s.python = nil
	}
	return median, err
}

func (s *session) closeAfterRow(c io.Closer) { s.rowResources = append(s.rowResources, c) }

func (s *session) endRow(ctx context.Context) (err error) {
	if s.python != nil {
		_, err = s.ask(ctx, request{})
	}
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
