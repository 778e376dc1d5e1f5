package cuda

import (
	"errors"
	"testing"

	"github.com/ebitengine/purego"
	"github.com/gpuimg/gpuimg/fault"
)

func TestAHandleFromAFailedCallIsNotKept(t *testing.T) {
	const outOfMemory, stale, sound = 2, 0xbad, 0x600d
	written, status := uintptr(stale), uintptr(outOfMemory)
	c := &caller{driver: &driver{describe: func(int32, **byte) int32 { return 1 }}}
	c.functions[cuStreamCreate] = purego.NewCallback(func(result *uintptr, _ uintptr) uintptr {
		*result = written
		return status
	})
	var stream uintptr
	if c.ensure(&stream, cuStreamCreate, streamNonBlocking); stream != 0 || !errors.Is(c.err, fault.ErrTooLarge) {
		t.Fatalf("on a full card: stream %#x, error %v", stream, c.err)
	}
	written, status, c.err = sound, 0, nil
	if c.ensure(&stream, cuStreamCreate, streamNonBlocking); stream != sound || c.err != nil {
		t.Errorf("on the next try: stream %#x, error %v", stream, c.err)
	}
}

func TestAFailedBindLeavesTheThreadsContext(t *testing.T) {
	const invalidContext = 201
	status, pops := uintptr(0), 0
	c := &caller{driver: &driver{describe: func(int32, **byte) int32 { return 1 }}}
	c.functions[cuCtxPushCurrent] = purego.NewCallback(func(uintptr) uintptr { return status })
	c.functions[cuCtxPopCurrent] = purego.NewCallback(func(uintptr) uintptr { pops++; return 0 })
	for _, status = range []uintptr{0, invalidContext} {
		c.bind(1)
		if c.unbind(); pops != 1 {
			t.Errorf("after a push with status %d: %d pops in all, want 1", status, pops)
		}
	}
}

func TestTheFlagOfReplaysIsAskedForAgainAfterAFailure(t *testing.T) {
	const outOfMemory, sound = 2, 0x600d
	status := uintptr(outOfMemory)
	l := &lane{device: &Device{modules: modules{loaded: map[string]module{"signal": {}}}}}
	l.driver = &driver{describe: func(int32, **byte) int32 { return 1 }}
	create := purego.NewCallback(func(result *uintptr) uintptr {
		*result = sound
		return status
	})
	l.functions[cuMemAllocHost], l.functions[cuModuleGetFunction] = create, create
	l.functions[cuFuncSetAttribute] = purego.NewCallback(func() uintptr { return 0 })
	if l.recall(occasion{program: 1}); !l.forgives(errFull) {
		t.Fatalf("on a full card: error %v", l.err)
	}
	status = 0
	if l.recall(occasion{program: 1}); l.replays.flag != sound || l.replays.signal != sound || l.err != nil {
		t.Errorf("on the next run: flag %#x, kernel %#x, error %v", l.replays.flag, l.replays.signal, l.err)
	}
}
