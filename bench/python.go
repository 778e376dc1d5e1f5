package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/raster"
)

//go:embed peers/*.py
var pythonSources embed.FS

// request asks for the median time of a peer. Input is a file of bare samples.
// The zero request releases the peers of a row.
type request struct {
	Function   string    `json:"function"`
	Parameters []float64 `json:"parameters"`
	Input      string    `json:"input"`
	Shape      [3]int    `json:"shape"`
	Dtype      string    `json:"dtype"`
	// Holder is that of the picture. With a file, Input is that file and Result the one to write.
	Holder string        `json:"holder"`
	Result string        `json:"result"`
	Budget time.Duration `json:"budget"`
	// Output, unless empty, asks instead for every Step-th row of the last result, in that .npy file.
	Output string `json:"output"`
	Step   int    `json:"step"`
}

// python returns the peer that a function in the peers folder sets up, named as
// "module.function".
func python(name string, limit tolerance, function string, parameters ...float64) entrant {
	return entrant{name, limit, func(ctx context.Context, s *session, in picture) (*runner, error) {
		share := s.share
		if in.isFile() {
			share = s.file
		}
		path, err := share(in)
		if err != nil {
			return nil, err
		}
		call := request{Function: function, Parameters: parameters, Input: path, Shape: [3]int{in.Height, in.Width, in.Channels}, Dtype: in.Sample.String()}
		call.Holder, call.Result = in.holder, s.path(name+cmp.Or(in.result, in.holder))
		ask := func(budget time.Duration, output string, step int) (time.Duration, error) {
			call.Budget, call.Output, call.Step = budget, output, step
			return s.ask(ctx, call)
		}
		return &runner{
			first: func() (footprint, error) {
				_, err := ask(0, "", 0)
				return footprint{}, err
			},
			output: func(step int) (*raster.Image, error) {
				if in.isFile() {
					return everyNthRow(func() (*raster.Image, error) { return readImage(call.Result) })(step)
				}
				if _, err := ask(0, s.path("output.npy"), step); err != nil {
					return nil, err
				}
				m, err := readImage(s.path("output.npy"))
				if err == nil && in.holder == "YCbCr" && m.Channels == 4 {
					m.Alpha = raster.Premultiplied // RGB comes back as an image.RGBA.
				}
				if err == nil && m.Channels == in.Channels {
					m.Alpha = premultiplied(in.Format).Alpha
					if in.sharedStraight {
						m.Alpha = in.Alpha
					}
				}
				return m, err
			},
			median: func(budget time.Duration) (time.Duration, error) { return ask(budget, "", 0) },
		}, nil
	}}
}

func readImage(path string) (*raster.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := codec.NewReader(file, codec.Limits{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return raster.ReadAll(r)
}

// interpreter is the one Python process that runs all the peers of a suite.
type interpreter struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
}

// pythonModule returns the command that runs one of the sources in dir.
func pythonModule(ctx context.Context, o options, dir, module string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, o.python, "-P", "-m", module)
	path := dir + string(os.PathListSeparator) + os.Getenv("PYTHONPATH")
	cmd.Env = append(cmd.Environ(), "PYTHONPATH="+path, "PEER_THREADS="+strconv.Itoa(o.threads))
	cmd.Stderr = os.Stderr
	return cmd
}

func startInterpreter(ctx context.Context, o options, dir string) (*interpreter, error) {
	cmd := pythonModule(ctx, o, dir, "peers")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; name a Python with -python", err)
	}
	return &interpreter{cmd: cmd, requests: requests, answers: json.NewDecoder(answers)}, nil
}

func (p *interpreter) ask(r request) (time.Duration, error) {
	var median time.Duration
	err := json.NewEncoder(p.requests).Encode(r)
	if err == nil {
		err = p.answers.Decode(&median)
	}
	if err != nil {
		return 0, fmt.Errorf("no answer from %s (%w); name a Python that has this peer with -python", p.cmd.Path, err)
	}
	if median < 0 {
		return 0, errSkipped
	}
	return median, nil
}

// close ends the process. Had it failed, ask has reported that.
func (p *interpreter) close() {
	p.requests.Close()
	_ = p.cmd.Wait()
}
