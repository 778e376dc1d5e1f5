package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // Outputs are checked with decoders other than gpuimg's.
	_ "image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// libvips saves PNG fastest with the first. The second is what gpuimg makes of a camera's JPEG.
	vipsFastPNG, vipsJPEG = "[compression=1,filter=up]", "[Q=90,subsample-mode=on]"
	// mirrored starts the name of a picture that is larger than the photograph.
	mirrored = "mirrored "
)

// commandRow times whole processes that filter a photograph, from and to files with that extension.
func commandRow(arguments, extension string, peers []entrant, targets ...target) row {
	in := newPicture("photograph"+extension, 3, raster.Uint8, raster.NoAlpha).sized(4000, 3000)
	ours := command("gpuimg", tolerance{}, func(o options, in, out string) []string { return gpuimgLine(o, arguments, in, out) })
	return row{"gpuimg " + arguments, in, ours, command("cp", tolerance{}, copyLine), peers, targets}
}

func gpuimgLine(o options, arguments string, files ...string) []string {
	return slices.Concat([]string{o.gpuimg}, strings.Fields(arguments), []string{"--device", "cpu", "--threads", strconv.Itoa(o.threads)}, files)
}

func copyLine(_ options, in, out string) []string { return []string{"cp", in, out} }

// arrayRow times whole processes that read a .npy file. Any array that they write
// goes to the null device, which keeps the disk's speed out of the figure.
func arrayRow(name string, writes bool, in picture) row {
	in.holder = ".npy"
	work := "gpuimg " + name + " IN.npy"
	if writes {
		work += " OUT.npy"
	}
	ours := onArray("gpuimg", func(o options, in, out string) []string {
		if writes {
			return gpuimgLine(o, name+" --format npy", in, out)
		}
		return gpuimgLine(o, name, in)
	})
	return row{work: work, input: in, ours: ours, floor: onArray("cp", copyLine)}
}

func onArray(name string, line commandLine) entrant {
	return entrant{name: name, prepare: func(ctx context.Context, s *session, in picture) (*runner, error) {
		src, err := s.file(in)
		return s.process(ctx, line(s.options, src, os.DevNull), os.DevNull), err
	}}
}

// file returns the path of the file that holds in.
func (s *session) file(in picture) (string, error) {
	path := s.path(fmt.Sprint(in, " ", in.content, in.holder))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	t, err := codec.ParseType(in.holder)
	if err != nil {
		return "", err
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	w, err := codec.NewWriter(file, t, in.Format, codec.Options{})
	if err == nil {
		err = errors.Join(w.WriteRows(s.pixels(in)), w.Close())
	}
	return path, errors.Join(err, file.Close())
}

// vipsBlur saves with the given options, such as "[Q=90]".
func vipsBlur(name string, sigma float64, saveOptions string) entrant {
	// Its kernel stops at 1.8 sigma, and it repeats the edge.
	limit := tolerance{worst: 35, mean: 1.5, margin: int(math.Ceil(3 * sigma))}
	return command(name, limit, func(o options, in, out string) []string {
		return vipsLine(o, "gaussblur", in, out+saveOptions, fmt.Sprint(sigma))
	})
}

func vipsLine(o options, operation, in, out string, arguments ...string) []string {
	return slices.Concat([]string{o.vips, operation, in, out}, arguments, []string{"--vips-concurrency", strconv.Itoa(o.threads)})
}

// needingVips skips e when there is no libvips to run.
func needingVips(e entrant) entrant {
	return entrant{e.name, e.tolerance, func(ctx context.Context, s *session, in picture) (*runner, error) {
		if s.vips == "" {
			return nil, errSkipped
		}
		return e.prepare(ctx, s, in)
	}}
}

// commandLine gives the words of a command that reads one file and writes another.
type commandLine func(o options, in, out string) []string

// command returns the entrant that runs the process that line describes.
func command(name string, limit tolerance, line commandLine) entrant {
	return entrant{name, limit, func(ctx context.Context, s *session, in picture) (*runner, error) {
		src, err := s.photograph(ctx, in)
		if err != nil {
			return nil, err
		}
		dst := s.path(name + cmp.Or(in.result, filepath.Ext(src)))
		r := s.process(ctx, line(s.options, src, dst), dst)
		if in.isFile() {
			r.output = everyNthRow(func() (*raster.Image, error) { return readImage(dst) })
		}
		return r, nil
	}}
}

// process returns the runner of a command that writes the file dst.
func (s *session) process(ctx context.Context, args []string, dst string) *runner {
	r := goRunner(func() error { return execute(ctx, args...) }, func() (*raster.Image, error) { return decodeFile(dst) })
	r.first = func() (footprint, error) {
		peak, err := peakMemory(ctx, args, s.path("peak"))
		if err != nil {
			return footprint{}, err
		}
		info, err := os.Stat(dst)
		if err != nil {
			return footprint{}, err
		}
		return footprint{fileBytes: info.Size(), peakBytes: peak}, nil
	}
	return r
}

// photograph returns the path of the middle of the photograph, saved as cameras and editors do.
func (s *session) photograph(ctx context.Context, in picture) (string, error) {
	if in.isFile() {
		return s.file(in)
	}
	if s.photo == "" {
		return "", errNoPhotograph
	}
	path := s.path(in.name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	width, height := strconv.Itoa(in.Width), strconv.Itoa(in.Height)
	if strings.HasPrefix(in.name, mirrored) {
		options := map[string]string{".png": vipsFastPNG, ".tif": "[compression=deflate,level=1]"}[filepath.Ext(path)]
		return path, execute(ctx, s.vips, "embed", s.photo, path+options, "0", "0", width, height, "--extend", "mirror")
	}
	options := map[string]string{".png": "[keep=none,filter=all]", ".jpg": "[keep=none,Q=90,subsample-mode=on]"}[filepath.Ext(path)]
	return path, execute(ctx, s.vips, "smartcrop", s.photo, path+options, width, height, "--interesting", "centre")
}

func decodeFile(path string) (*raster.Image, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	return raster.From(decoded)
}

// peakMemory asks GNU time: the figure that Linux gives for a child of this
// process would count this process's own memory.
func peakMemory(ctx context.Context, args []string, report string) (int64, error) {
	if err := execute(ctx, slices.Concat([]string{"time", "--format=%M", "--output=" + report}, args)...); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 64)
	return kib << 10, err
}

func execute(ctx context.Context, args ...string) error {
	if output, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", args[0], err, bytes.TrimSpace(output))
	}
	return nil
}
