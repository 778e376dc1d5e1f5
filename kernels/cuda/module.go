package cuda

import (
	"embed"
	"strings"
	"sync"
	"unsafe"
)

//go:embed fatbin/*.fatbin
var fatbins embed.FS

// modules loads each family of kernels on its first use.
type modules struct {
	// maxShared is the most shared memory that the card gives a block, in bytes.
	maxShared int

	mu     sync.Mutex
	loaded map[string]module
}

type module struct {
	handle uintptr
	// image stays reachable because the driver may load kernels from it lazily.
	image []byte
}

// kernel returns the function of that name, which starts with its family's and an underscore.
func (m *modules) kernel(c *caller, name string) uintptr {
	family, _, _ := strings.Cut(name, "_")
	function := c.get(cuModuleGetFunction, m.load(c, family), c.cString(name))
	c.call(cuFuncSetAttribute, function, functionMaxDynamicShared, uintptr(m.maxShared))
	return function
}

func (m *modules) load(c *caller, family string) uintptr {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, ok := m.loaded[family]; ok {
		return known.handle
	}
	image, err := fatbins.ReadFile("fatbin/" + family + ".fatbin")
	c.fail(err)
	handle := c.get(cuModuleLoadData, uintptr(unsafe.Pointer(unsafe.SliceData(image))))
	if c.err == nil {
		m.loaded[family] = module{handle, image}
	}
	return handle
}

func (m *modules) unload(c *caller) {
	for _, known := range m.loaded {
		c.always(cuModuleUnload, known.handle)
	}
}
