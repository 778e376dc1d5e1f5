// Package testkit holds what the tests of several packages share: the devices
// to run on, seeded images, comparisons and outside implementations.
package testkit

import (
	"os"
	"sync"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
)

var openGPU = sync.OnceValues(func() (*cuda.Device, error) { return cuda.Open(0) })

// NeedGPU ends the test if err says that there is no GPU: as a failure when
// GPUIMG_TEST_GPU is set, and otherwise as a skip.
func NeedGPU(tb testing.TB, err error) {
	tb.Helper()
	switch {
	case err == nil:
	case os.Getenv("GPUIMG_TEST_GPU") != "":
		tb.Fatal(err)
	default:
		tb.Skip(err)
	}
}

// GPU returns the first GPU, which all tests share.
func GPU(tb testing.TB) *cuda.Device {
	tb.Helper()
	gpu, err := openGPU()
	NeedGPU(tb, err)
	return gpu
}

// EachDevice runs test as a subtest for each of the machine's tiers, such as "go" and "avx2", and "gpu".
func EachDevice(t *testing.T, test func(t *testing.T, dev kernels.Device)) {
	t.Helper()
	for _, tier := range cpu.Tiers() {
		t.Run(tier.String(), func(t *testing.T) { test(t, cpu.New(cpu.Options{Tier: tier})) })
	}
	t.Run("gpu", func(t *testing.T) { test(t, GPU(t)) })
}

// OK ends the test if there is an error.
func OK(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Trials scales a count of random cases down for -short, which sanitizers use.
func Trials(n int) int {
	if testing.Short() {
		return (n + 3) / 4
	}
	return n
}
