package main

import "slices"

// sample is a type of sample, named for its size in bytes.
type sample int

const (
	u8  sample = 1
	u16 sample = 2
	f32 sample = 4
)

// samples is in the order of a simd.Set's tables.
var samples = []sample{u8, u16, f32}

func (s sample) String() string { return [...]string{u8: "Uint8", u16: "Uint16", f32: "Float32"}[s] }

// run is n lanes of one size. They fill its vectors, or the start of one.
type run struct {
	vectors []vector
	size, n int
}

func loadRun(from memory, size, n int) run { return run{load(from, size*n), size, n} }

// doubled returns lanes of twice the size. Vector k of them comes from half k%2 of x.
func (r run) doubled(f func(k int, x vector) vector) run {
	count := (2*r.size*r.n + vectorBytes - 1) / vectorBytes
	return run{each(count, func(k int) vector { return f(k, r.vectors[k/2]) }), 2 * r.size, r.n}
}

// long applies a widening instruction to the lanes of two runs.
func (r run) long(i instruction, other run) run {
	return r.doubled(func(k int, x vector) vector { return i.on(r.size).half(k%2).of(x, other.vectors[k/2]) })
}

// under makes each lane the lower half of one whose upper half is a lane of high.
// Unlike the shifts that widen, this runs on every vector pipe.
func (r run) under(high vector) run {
	return r.doubled(func(k int, x vector) vector { return zips[k%2].on(r.size).of(x, high) })
}

// widened returns unsigned lanes at a size that is no smaller.
func (r run) widened(size int) run {
	for r.size < size {
		r = r.under(zero())
	}
	return r
}

// addTo adds r to totals of twice its size, with uaddw or saddw.
func (r run) addTo(totals []vector, i instruction) {
	for k, total := range totals {
		i.on(r.size).half(k%2).into(total, total, r.vectors[k/2])
	}
}

// floats returns samples as float32. An integer in the low bits of 2^23 is added to
// it, and on Neoverse cores a subtraction is much cheaper than a conversion.
func (r run) floats() []vector {
	if r.size == int(f32) {
		return r.vectors
	}
	return fsub.inPlace(r.widened(2).under(splat(2, 0x4b00)).vectors, splatFloat(1<<23))
}

// eachFloat hands use each vector of n samples as float32, having few in registers at a time.
func (s sample) eachFloat(from memory, n int, use func(k int, x vector)) {
	step := min(n, max(pairBytes/4, vectorBytes/int(s)))
	for i := 0; i < n; i += step {
		for k, x := range loadRun(from.plus(i*int(s)), int(s), min(step, n-i)).floats() {
			use(i/4+k, x)
		}
	}
}

// narrow stores pairs of float32 vectors as samples, and spoils them. Rounding and narrowing both clamp, and NaN becomes 0.
func (s sample) narrow(values []vector, to memory) {
	bytes := 4 * len(values) * int(s)
	if s != f32 {
		fcvtnu.inPlace(values)
	}
	for size := 2; size >= int(s); size /= 2 {
		var packed []vector
		for pair := range slices.Chunk(values, 2) {
			for h, x := range pair {
				uqxtn.on(size).half(h).into(pair[0], x)
			}
			packed = append(packed, pair[0])
		}
		values = packed
	}
	storeBytes(values, bytes, to)
}

// storeBytes writes whole vectors, or the first half of one.
func storeBytes(values []vector, bytes int, to memory) {
	if bytes < vectorBytes {
		emit(moves[bytes], values[0], to)
		return
	}
	store(values, to)
}

// alphaLanes returns, for float32 pixels as long as the parameter channels says, the table that
// spreads alpha over each, and the mask of alpha's own lanes. With 0 channels the mask is empty.
func alphaLanes() (spread, mask vector) {
	order, last := table(func(i int) int { return i }), newVector()
	emit("VDUP", compute("LSL", immediate(2), integer("channels").plus(-1)), last.as(".B16"))
	spread = orr.of(order, last)
	return spread, cmeq.of(spread, order)
}
