package main

import (
	"bytes"
	"context"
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
	"time"

	"github.com/gpuimg/gpuimg/raster"
)

// commandRow times whole processes that filter a photograph, from and to files with that extension.
func commandRow(arguments, extension string, peers []entrant, targets ...target) row {
	in := newPicture("photograph"+extension, 3, raster.Uint8, raster.NoAlpha).sized(4000, 3000)
	ours := command("gpuimg", tolerance{}, func(o options, in, out string) []string {
		return slices.Concat([]string{o.gpuimg}, strings.Fields(arguments), []string{"--device", "cpu", "--threads", strconv.Itoa(o.threads), in, out})
	})
	floor := command("cp", tolerance{}, func(_ options, in, out string) []string { return []string{"cp", in, out} })
	return row{"gpuimg " + arguments, in, ours, floor, peers, targets}
}

// vipsBlur saves with the given options, such as "[Q=90]".
func vipsBlur(name string, sigma float64, saveOptions string) entrant {
	// Its kernel stops at 1.8 sigma, and it repeats the edge.
	limit := tolerance{worst: 25, mean: 1.5, margin: int(math.Ceil(3 * sigma))}
	return command(name, limit, func(o options, in, out string) []string {
		return []string{o.vips, "gaussblur", in, out + saveOptions, fmt.Sprint(sigma), "--vips-concurrency", strconv.Itoa(o.threads)}
	})
}

// command returns the entrant that runs the process that line describes.
func command(name string, limit tolerance, line func(o options, in, out string) []string) entrant {
	return entrant{name, limit, func(ctx context.Context, s *session, in picture) (*runner, error) {
		src, err := s.photograph(ctx, in)
		if err != nil {
			return nil, err
		}
		dst := s.path(name + filepath.Ext(src))
		args := line(s.options, src, dst)
		return &runner{
			first: func() (product, error) { return inspect(ctx, args, dst) },
			median: func(budget time.Duration) (time.Duration, error) {
				return medianOf(budget, func() error { return execute(ctx, args...) })
			},
		}, nil
	}}
}

// photograph returns the path of the middle of the photograph, saved as cameras and editors do.
func (s *session) photograph(ctx context.Context, in picture) (string, error) {
	if s.photo == "" {
		return "", errNoPhotograph
	}
	path := s.path(in.name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	options := map[string]string{".png": "[keep=none,filter=all]", ".jpg": "[keep=none,Q=90,subsample-mode=on]"}[filepath.Ext(path)]
	return path, execute(ctx, s.vips, "smartcrop", s.photo, path+options, strconv.Itoa(in.Width), strconv.Itoa(in.Height), "--interesting", "centre")
}

// inspect runs a command that writes the file dst.
func inspect(ctx context.Context, args []string, dst string) (product, error) {
	peak, err := peakMemory(ctx, args, dst+".peak")
	if err != nil {
		return product{}, err
	}
	file, err := os.ReadFile(dst)
	if err != nil {
		return product{}, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return product{}, err
	}
	pixels, err := raster.From(decoded)
	if err != nil {
		return product{}, err
	}
	return product{pixels: comparedRows(pixels), fileBytes: int64(len(file)), peakBytes: peak}, nil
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
