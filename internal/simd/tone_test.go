package simd

import (
	"testing"
	"unsafe"

	"github.com/gpuimg/gpuimg/raster"
)

// values returns the samples of a row as float32.
func values(row []byte, t raster.Sample) []float32 {
	all := make([]float32, len(row)/t.Size())
	For(Go).Load(all, [][]byte{row}, []float32{1}, 0, t, Alpha{})
	return all
}

func TestLinear(t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		eachSample(t, func(t *testing.T, out raster.Sample) {
			twins(t, 0, func(s *Set, a *trial) []float32 {
				channels := 2 * a.IntN(3)
				n := a.n - a.n%max(channels, 1)
				dst, rows := noise[byte](a, n*out.Size()), a.runs(2, n, in)
				m := Linear{From: 30 * a.Float32(), Over: float32(1 + a.IntN(3)), Times: a.weights(1)[0], Plus: a.Float32(), Limit: 200, Gap: 7}
				s.Linear(dst, rows[0], rows[1], in, out, channels, m)
				return values(dst, out)
			})
		})
	})
}

func TestWiden(t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		twins(t, 0, func(s *Set, a *trial) []float32 {
			channels, places := 1<<a.IntN(3), len(Mask{})/in.Size()
			start, src := a.floats(2*places, 256), a.runs(1, wholePixels(a.n, channels), in)[0]
			for i := range start {
				start[i] = float32(100 + i)
			}
			if in.IsFloat() {
				raster.Cast[float32](src)[a.IntN(len(src)/4)] = float32(2*a.IntN(2)-1) * 1e20
			}
			found := (*Extremes)(unsafe.Pointer(&noise[byte](a, 2*len(Mask{}))[0]))
			For(Go).Store(found[Least][:], [][]byte{raster.Cast[byte](start)}, []float32{1}, in, Alpha{})
			For(Go).Store(found[Greatest][:], [][]byte{raster.Cast[byte](start[places:])}, []float32{1}, in, Alpha{})
			s.Widen(found, src, in)
			least, greatest := values(found[Least][:], in), values(found[Greatest][:], in)
			for i := range least {
				least[i%channels], greatest[i%channels] = min(least[i%channels], least[i]), max(greatest[i%channels], greatest[i])
			}
			return append(least[:channels], greatest[:channels]...)
		})
	})
}

func TestUnweigh(t *testing.T) {
	for _, out := range []raster.Sample{raster.Uint8, raster.Uint16} {
		twins(t, 0, func(s *Set, a *trial) []byte {
			src := a.floats(wholePixels(a.n, 4), 8<<a.IntN(8))
			dst := noise[byte](a, len(src)*out.Size())
			s.Unweigh(dst, src, out)
			return dst
		})
	}
}

func TestFillWords(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		dst := noise[uint64](a, a.n)
		s.FillWords(dst, a.Uint64())
		return raster.Cast[byte](dst)
	})
}
