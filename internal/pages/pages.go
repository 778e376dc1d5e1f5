// Package pages allocates buffers that may be large.
package pages

import "unsafe"

// hugeBytes is the size of a huge page wherever ordinary ones have 4 KiB.
const hugeBytes = 2 << 20

// Make returns n zero values. Where the system can, the whole huge pages among them
// are mapped as such: one fault then does the work of 512.
func Make[T ~byte | ~[64]int16](n int) []T {
	s := make([]T, n)
	start := unsafe.Pointer(unsafe.SliceData(s))
	bytes, skip := n*int(unsafe.Sizeof(s[0])), int(-uintptr(start)%hugeBytes)
	if bytes >= skip+hugeBytes {
		preferHuge(unsafe.Slice((*byte)(start), bytes)[skip:][:(bytes-skip)&^(hugeBytes-1)])
	}
	return s
}
