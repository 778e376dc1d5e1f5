package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/auto"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

var soakTime = flag.Duration("soak", 2*time.Second, "how long TestSoak keeps its clients going")

const clients = 64

// order is an upload, and the definition of its blur.
type order struct {
	upload []byte
	sigma  string
	want   *raster.Image
	// right holds the digests of the answers that have passed, since checking is slower than blurring.
	right sync.Map
}

func newOrder(t *testing.T, seed uint64, f raster.Format, sigma float64, lossy bool) *order {
	encode := png.Encode
	if lossy {
		encode = func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }
	}
	var file bytes.Buffer
	testkit.OK(t, encode(&file, testkit.Scene(testkit.Rand(seed), f).Std()))
	src, err := decode(file.Bytes())
	testkit.OK(t, err)
	weigh := src.Alpha == raster.Straight
	x, y := slow.Gaussian(sigma, kernels.Reflect, f.Width), slow.Gaussian(sigma, kernels.Reflect, f.Height)
	return &order{upload: file.Bytes(), sigma: fmt.Sprint(sigma), want: slow.Product(src, x, y, kernels.Ends{Weigh: weigh, Unweigh: weigh})}
}

func decode(file []byte) (*raster.Image, error) {
	r, err := codec.NewReader(bytes.NewReader(file), codec.Limits{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return raster.ReadAll(r)
}

func (o *order) check(a answer) error {
	if a.status != http.StatusOK || a.mediaType != http.DetectContentType(o.upload) {
		return fmt.Errorf("status %d, %s: %.100q", a.status, a.mediaType, a.body)
	}
	digest := sha256.Sum256(a.body)
	if _, known := o.right.Load(digest); known {
		return nil
	}
	got, err := decode(a.body)
	if err != nil {
		return err
	}
	bound := testkit.Bound{Error: 0.5}
	if a.mediaType == "image/jpeg" {
		bound.Error = 10
	} else if got.Alpha != raster.NoAlpha {
		bound.Opaque = 255
	}
	if err := testkit.Near(got, o.want, bound); err != nil {
		return err
	}
	o.right.Store(digest, true)
	return nil
}

type soak struct {
	server                    *httptest.Server
	orders                    []*order
	right, cancelled, refused atomic.Int64
}

// request makes one request of a random kind.
func (s *soak) request(ctx context.Context, rng *rand.Rand) error {
	o := testkit.Pick(rng, s.orders)
	cut := 1 + rng.IntN(len(o.upload)-20)
	upload := io.Reader(bytes.NewReader(o.upload))
	switch rng.IntN(10) {
	case 0:
		return s.corrupt(ctx, o, o.upload[:cut], true)
	case 1:
		damaged := slices.Clone(o.upload)
		damaged[cut] ^= 1 << rng.IntN(8)
		// JPEG has no checksum, so its damage may pass for another picture.
		return s.corrupt(ctx, o, damaged, http.DetectContentType(o.upload) == "image/png")
	case 2:
		upload = io.MultiReader(bytes.NewReader(o.upload[:cut]), iotest.ErrReader(context.Canceled))
		if a, err := post(ctx, s.server, o.sigma, upload); err == nil && a.status/100 != 4 {
			return fmt.Errorf("an upload that broke off got status %d", a.status)
		}
		s.cancelled.Add(1)
		return nil
	case 3, 4:
		// From 0.1 ms to 0.4 s, to meet every stage on machines of any speed.
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Duration(100+rng.IntN(100))*time.Microsecond<<rng.IntN(12))
		defer cancel()
	}
	a, err := post(ctx, s.server, o.sigma, upload)
	if err != nil && ctx.Err() != nil {
		s.cancelled.Add(1)
		return nil
	}
	s.right.Add(1)
	return errors.Join(err, o.check(a))
}

func (s *soak) corrupt(ctx context.Context, o *order, upload []byte, shows bool) error {
	a, err := post(ctx, s.server, o.sigma, bytes.NewReader(upload))
	if a.status/100 == 4 {
		s.refused.Add(1)
	} else if err != nil || shows || a.status != http.StatusOK {
		return errors.Join(err, fmt.Errorf("a corrupt upload got status %d: %.100q", a.status, a.body))
	}
	return nil
}

func (s *soak) run(t *testing.T, seed uint64, length time.Duration) {
	var group sync.WaitGroup
	end := time.Now().Add(length)
	for client := range uint64(clients) {
		group.Go(func() {
			for rng := testkit.Rand(seed*clients + client); time.Now().Before(end) && !t.Failed(); {
				if err := s.request(t.Context(), rng); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
}

// usage is what the process holds at rest. A size that the machine cannot tell is 0.
type usage struct{ goroutines, heapKB, residentKB, gpuKB int }

func atRest(t *testing.T, server *httptest.Server, onGPU bool) (u usage) {
	// Handlers whose clients have gone may still be winding down.
	for last, same := -1, 0; same < 10; last, same = u.goroutines, same+1 {
		server.Client().CloseIdleConnections()
		time.Sleep(20 * time.Millisecond)
		if u.goroutines = runtime.NumGoroutine(); u.goroutines != last {
			same = 0
		}
	}
	runtime.GC() // a pool lets go in the second collection
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	u.heapKB = int(stats.HeapAlloc >> 10)
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, err = fmt.Sscan(string(text), new(int), &u.residentKB)
		testkit.OK(t, err)
		u.residentKB *= os.Getpagesize() >> 10
	}
	if onGPU {
		text, err := exec.Command("nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits").Output()
		testkit.OK(t, err)
		_, err = fmt.Sscan(string(text), &u.gpuKB)
		testkit.OK(t, err)
		u.gpuKB <<= 10
	}
	return u
}

func TestSoak(t *testing.T) {
	var s soak
	for i, sigma := range []float64{0.8, 2, 3.5, 6, 12, 1.5, 4, 30, 3, 5} {
		f := raster.Format{Width: 9 + 5*i*i, Height: 7 + 33*i, Channels: []int{3, 1, 4}[i%3], Sample: raster.Uint8}
		if f.Channels == 4 {
			f.Alpha = raster.Straight
		}
		s.orders = append(s.orders, newOrder(t, uint64(i), f, sigma, i == 4))
	}
	// With one thread for a call, the larger of these small images go to a GPU.
	dev := auto.New(cpu.Options{Threads: 1})
	defer dev.Close()
	s.server = httptest.NewServer(newHandler(dev, limits{uploadBytes: 4 << 20, pixels: 1 << 20, atOnce: clients / 4, patience: time.Hour}))
	defer s.server.Close()

	// The first third fills the pools, and begins while CUDA starts.
	s.run(t, 0, *soakTime/3)
	onGPU := dev.Wait(t.Context()) == nil
	before := atRest(t, s.server, onGPU)
	s.run(t, 1, *soakTime-*soakTime/3)
	after := atRest(t, s.server, onGPU)

	cpuRuns, gpuRuns := dev.Runs()
	t.Logf("%d right, %d cancelled, %d refused; %d runs on the CPU and %d on the GPU; from %+v to %+v",
		s.right.Load(), s.cancelled.Load(), s.refused.Load(), cpuRuns, gpuRuns, before, after)
	if min(s.right.Load(), s.cancelled.Load(), s.refused.Load(), cpuRuns) == 0 || onGPU && (gpuRuns == 0 || dev.Wait(t.Context()) != nil) {
		t.Errorf("some kind of request never ran, or the GPU was lost: %v", dev.Wait(t.Context()))
	}
	// The slack is for the runtime's threads and stacks, the race detector's shadow, and pinned memory that is taken late.
	if after.goroutines > before.goroutines || after.heapKB > before.heapKB+1<<10 ||
		after.residentKB > before.residentKB*5/4+32<<10 || after.gpuKB > before.gpuKB+32<<10 {
		t.Error("memory or goroutines grew")
	}
}
