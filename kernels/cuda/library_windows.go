package cuda

import "golang.org/x/sys/windows"

const libraryName = "nvcuda.dll"

// openLibrary loads the driver and returns a function that finds its symbols.
func openLibrary() (func(name string) (uintptr, error), error) {
	handle, err := windows.LoadLibraryEx(libraryName, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return func(name string) (uintptr, error) { return windows.GetProcAddress(handle, name) }, err
}
