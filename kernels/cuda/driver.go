package cuda

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/gpuimg/gpuimg/fault"
)

// entry names a function of the driver.
type entry int

const (
	cuInit entry = iota
	cuDriverGetVersion
	cuDeviceGetCount
	cuDeviceGet
	cuDeviceGetName
	cuDeviceGetAttribute
	cuDeviceTotalMem
	cuDevicePrimaryCtxRetain
	cuDevicePrimaryCtxRelease
	cuCtxPushCurrent
	cuCtxPopCurrent
	cuCtxGetDevice
	cuModuleLoadData
	cuModuleUnload
	cuModuleGetFunction
	cuFuncSetAttribute
	cuLaunchKernel
	cuMemGetInfo
	cuMemAlloc
	cuMemFree
	cuMemAllocHost
	cuMemFreeHost
	cuMemHostRegister
	cuMemHostUnregister
	cuMemHostGetDevicePointer
	cuPointerGetAttributes
	cuMemcpy2DAsync
	cuMemcpyHtoDAsync
	cuMemcpyDtoHAsync
	cuMemsetD32Async
	cuStreamCreate
	cuStreamDestroy
	cuStreamGetCtx
	cuStreamSynchronize
	cuStreamWaitEvent
	cuEventCreate
	cuEventDestroy
	cuEventRecord
	cuEventSynchronize
	cuGraphCreate
	cuGraphDestroy
	cuGraphAddKernelNode
	cuGraphInstantiateWithFlags
	cuGraphExecDestroy
	cuGraphLaunch
	entries
)

var symbols = [entries]string{
	cuInit:                      "cuInit",
	cuDriverGetVersion:          "cuDriverGetVersion",
	cuDeviceGetCount:            "cuDeviceGetCount",
	cuDeviceGet:                 "cuDeviceGet",
	cuDeviceGetName:             "cuDeviceGetName",
	cuDeviceGetAttribute:        "cuDeviceGetAttribute",
	cuDeviceTotalMem:            "cuDeviceTotalMem_v2",
	cuDevicePrimaryCtxRetain:    "cuDevicePrimaryCtxRetain",
	cuDevicePrimaryCtxRelease:   "cuDevicePrimaryCtxRelease_v2",
	cuCtxPushCurrent:            "cuCtxPushCurrent_v2",
	cuCtxPopCurrent:             "cuCtxPopCurrent_v2",
	cuCtxGetDevice:              "cuCtxGetDevice",
	cuModuleLoadData:            "cuModuleLoadData",
	cuModuleUnload:              "cuModuleUnload",
	cuModuleGetFunction:         "cuModuleGetFunction",
	cuFuncSetAttribute:          "cuFuncSetAttribute",
	cuLaunchKernel:              "cuLaunchKernel",
	cuMemGetInfo:                "cuMemGetInfo_v2",
	cuMemAlloc:                  "cuMemAlloc_v2",
	cuMemFree:                   "cuMemFree_v2",
	cuMemAllocHost:              "cuMemAllocHost_v2",
	cuMemFreeHost:               "cuMemFreeHost",
	cuMemHostRegister:           "cuMemHostRegister_v2",
	cuMemHostUnregister:         "cuMemHostUnregister",
	cuMemHostGetDevicePointer:   "cuMemHostGetDevicePointer_v2",
	cuPointerGetAttributes:      "cuPointerGetAttributes",
	cuMemcpy2DAsync:             "cuMemcpy2DAsync_v2",
	cuMemcpyHtoDAsync:           "cuMemcpyHtoDAsync_v2",
	cuMemcpyDtoHAsync:           "cuMemcpyDtoHAsync_v2",
	cuMemsetD32Async:            "cuMemsetD32Async",
	cuStreamCreate:              "cuStreamCreate",
	cuStreamDestroy:             "cuStreamDestroy_v2",
	cuStreamGetCtx:              "cuStreamGetCtx",
	cuStreamSynchronize:         "cuStreamSynchronize",
	cuStreamWaitEvent:           "cuStreamWaitEvent",
	cuEventCreate:               "cuEventCreate",
	cuEventDestroy:              "cuEventDestroy_v2",
	cuEventRecord:               "cuEventRecord",
	cuEventSynchronize:          "cuEventSynchronize",
	cuGraphCreate:               "cuGraphCreate",
	cuGraphDestroy:              "cuGraphDestroy",
	cuGraphAddKernelNode:        "cuGraphAddKernelNode",
	cuGraphInstantiateWithFlags: "cuGraphInstantiateWithFlags",
	cuGraphExecDestroy:          "cuGraphExecDestroy",
	cuGraphLaunch:               "cuGraphLaunch",
}

// Constants of cuda.h.
const (
	errorOutOfMemory = 2

	attributeMultiprocessors = 16
	attributeMajor           = 75
	attributeMinor           = 76
	attributeSharedOptIn     = 97

	pointerContext    = 1
	pointerMemoryType = 2
	pointerOrdinal    = 9
	pointerRangeStart = 11
	pointerRangeSize  = 12

	functionMaxDynamicShared = 8
	streamNonBlocking        = 1
	eventDisableTiming       = 2
	registerMapped           = 2
	memoryHost               = 1
	memoryDevice             = 2
)

// driver is the loaded library. It is never unloaded, since it runs threads of its own.
type driver struct {
	functions [entries]uintptr
	describe  func(status int32, text **byte) int32
}

func openDriver() (*driver, error) {
	find, err := openLibrary()
	if err != nil {
		return nil, fmt.Errorf("%w: cannot load %s; install the NVIDIA driver", fault.ErrNoDevice, libraryName)
	}
	d := new(driver)
	for e, name := range symbols {
		if d.functions[e], err = find(name); err != nil {
			return nil, fmt.Errorf("%w: the NVIDIA driver lacks %s; update it", fault.ErrNoDevice, name)
		}
	}
	describe, err := find("cuGetErrorString")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fault.ErrNoDevice, err)
	}
	purego.RegisterFunc(&d.describe, describe)
	return d, nil
}

func (d *driver) failure(e entry, status int32) error {
	if status == errorOutOfMemory {
		return errFull
	}
	var text *byte
	d.describe(status, &text)
	return fmt.Errorf("%w: %s: %s (CUDA error %d)", fault.ErrNoDevice, symbols[e], goString(text), status)
}

func goString(text *byte) string {
	n := 0
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}

// caller makes driver calls for one goroutine at a time. It keeps the first
// error and then skips calls, so that a sequence needs one check at its end.
type caller struct {
	*driver
	err error
	// calls counts them.
	calls int
	// pushed says that bind has put a context on the thread's stack.
	pushed bool
	// Arguments and results live here because purego would move them to the heap on each call.
	args   [11]uintptr
	result uintptr
	text   [256]byte
}

// call runs e unless an error is pending. Addresses among args must be of
// memory that is on the heap and stays reachable.
func (c *caller) call(e entry, args ...uintptr) {
	if c.err == nil {
		c.always(e, args...)
	}
}

// always runs e even after an error, as cleaning up must.
func (c *caller) always(e entry, args ...uintptr) {
	c.calls++
	r, _, _ := purego.SyscallN(c.functions[e], c.args[:copy(c.args[:], args)]...)
	if status := int32(r); status != 0 {
		c.fail(c.failure(e, status))
	}
}

// get runs a function that writes its result through its first argument. After an error it returns 0.
func (c *caller) get(e entry, args ...uintptr) uintptr {
	c.result = 0
	all := [len(c.args)]uintptr{uintptr(unsafe.Pointer(&c.result))}
	// A call that fails may still have written a handle, which is then not valid.
	if c.call(e, all[:1+copy(all[1:], args)]...); c.err != nil {
		return 0
	}
	return c.result
}

// fail records err, which may be nil, unless an error is pending.
func (c *caller) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// cString returns the address of a terminated copy of s, valid until the next use of c.text.
func (c *caller) cString(s string) uintptr {
	c.text[copy(c.text[:len(c.text)-1], s)] = 0
	return uintptr(unsafe.Pointer(&c.text))
}
