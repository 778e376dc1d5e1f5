package pages

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"testing"
)

func TestGrownBuffersKeepTheirBytesAndNeverMeet(t *testing.T) {
	rng, buffers := rand.New(rand.NewPCG(1, 2)), make([][]byte, 6)
	for step := range 60 {
		i, n := rng.IntN(len(buffers)), rng.IntN(1<<(16+step%7))
		kept := buffers[i][:rng.IntN(len(buffers[i])/2+1)]
		b := Grow(kept, n)
		if len(b) != len(kept) || cap(b)-len(b) < n {
			t.Fatalf("%d bytes grown by %d have length %d and room for %d", len(kept), n, len(b), cap(b))
		}
		buffers[i] = append(b, bytes.Repeat([]byte{byte(i + 1)}, cap(b)-len(b))...)
		if step%8 == 0 {
			runtime.GC()
		}
		for j, other := range buffers {
			if bytes.Count(other, []byte{byte(j + 1)}) != len(other) {
				t.Fatalf("step %d changed buffer %d", step, j)
			}
		}
	}
}
