//go:build !amd64 || noasm

package simd

func accelerate(s *Set) *Set { return s }
