package main

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// arena is a device, and what sparse products are measured against on it.
type arena struct {
	run  place
	copy func(size int) entrant
	// loop is a plain convolution loop.
	loop func(k sparse.Kernel) entrant
	// library multiplies by the matrix in the file of that number, and should be beaten
	// by a factor of repeating where rows repeat and of distinct where they do not.
	library             string
	peers               func(file float64) []entrant
	repeating, distinct float64
	// paper is its speed-ups for smoothing and for edges, which paperWay got.
	paper    [2]float64
	paperWay string
	// smoothing is any further targets of that row.
	smoothing []target
}

const (
	loopName     = "plain loop"
	csrName      = "CSR"
	unsharedName = "sharing off"
)

// floatSums suits float32 sums of the same terms in another order.
func floatSums() tolerance { return tolerance{worst: 0.05, mean: 0.001} }

func cpuSparseSuite() suite {
	a := arena{
		run: onHost, copy: hostCopy, loop: plainLoop, paper: [2]float64{1.45, 1.159}, paperWay: csrName,
		library: "SciPy", repeating: 2, distinct: 2,
		peers: func(file float64) []entrant {
			return []entrant{python("SciPy", floatSums(), "spmv_scipy.product", file)}
		},
	}
	return suite{open: openCPU, turn: 200 * time.Millisecond, patience: 2 * time.Second, rows: a.rows()}
}

func gpuSparseSuite() suite {
	a := arena{
		run: onDevice, copy: deviceCopy, paper: [2]float64{2.05, 1.58}, paperWay: unsharedName,
		library: "cuSPARSE", repeating: 2, distinct: 1, smoothing: []target{atMost(0.3), peerAtMost(unsharedName, 0.55)},
		loop: func(k sparse.Kernel) entrant { return python(loopName, floatSums(), "spmv_cuda.loop", k.Weights...) },
		peers: func(file float64) []entrant {
			return []entrant{
				python("cuSPARSE ALG1", floatSums(), "spmv_cuda.cusparse", file, 1),
				python("cuSPARSE ALG2", floatSums(), "spmv_cuda.cusparse", file, 2),
			}
		},
	}
	return suite{open: openGPU, turn: 5 * time.Millisecond, patience: 50 * time.Millisecond, rows: a.rows()}
}

func (a arena) rows() []row {
	large, small := float().sized(4096, 4096), float().sized(2048, 2048)
	binomial := sparse.NewKernel([]float64{1, 2, 1}, []float64{2, 4, 2}, []float64{1, 2, 1}).Normalized()
	sobel := sparse.NewKernel([]float64{-1, 0, 1}, []float64{-2, 0, 2}, []float64{-1, 0, 1})
	smoothing := a.paperRow("smoothing 3x3", large, binomial, a.paper[0])
	smoothing.targets = append(smoothing.targets, a.smoothing...)
	return []row{
		smoothing,
		a.paperRow("Sobel x", large, sobel, a.paper[1]),
		a.row("random weights 3x3", large, randomWeights, a.distinct),
		a.row("depth blur, sharing off", small, withoutSharing(depthBlur), a.distinct),
		a.row("depth blur", small, depthBlur, a.repeating),
		a.row("power law, exponent 1", small, powerLaw(1), a.distinct),
		a.row("power law, exponent 2", small, powerLaw(2), a.distinct),
	}
}

// row times adaptive CSR beside plain CSR and the library.
func (a arena) row(work string, in picture, build builder, goal float64) row {
	floor := entrant{name: "copy", prepare: func(ctx context.Context, s *session, in picture) (*runner, error) {
		return a.copy(int(in.Bytes())).prepare(ctx, s, in)
	}}
	r := row{work: work, input: in, ours: a.run("gpuimg", tolerance{}, build.as(sparse.ACSR)), floor: floor, targets: []target{faster(goal, a.library)}}
	file := nameNumber(work)
	for _, peer := range a.peers(float64(file)) {
		r = r.against(build.sharedWith(peer, file))
	}
	return r.against(a.run(csrName, floatSums(), build.as(sparse.CSR)))
}

// paperRow adds the other ways to apply a fixed kernel.
func (a arena) paperRow(work string, in picture, k sparse.Kernel, paper float64) row {
	direct := func(picture) (filter.Filter, error) {
		return filter.Multiply{Operator: repeatingEdge(k), Algo: sparse.Direct}, nil
	}
	return a.row(work, in, fixed(k), a.repeating).
		against(a.run(unsharedName, floatSums(), withoutSharing(fixed(k)).as(sparse.ACSR))).
		against(a.run("stencil", floatSums(), planner(direct))).
		against(a.loop(k), func(r result, _ []result) string {
			got := r.fastest(loopName).time.Seconds() / r.fastest(a.paperWay).time.Seconds()
			return fmt.Sprintf("%s over the loop: %s (paper %gx)", a.paperWay, ratio(got), paper)
		})
}

func peerAtMost(name string, ms float64) target {
	return func(r result, all []result) string {
		r.ours = r.fastest(name)
		return name + " " + atMost(ms)(r, all)
	}
}

func (b builder) as(algo sparse.Algo) planner {
	return func(in picture) (filter.Filter, error) {
		op, err := b(in)
		return filter.Multiply{Operator: op, Algo: algo}, err
	}
}

// nameNumber makes a name into something that can be a peer's parameter.
func nameNumber(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

// sharedWith returns peer, with the operator's CSR arrays in the files where peers/spmv.py looks for them.
func (b builder) sharedWith(peer entrant, file uint32) entrant {
	prepare := peer.prepare
	peer.prepare = func(ctx context.Context, s *session, in picture) (*runner, error) {
		dir := s.path(fmt.Sprint("matrix", file))
		if os.Mkdir(dir, 0o700) == nil {
			s.closeAfterRow(folder(dir))
			if err := b.write(dir, in); err != nil {
				return nil, err
			}
		}
		return prepare(ctx, s, in)
	}
	return peer
}

func (b builder) write(dir string, in picture) error {
	op, err := b(in)
	if err != nil {
		return err
	}
	m, err := op.Matrix(in.Width, in.Height)
	if err != nil {
		return err
	}
	var files errgroup.Group
	for name, data := range map[string][]byte{"val": raster.Cast[byte](m.Val), "col": raster.Cast[byte](m.Col), "start": raster.Cast[byte](m.RowStart)} {
		files.Go(func() error { return os.WriteFile(filepath.Join(dir, name), data, 0o600) })
	}
	return files.Wait()
}

// folder is removed when it is closed.
type folder string

func (f folder) Close() error { return os.RemoveAll(string(f)) }

// plainLoop visits every weight of k at every pixel of a float32 image, clamping as it goes, on all threads.
func plainLoop(k sparse.Kernel) entrant {
	return entrant{loopName, floatSums(), func(_ context.Context, s *session, in picture) (*runner, error) {
		result, weights := raster.New(in.Format), make([]float32, len(k.Weights))
		dst, src, centre := raster.Cast[float32](result.Pix), raster.Cast[float32](s.pixels(in).Pix), k.Center()
		scale(weights, k.Weights, 1, 0)
		line := func(y int) {
			for x := range in.Width {
				var sum float32
				for j := range k.Height {
					row := src[min(max(y+j-centre.Y, 0), in.Height-1)*in.Width:]
					for i, w := range weights[j*k.Width:][:k.Width] {
						sum += w * row[min(max(x+i-centre.X, 0), in.Width-1)]
					}
				}
				dst[y*in.Width+x] = sum
			}
		}
		return goRunner(func() error {
			inBands(in.Height, func(top, bottom int) {
				for y := top; y < bottom; y++ {
					line(y)
				}
			})
			return nil
		}, held(result)), nil
	}}
}
