//go:build !unix

package guard

import "testing"

// Bytes returns n zero bytes. This system gets no guard pages.
func Bytes(_ testing.TB, n int, _ Side) []byte { return make([]byte, n) }
