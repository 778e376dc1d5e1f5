//go:build !windows

package cuda

import "github.com/ebitengine/purego"

const libraryName = "libcuda.so.1"

// openLibrary loads the driver and returns a function that finds its symbols.
func openLibrary() (func(name string) (uintptr, error), error) {
	handle, err := purego.Dlopen(libraryName, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return func(name string) (uintptr, error) { return purego.Dlsym(handle, name) }, err
}
