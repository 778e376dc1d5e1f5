//go:build unix

package guard

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Bytes returns n zero bytes that touch an inaccessible page on the given side.
// They are freed when the test ends.
func Bytes(tb testing.TB, n int, side Side) []byte {
	tb.Helper()
	page := os.Getpagesize()
	inner := (n/page + 1) * page
	all, err := unix.Mmap(-1, 0, inner+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := unix.Munmap(all); err != nil {
			tb.Error(err)
		}
	})
	open := all[page : page+inner]
	if err := unix.Mprotect(open, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		tb.Fatal(err)
	}
	if side == Before {
		return open[:n:n]
	}
	return open[inner-n : inner : inner]
}
