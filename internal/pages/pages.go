// Package pages allocates buffers that may be large.
package pages

import (
	"strings"
	"unsafe"
)

// hugeBytes is the size of a huge page wherever ordinary ones have 4 KiB.
const hugeBytes = 2 << 20

// Make returns n zero values. Where the system can, the whole huge pages among them
// are mapped as such: one fault then does the work of 512.
func Make[T ~byte | ~[64]int16](n int) []T { return inHugePages(make([]T, n)) }

// Dirty is [Make] for n bytes, at least one, that the caller will write before anything reads them.
// It saves clearing them, which one thread would do while the others wait.
func Dirty(n int) []byte {
	// Only a Builder gets memory from the runtime as it is. The string is never used as one.
	var b strings.Builder
	b.Grow(n)
	b.WriteByte(0)
	return inHugePages(unsafe.Slice(unsafe.StringData(b.String()), n))
}

func toHugePage(p unsafe.Pointer) int { return int(-uintptr(p) % hugeBytes) }

func inHugePages[T ~byte | ~[64]int16](s []T) []T {
	start := unsafe.Pointer(unsafe.SliceData(s))
	bytes, skip := len(s)*int(unsafe.Sizeof(s[0])), toHugePage(start)
	if bytes >= skip+hugeBytes {
		preferHuge(unsafe.Slice((*byte)(start), bytes)[skip:][:(bytes-skip)&^(hugeBytes-1)])
	}
	return s
}
