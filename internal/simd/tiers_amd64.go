//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

// accelerate stacks on s the tiers that this machine has.
func accelerate(s *Set) *Set {
	x86 := &cpu.X86
	if !x86.HasAVX2 || !x86.HasFMA || !x86.HasBMI1 || !x86.HasBMI2 {
		return s
	}
	s = withAVX2(s)
	if !x86.HasAVX512F || !x86.HasAVX512BW || !x86.HasAVX512DQ || !x86.HasAVX512VL {
		return s
	}
	return withAVX512(s)
}
