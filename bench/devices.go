package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/auto"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/gpuimg/gpuimg/raster"
)

// devicesSuite times the automatic device beside the two forced ones. Commands come first,
// so that they do not find the GPU awake for this process.
func devicesSuite() suite {
	const cheap, costly = "blur sigma=2", "median radius=7"
	jpegs := func(files, width, height int) picture {
		in := rgb8().sized(width, height)
		if in.name, in.files = "JPEG", files; files > 0 {
			in.name = "JPEGs"
		}
		return in
	}
	var rows []row
	for _, in := range []picture{jpegs(0, 256, 192), jpegs(0, 4000, 3000), jpegs(0, 12000, 9000), jpegs(400, 256, 192), jpegs(24, 2400, 1666)} {
		for _, chain := range []string{cheap, costly} {
			rows = append(rows, deviceCommandRow(chain, in))
		}
	}
	for _, size := range [][2]int{{64, 64}, {256, 256}, {640, 480}, {1920, 1080}, {4000, 3000}} {
		for _, chain := range []string{"edges", cheap, "bilateral radius=3"} {
			rows = append(rows, deviceCallRow(chain, rgb8().sized(size[0], size[1])))
		}
	}
	return suite{open: openSides, turn: 4 * time.Millisecond, patience: 450 * time.Millisecond, rows: rows}
}

func deviceRow(work string, in picture, floor entrant, on func(device string) entrant) row {
	return row{work, in, on("auto"), floor, []entrant{on("cpu"), on("gpu")}, []target{nearBestDevice}}
}

// nearBestDevice also says where the work went.
func nearBestDevice(r result, _ []result) string {
	best := r.fastest("")
	got := r.ours.time.Seconds() / best.time.Seconds()
	return verdict(got <= 1.1, "1.1x the better", fmt.Sprintf("%s %s, on the %s", ratio(got), best.name, r.ours.plan))
}

func deviceCallRow(chain string, in picture) row {
	return deviceRow(chain+", warm call", in, copyFloor(parsed(chain), hostCopy), func(device string) entrant {
		return onSide(device, parsed(chain))
	})
}

// sides is the CPU, and the other two devices once a row has needed them.
type sides struct {
	*cpu.Device
	options cpu.Options
	gpu     *cuda.Device
	auto    *auto.Device
}

func openSides(o options) (kernels.Device, error) {
	options := cpu.Options{Threads: o.threads, Tier: o.tier}
	return &sides{Device: cpu.New(options), options: options}, nil
}

func (s *sides) Name() string { return "auto, beside " + s.Device.Name() + " and gpu:0" }

func (s *sides) named(ctx context.Context, name string) (dev kernels.Device, err error) {
	if s.auto == nil {
		if s.gpu, err = cuda.Open(0); err != nil {
			return nil, err
		}
		s.auto = auto.New(s.options)
	}
	return map[string]kernels.Device{"cpu": s.Device, "gpu": s.gpu, "auto": s.auto}[name], s.auto.Wait(ctx)
}

func (s *sides) Close() error {
	if s.auto == nil {
		return nil
	}
	return errors.Join(s.auto.Close(), s.gpu.Close())
}

// onSide times j on one of the session's [sides].
func onSide(name string, j job) entrant {
	return entrant{name, tolerance{worst: 1.01, mean: 0.5}, func(ctx context.Context, s *session, in picture) (*runner, error) {
		dev, err := s.device.(*sides).named(ctx, name)
		if err != nil {
			return nil, err
		}
		prog, err := j.compile(dev, in)
		if err != nil {
			return nil, err
		}
		s.closeAfterRow(prog)
		dst, src := raster.New(prog.Output()), s.pixels(in)
		run := func() error { return prog.Run(ctx, dst, src) }
		r := goRunner(run, held(dst))
		// The first call also weighs compiling for the GPU, so it may go elsewhere than the rest.
		err = errors.Join(run(), run())
		r.plan = dev.Name()[:len("cpu")]
		return r, err
	}}
}

func deviceCommandRow(chain string, in picture) row {
	copying := onJPEGs("cp", func(_ options, in, out string) []string { return []string{"cp", "-R", in + "/.", out} })
	return deviceRow("gpuimg run '"+chain+"'", in, copying, func(device string) entrant {
		return onJPEGs(device, func(o options, src, dst string) []string {
			line := []string{o.gpuimg, "run", chain, "--json", "--device", device, "--threads", strconv.Itoa(o.threads)}
			if in.files > 0 {
				return append(line, "--out-dir", dst, src)
			}
			return append(line, filepath.Join(src, firstJPEG), filepath.Join(dst, firstJPEG))
		})
	})
}

const firstJPEG = "0.jpg"

// onJPEGs times a process, on as many cores as it has threads, that fills one folder from another.
func onJPEGs(name string, line commandLine) entrant {
	// A level's difference can move a coefficient by a whole step.
	return entrant{name, tolerance{worst: 25, mean: 0.75}, func(ctx context.Context, s *session, in picture) (*runner, error) {
		src, err := s.jpegs(ctx, in)
		dst := s.path(name + " of " + in.String())
		args := line(s.options, src, dst)
		r := &runner{output: func(int) (*raster.Image, error) { return topOf(filepath.Join(dst, firstJPEG)) }}
		r.timeProcess(func() error {
			cmd := exec.CommandContext(ctx, args[0], args[1:]...)
			cmd.Env, cmd.Stderr = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(s.threads)), os.Stderr
			report, err := cmd.Output()
			r.plan = map[bool]string{false: "cpu", true: "gpu"}[bytes.Contains(report, []byte(`"device":"gpu`))]
			return err
		})
		return r, errors.Join(err, os.RemoveAll(dst), os.Mkdir(dst, 0o700))
	}}
}

// timeProcess makes r time run. The first run counts too, since a process is never warm.
func (r *runner) timeProcess(run func() error) {
	const quick = 25 * time.Millisecond
	var unused time.Duration
	r.first = func() (_ footprint, err error) {
		unused, err = medianOf(0, run)
		return footprint{}, err
	}
	r.median = func(time.Duration) (t time.Duration, err error) {
		if t, unused = unused, 0; t > quick {
			return t, nil
		}
		return medianOf(2*quick, run)
	}
}

// jpegs returns a folder of the photograph at in's size: once, or in.files times.
func (s *session) jpegs(ctx context.Context, in picture) (string, error) {
	folder := s.path(in.String())
	first := filepath.Join(folder, firstJPEG)
	if s.photo == "" {
		return "", errNoPhotograph
	}
	if err := os.Mkdir(folder, 0o700); errors.Is(err, os.ErrExist) {
		return folder, nil
	}
	err := execute(ctx, gpuimgLine(s.options, fmt.Sprintf("resize --width %d --height %d", in.Width, in.Height), s.photo, first)...)
	for i := 1; i < in.files && err == nil; i++ {
		err = os.Link(first, filepath.Join(folder, fmt.Sprint(i, ".jpg")))
	}
	return folder, err
}

// topOf returns the first rows of a file. Decoding all of a large one would take as long as the runs.
func topOf(path string) (*raster.Image, error) {
	const rows = 192
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r, err := codec.NewReader(bytes.NewReader(file), codec.Limits{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	top := raster.New(r.Layout().WithHeight(min(rows, r.Layout().Height)))
	return top, r.ReadRows(top)
}
