//go:build !(amd64 || arm64) || noasm

package simd

func accelerate(s *Set) *Set { return s }
