package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gpuimg/gpuimg/internal/parallel"
	"github.com/gpuimg/gpuimg/raster"
)

const batchSigma = "2"

func batchSuite() suite {
	in := rgb8().sized(2400, 1666)
	in.name, in.files = "photographs", 500
	// Patches lie far from the edges, so only the kernels and the JPEG codecs differ.
	opencv, vips := tolerance{worst: 25, mean: 0.75}, tolerance{worst: 40, mean: 1.5}
	return suite{open: openCPU, turn: time.Second, patience: 3 * time.Second, rows: []row{{
		work:  "gpuimg blur --sigma " + batchSigma + " --out-dir",
		input: in,
		ours: onFolder("gpuimg", tolerance{}, timed(func(o options, in, out string) []string {
			return gpuimgLine(o, "blur --sigma "+batchSigma, "--out-dir", out, in)
		})),
		floor: onFolder("cp", tolerance{}, timed(func(_ options, in, out string) []string { return []string{"cp", "-R", in + "/.", out} })),
		peers: []entrant{
			needingVips(onFolder("vips xargs", vips, vipsLoop)),
			needingVips(onFolder("vips pyvips", vips, pythonLoop("pyvips"))),
			onFolder("OpenCV threads", opencv, pythonLoop("opencv-threads")),
			onFolder("OpenCV processes", opencv, pythonLoop("opencv-processes")),
		},
		targets: []target{onThreads(2, faster(2, "vips")), onThreads(16, faster(2, "OpenCV"))},
	}}}
}

// folderLoop filters each file of one folder into another, which is empty, and returns the time that counts.
type folderLoop func(ctx context.Context, s *session, in, out string) (time.Duration, error)

func timed(line commandLine) folderLoop {
	return func(ctx context.Context, s *session, in, out string) (time.Duration, error) {
		start := time.Now()
		err := execute(ctx, line(s.options, in, out)...)
		return time.Since(start), err
	}
}

// vipsLoop runs a process of one thread for each file.
func vipsLoop(ctx context.Context, s *session, in, out string) (time.Duration, error) {
	files, err := os.ReadDir(in)
	var words []byte
	for _, f := range files {
		save := map[string]string{".png": vipsFastPNG, ".jpg": vipsJPEG}[filepath.Ext(f.Name())]
		words = fmt.Appendf(words, "%s\x00%s\x00%s\x00", filepath.Join(in, f.Name()), filepath.Join(out, f.Name())+save, batchSigma)
	}
	list := s.path("arguments")
	if err := errors.Join(err, os.WriteFile(list, words, 0o600)); err != nil {
		return 0, err
	}
	return timed(func(o options, _, _ string) []string {
		return []string{"xargs", "-0", "-a", list, "-n", "3", "-P", strconv.Itoa(o.threads), o.vips, "gaussblur", "--vips-concurrency", "1"}
	})(ctx, s, in, out)
}

// pythonLoop times itself, which leaves out Python's start.
func pythonLoop(name string) folderLoop {
	return func(ctx context.Context, s *session, in, out string) (time.Duration, error) {
		answer, err := s.folderScript(ctx, name, in, out, batchSigma)
		switch {
		case err != nil:
			return 0, err
		case answer == "absent":
			return 0, errSkipped
		}
		return time.ParseDuration(answer)
	}
}

// folderScript returns what peers/folder.py prints.
func (s *session) folderScript(ctx context.Context, args ...string) (string, error) {
	cmd := pythonModule(ctx, s.options, s.dir, "peers.folder")
	cmd.Args = append(cmd.Args, args...)
	answer, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w; name a Python with OpenCV with -python", err)
	}
	return strings.TrimSpace(string(answer)), nil
}

// folder returns the path of the photographs that in describes, which are made once.
func (s *session) folder(ctx context.Context, in picture) (string, error) {
	if s.photo == "" {
		return "", errNoPhotograph
	}
	path := s.path(in.String())
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	_, err := s.folderScript(ctx, "make", s.photo, path, strconv.Itoa(in.files), strconv.FormatInt(in.Pixels(), 10))
	return path, err
}

func onFolder(name string, limit tolerance, loop folderLoop) entrant {
	return entrant{name, limit, func(ctx context.Context, s *session, in picture) (*runner, error) {
		src, err := s.folder(ctx, in)
		dst := s.path(name)
		once := func(time.Duration) (time.Duration, error) {
			// Replacing files would time the freeing of the last run's.
			if err := errors.Join(os.RemoveAll(dst), os.Mkdir(dst, 0o700)); err != nil {
				return 0, err
			}
			return loop(ctx, s, src, dst)
		}
		return &runner{
			first: func() (footprint, error) {
				if _, err := once(0); err != nil {
					return footprint{}, err
				}
				return survey(src, dst)
			},
			output: func(int) (*raster.Image, error) { return patches(ctx, dst, s.threads) },
			median: once,
		}, err
	}}
}

// survey checks that each input has an output of its format and size, and adds up their bytes.
func survey(in, out string) (used footprint, err error) {
	files, err := os.ReadDir(in)
	for _, f := range files {
		want, _, errIn := describeFile(filepath.Join(in, f.Name()))
		got, size, errOut := describeFile(filepath.Join(out, f.Name()))
		if err := errors.Join(errIn, errOut); err != nil {
			return used, err
		}
		if got != want {
			return used, fmt.Errorf("%s became %s from %s", f.Name(), got, want)
		}
		used.fileBytes += size
	}
	return used, err
}

func describeFile(path string) (description string, size int64, err error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return "", 0, err
	}
	c, format, err := image.DecodeConfig(bytes.NewReader(file))
	return fmt.Sprintf("%dx%d %s", c.Width, c.Height, format), int64(len(file)), err
}

// patches returns the middles of every seventh file, one below another. Decoding them all would take longer than the runs.
func patches(ctx context.Context, folder string, threads int) (*raster.Image, error) {
	const side, step = 256, 7
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	n := (len(files) + step - 1) / step
	all := image.NewRGBA(image.Rect(0, 0, side, n*side))
	err = parallel.For(ctx, n, threads, func(i int) error {
		m, err := decodeFile(filepath.Join(folder, files[i*step].Name()))
		if err == nil {
			draw.Draw(all, image.Rect(0, i*side, side, (i+1)*side), m, image.Pt(m.Width-side, m.Height-side).Div(2), draw.Src)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return raster.From(all)
}
