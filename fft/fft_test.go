package fft_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/fft"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
)

func newPlan[T fft.Value](t *testing.T, dev kernels.Device, shape fft.Shape) *fft.Plan[T] {
	t.Helper()
	plan, err := fft.New[T](dev, shape)
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, plan.Close()) })
	return plan
}

// roundTrip checks the spectrum of signal, which values views, and that the inverse brings it back.
func roundTrip[T fft.Value](t *testing.T, plan *fft.Plan[T], signal, want *raster.Image, values func(*raster.Image) []T) {
	t.Helper()
	spectrum, back := raster.New(plan.Spectrum()), raster.New(plan.Signal())
	testkit.OK(t, plan.Forward(t.Context(), fft.Values(spectrum), values(signal)))
	testkit.OK(t, plan.Inverse(t.Context(), values(back), fft.Values(spectrum)))
	if forward, both := testkit.RelativeError(spectrum, want), testkit.RelativeError(back, signal); !(forward <= 1e-6 && both <= 2e-6) {
		t.Errorf("%v: relative error %g, and %g there and back", signal.Format, forward, both)
	}
}

func TestTransformsAgreeWithNumPy(t *testing.T) {
	rng := testkit.Rand(1)
	var questions []testkit.Question
	var shapes []fft.Shape
	for _, size := range [][2]int{{1, 1}, {2, 3}, {17, 1}, {45, 31}, {256, 64}, {1009, 5}, {1920, 27}, {32768, 1}, {30011, 1}, {3, 2003}} {
		for name, shape := range map[string]fft.Shape{"fft": fft.Batch(size[0], size[1]), "fft2": fft.Plane(size[0], size[1])} {
			for channels, input := range map[int]string{1: "r" + name + "(a[..., 0])", 2: name + "(a[..., 0] + 1j*a[..., 1])"} {
				f := raster.Format{Width: size[0], Height: size[1], Channels: channels, Sample: raster.Float32}
				signal := testkit.Draw(f, func(int, int, int) float64 { return rng.NormFloat64() + 0.5 })
				questions, shapes = append(questions, testkit.Question{Image: signal, Expression: "parts(np.fft." + input + ")"}), append(shapes, shape)
			}
		}
	}
	answers := testkit.AskPython(t, "def parts(z): return np.dstack([z.real, z.imag])", questions)
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		for i, q := range questions {
			if q.Image.Channels == 2 {
				roundTrip(t, newPlan[complex64](t, dev, shapes[i]), q.Image, answers[i], fft.Values)
			} else {
				roundTrip(t, newPlan[float32](t, dev, shapes[i]), q.Image, answers[i], func(m *raster.Image) []float32 { return raster.Cast[float32](m.Pix) })
			}
		}
	})
}

func TestInPlace(t *testing.T) {
	testkit.EachDevice(t, func(t *testing.T, dev kernels.Device) {
		rng, plan := testkit.Rand(2), newPlan[complex64](t, dev, fft.Plane(90, 70))
		data, want := make([]complex64, 90*70), make([]complex64, 90*70)
		for i := range data {
			data[i] = complex(rng.Float32(), rng.Float32())
		}
		testkit.OK(t, errors.Join(plan.Forward(t.Context(), want, data), plan.Forward(t.Context(), data, data)))
		if !slices.Equal(data, want) {
			t.Error("the transform in place differs")
		}
	})
}

func TestBadCallsAreRefused(t *testing.T) {
	dev := cpu.New(cpu.Options{})
	plan := newPlan[float32](t, dev, fft.Line(8))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	newError := func(dev kernels.Device, shape fft.Shape) error {
		_, err := fft.New[complex64](dev, shape)
		return err
	}
	for name, c := range map[string]struct{ got, want error }{
		"no values":     {newError(dev, fft.Shape{}), fault.ErrParameter},
		"no device":     {newError(nil, fft.Line(4)), fault.ErrParameter},
		"too long":      {newError(dev, fft.Line(kernels.MaxLength+1)), fault.ErrTooLarge},
		"long spectrum": {plan.Forward(t.Context(), make([]complex64, 8), make([]float32, 8)), fault.ErrParameter},
		"nil signal":    {plan.Inverse(t.Context(), nil, make([]complex64, 5)), fault.ErrParameter},
		"cancelled":     {plan.Forward(cancelled, make([]complex64, 5), make([]float32, 8)), context.Canceled},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestFastLength(t *testing.T) {
	isFast := func(n int) bool {
		rest := n
		for _, p := range []int{2, 3, 5} {
			for rest%p == 0 {
				rest /= p
			}
		}
		return rest == 1 && n%2 == 0
	}
	for n, want := 1, 1; n < 5000; n++ {
		for want = max(want, n); !isFast(want); {
			want++
		}
		if got := fft.FastLength(n); got != want {
			t.Fatalf("FastLength(%d) is %d, want %d", n, got, want)
		}
	}
}
