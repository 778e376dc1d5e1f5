package scanline

import (
	"bytes"
	"hash/adler32"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/guard"
)

// specified is the prediction as the PNG standard words it.
func specified(f Filter, a, b, c int) byte {
	distance := func(v int) int { return max(a+b-c-v, v-(a+b-c)) }
	nearest := c
	if distance(a) <= distance(b) && distance(a) <= distance(c) {
		nearest = a
	} else if distance(b) <= distance(c) {
		nearest = b
	}
	return byte([...]int{0, a, b, (a + b) / 2, nearest}[f])
}

func checkFilter(t *testing.T, f Filter, row, above, residual, restored []byte, step int) {
	t.Helper()
	f.Apply(residual, row, above, step)
	for i := range row {
		var left, corner int
		if i >= step {
			left, corner = int(row[i-step]), int(above[i-step])
		}
		if want := row[i] - specified(f, left, int(above[i]), corner); residual[i] != want {
			t.Fatalf("filter %d, step %d: byte %d of %d is %d, want %d", f, step, i, len(row), residual[i], want)
		}
	}
	if f.Undo(restored, residual, above, step); !bytes.Equal(restored, row) {
		t.Fatalf("filter %d, step %d: %d bytes are not restored", f, step, len(row))
	}
}

// eachLength runs test with a source of noise that lies against a guard page.
func eachLength(t *testing.T, test func(n int, noise func() []byte)) {
	rng := rand.NewChaCha8([32]byte{})
	for _, side := range []guard.Side{guard.After, guard.Before} {
		for n := 1; n < 150; n++ {
			test(n, func() []byte {
				p := guard.Bytes(t, n, side)
				_, _ = rng.Read(p)
				return p
			})
		}
	}
}

func TestFilters(t *testing.T) {
	eachLength(t, func(n int, noise func() []byte) {
		row, above, residual, restored := noise(), noise(), noise(), noise()
		for step := 1; step <= min(n, 8); step++ {
			for f := range Paeth + 1 {
				checkFilter(t, f, row, above, residual, restored, step)
			}
		}
	})
}

func TestPaethOnEveryNeighbourhood(t *testing.T) {
	// The excess keeps every case out of the plain loop that ends a row.
	const n = 2<<16 + 64
	row, above, residual, restored := make([]byte, n), make([]byte, n), make([]byte, n), make([]byte, n)
	for left := range 256 {
		for i := 0; i < n; i += 2 {
			row[i], above[i], above[i+1] = byte(left), byte(i>>1), byte(i>>9)
		}
		checkFilter(t, Paeth, row, above, residual, restored, 1)
	}
}

func TestAdler(t *testing.T) {
	test := func(p []byte) {
		first, second, want := p[:len(p)/3], p[len(p)/3:], adler32.Checksum(p)
		if Adler(1, p) != want || Adler(Adler(1, first), second) != want || JoinAdler(Adler(1, first), Adler(1, second), len(second)) != want {
			t.Fatalf("wrong checksum of %d bytes", len(p))
		}
	}
	eachLength(t, func(_ int, noise func() []byte) { test(noise()) })
	test(bytes.Repeat([]byte{255}, 300001))
	test(make([]byte, 3*adlerModulus))
}
