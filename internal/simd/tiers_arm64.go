//go:build !noasm

package simd

func accelerate(s *Set) *Set { return withNEON(s) }
