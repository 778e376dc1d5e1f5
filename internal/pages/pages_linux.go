package pages

import "golang.org/x/sys/unix"

func preferHuge(b []byte) {
	_ = unix.Madvise(b, unix.MADV_HUGEPAGE) // a refusal costs only speed
}
