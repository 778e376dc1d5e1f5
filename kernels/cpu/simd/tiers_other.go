package simd

func accelerate(s *Set) *Set { return s }
