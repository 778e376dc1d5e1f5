package huffman

import (
	"bytes"
	"compress/flate"
	"io"
	"math/rand/v2"
	"testing"
)

// roundTrip returns the size of p as one block, after checking two in a row.
func roundTrip(t *testing.T, e *Encoder, p []byte) int {
	t.Helper()
	packed := append(e.Append(e.Append(nil, p), p), 3, 0)
	got, err := io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
	if err != nil || !bytes.Equal(got, bytes.Repeat(p, 2)) {
		t.Fatalf("%d bytes do not come back: %v", len(p), err)
	}
	return len(packed) / 2
}

func TestRunsOfEveryLength(t *testing.T) {
	var e Encoder
	for n := range 2*maxRun*wordBytes + 20 {
		roundTrip(t, &e, append(make([]byte, n), 7, 7, 7))
	}
}

func TestSizeIsNearTheEstimate(t *testing.T) {
	rng, p := rand.New(rand.NewPCG(1, 2)), make([]byte, 400003)
	for _, spread := range []float64{0.4, 1, 4, 1000} {
		for i := range p {
			p[i] = byte(int(rng.ExpFloat64() * spread))
		}
		if got, want := roundTrip(t, new(Encoder), p), Estimate(p); got > want*103/100 || got < want*97/100 {
			t.Errorf("spread %g: %d bytes, estimated %d", spread, got, want)
		}
	}
}

func TestBytesThatTheSampleMissesFit(t *testing.T) {
	p := bytes.Repeat([]byte{200}, 8000)
	for i := range 512 {
		p[i] = byte(i % 5)
	}
	if got := roundTrip(t, new(Encoder), p); got < len(p) {
		t.Errorf("%d bytes: the longest codes were not used", got)
	}
}

func FuzzAppend(f *testing.F) {
	f.Add([]byte{})
	f.Add(append(make([]byte, 300), "some literals"...))
	var e Encoder
	f.Fuzz(func(t *testing.T, p []byte) { roundTrip(t, &e, p) })
}
