package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/memory"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/auto"
	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/kernels/cuda"
	"github.com/spf13/pflag"
)

// deviceChoice is a GPU's ordinal, or one of the values below.
type deviceChoice int

const (
	autoDevice deviceChoice = -1
	cpuDevice  deviceChoice = -2
)

func parseDevice(text string) (deviceChoice, error) {
	if choice, ok := map[string]deviceChoice{"auto": autoDevice, "cpu": cpuDevice, "gpu": 0}[text]; ok {
		return choice, nil
	}
	digits, isGPU := strings.CutPrefix(text, "gpu:")
	ordinal, err := strconv.ParseUint(digits, 10, 16)
	if !isGPU || err != nil {
		return 0, errors.New("give auto, cpu, gpu or gpu:N")
	}
	return deviceChoice(ordinal), nil
}

// machine is the flags that say where work runs and how much it may take.
type machine struct {
	device               deviceChoice
	threads              int
	maxPixels, maxMemory int64
	maxGPUMemory         int64
	// page counts from 1. Zero stands for all.
	page int
	// opened lists the files that parameters have named.
	opened []string
}

func (m *machine) addDeviceFlags(flags *pflag.FlagSet) {
	const mostThreads = 4096
	*m = machine{device: autoDevice, maxPixels: 1 << 30}
	flags.Var(choiceOf(&m.device, "auto", parseDevice, "auto", "cpu", "gpu"), "device", "where to compute: auto, cpu, gpu or gpu:N")
	flags.Var(flagOf(&m.threads, "int", "", whole(0, mostThreads)), "threads", "CPU threads to use (default all)")
}

func (m *machine) addFlags(flags *pflag.FlagSet) {
	m.addDeviceFlags(flags)
	flags.Var(flagOf(&m.page, "int", "", whole(1, math.MaxInt32)), "page", "take only this page or frame, counted from 1")
	flags.Var(flagOf(&m.maxPixels, "int", strconv.FormatInt(m.maxPixels, 10), whole[int64](1, math.MaxInt64)), "max-pixels", "refuse a file with more pixels, over all its frames")
	flags.Var(flagOf(&m.maxMemory, "size", "", parseSize), "max-memory", "memory for pixels and buffers, such as 500MB (default half the machine's)")
	flags.Var(flagOf(&m.maxGPUMemory, "size", "", parseSize), "max-gpu-memory", "memory to use on the GPU; past it, work runs in bands (default all that is free)")
}

func (m *machine) memory() int64 {
	if m.maxMemory == 0 {
		return memory.Default()
	}
	return m.maxMemory
}

// limitHeap has garbage collected before it takes the process past the memory limit, until the function that it returns is called.
func (m *machine) limitHeap() (restore func()) {
	// Half of this is for the ends of buffers in huge pages, which the runtime counts although nothing touches them.
	const runtimeBytes = 16 << 20
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before-runtimeBytes, m.memory()) + runtimeBytes)
	return func() { debug.SetMemoryLimit(before) }
}

func (m *machine) limits() codec.Limits {
	return codec.Limits{MaxPixels: m.maxPixels, MaxBytes: m.memory()}
}

// files lets parameters name any file.
func (m *machine) files() filter.Files {
	open := func(name string) (io.ReadCloser, error) {
		m.opened = append(m.opened, name)
		return os.Open(name)
	}
	return filter.Files{Open: open, Limits: m.limits()}
}

// withDevice opens the chosen device for work, and releases it afterwards.
func (m *machine) withDevice(work func(kernels.Device) error) error {
	dev, release, err := m.open()
	if err != nil {
		return err
	}
	defer func() { _ = release() }() // by then the result is written or the cause is known
	return work(dev)
}

func (m *machine) deviceOptions() (cpu.Options, []cuda.Option) {
	onGPU := []cuda.Option{cuda.MaxPinned(m.memory())}
	if m.maxGPUMemory != 0 {
		onGPU = append(onGPU, cuda.MaxMemory(m.maxGPUMemory))
	}
	return cpu.Options{Threads: m.threads}, onGPU
}

// openWarm is like open, but auto is then the device of a program that has long been running.
func (m *machine) openWarm(ctx context.Context) (kernels.Device, func() error, error) {
	if m.device != autoDevice {
		return m.open()
	}
	options, onGPU := m.deviceOptions()
	dev := auto.New(options, onGPU...)
	_ = dev.Wait(ctx) // without a GPU it uses the CPU
	return dev, dev.Close, nil
}

// open returns the chosen device and a function that releases it.
func (m *machine) open() (kernels.Device, func() error, error) {
	options, onGPU := m.deviceOptions()
	switch m.device {
	case cpuDevice:
		return cpu.New(options), func() error { return nil }, nil
	case autoDevice:
		dev := auto.NewJob(options, onGPU...)
		return dev, dev.Close, nil
	}
	gpu, err := cuda.Open(int(m.device), onGPU...)
	if err != nil {
		return nil, nil, fmt.Errorf("--device gpu: %w; use --device auto or cpu", err)
	}
	return gpu, gpu.Close, nil
}
