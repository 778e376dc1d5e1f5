package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

const (
	vectorBytes = 16
	// pairBytes is what one instruction loads, and the least that a routine works on.
	pairBytes = 2 * vectorBytes
)

// vector is one of a group of vector registers. As an operand it has its name for scalar use.
type vector struct {
	*group
	index int
}

// newVectors returns registers with consecutive numbers.
func newVectors(n int) []vector {
	g := &group{file: vectorFile, count: n}
	return each(n, func(k int) vector { return vector{g, k} })
}

func newVector() vector { return newVectors(1)[0] }

// each returns n vectors, made by f.
func each(n int, f func(k int) vector) []vector {
	vectors := make([]vector, n)
	for k := range vectors {
		vectors[k] = f(k)
	}
	return vectors
}

func (v vector) register() int    { return v.number + v.index }
func (v vector) String() string   { return fmt.Sprint("F", v.register()) }
func (v vector) groups() []*group { return []*group{v.group} }

// spelled is vectors as an operand: each in the inner format, and all in the outer.
type spelled struct {
	outer, inner string
	vectors      []vector
}

func (s spelled) String() string {
	var names []string
	for _, v := range s.vectors {
		names = append(names, fmt.Sprintf(s.inner, v.register()))
	}
	return fmt.Sprintf(s.outer, strings.Join(names, ", "))
}

func (s spelled) groups() (groups []*group) {
	for _, v := range s.vectors {
		groups = append(groups, v.group)
	}
	return groups
}

// as spells v with a suffix, such as ".S4".
func (v vector) as(suffix string) spelled { return spelled{"%s", "V%d" + suffix, []vector{v}} }

// list spells vectors that each hold n lanes of that size.
func list(vectors []vector, size, n int) spelled {
	return spelled{"[%s]", fmt.Sprintf("V%%d.%c%d", "BHSD"[log2(size)], n), vectors}
}

// table returns a constant, given its bytes.
func table(value func(i int) int) vector {
	var b [vectorBytes]byte
	for i := range b {
		b[i] = byte(value(i))
	}
	halves := [2]uint64{binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:])}
	if _, ok := fn.constants[halves]; !ok {
		fn.constants[halves] = newVector()
		bits := literal(fmt.Sprintf("$0x%016x, $0x%016x", halves[0], halves[1]))
		fn.prologue = append(fn.prologue, newLine("VMOVQ", bits, fn.constants[halves].as("")))
	}
	return fn.constants[halves]
}

// splat returns a constant with the same bits in each lane of that size.
func splat(size int, bits uint64) vector {
	return table(func(i int) int { return int(bits >> (i % size * 8)) })
}

// floats returns a constant whose lanes are the given values, and then the last again.
func floats(values ...float32) vector {
	return table(func(i int) int { return int(math.Float32bits(values[min(i/4, len(values)-1)]) >> (i % 4 * 8)) })
}

func splatFloat(f float32) vector { return floats(f) }

func zero() vector { return splat(1, 0) }

func (v vector) copyInto(dst vector) vector { return mov.into(dst, v, v) }

func (v vector) copy() vector { return v.copyInto(newVector()) }

func (v vector) copies(n int) []vector { return each(n, func(int) vector { return v.copy() }) }

// moves has the instruction that moves so many bytes to or from one register.
var moves = map[int]string{4: "FMOVS", 8: "FMOVD", vectorBytes: "FMOVQ"}

// fetch returns a vector that starts with 4, 8 or 16 bytes of an operand.
func fetch(from operand, bytes int) vector {
	v := newVector()
	emit(moves[bytes], from, v)
	return v
}

// broadcast returns a vector with an operand of that size in each lane.
func broadcast(from operand, size int) vector {
	if m, ok := from.(memory); ok && m.offset == 0 {
		v := newVectors(1)
		emit("VLD1R", m, list(v, size, vectorBytes/size))
		return v[0]
	}
	return dup(size, 0).of(fetch(from, size))
}

// load returns whole vectors, or one that starts with 4 or 8 bytes.
func load(from memory, bytes int) (vectors []vector) {
	for ; bytes >= pairBytes; from, bytes = from.plus(pairBytes), bytes-pairBytes {
		pair := []vector{newVector(), newVector()}
		emit("FLDPQ", from, spelled{"(%s)", "F%d", pair})
		vectors = append(vectors, pair...)
	}
	if bytes > 0 {
		vectors = append(vectors, fetch(from, bytes))
	}
	return vectors
}

// store writes whole vectors one after the other.
func store(vectors []vector, to memory) {
	for ; len(vectors) >= 2; to, vectors = to.plus(pairBytes), vectors[2:] {
		emit("FSTPQ", spelled{"(%s)", "F%d", vectors[:2]}, to)
	}
	if len(vectors) > 0 {
		emit("FMOVQ", vectors[0], to)
	}
}

// inPairs loads as many vectors as totals has, few at a time, and hands each to use with its total.
func inPairs(totals []vector, from memory, use func(total, x vector)) {
	for k := 0; k < len(totals); k += 2 {
		for j, x := range load(from.plus(k*vectorBytes), min(len(totals)-k, 2)*vectorBytes) {
			use(totals[k+j], x)
		}
	}
}

// address returns m with no offset, which is all that the instructions for lists take.
func (m memory) address() memory {
	if m.offset == 0 {
		return m
	}
	return m.scalar.plus(m.offset).at(0)
}

// loadPlanes returns a vector, or half of one, for each channel of n pixels whose samples have that size.
func loadPlanes(from memory, channels, size, n int) []vector {
	planes := newVectors(channels)
	emit(fmt.Sprint("VLD", channels), from.address(), list(planes, size, n))
	return planes
}

// storePlanes is the inverse of loadPlanes. The planes are consecutive registers.
func storePlanes(planes []vector, size, n int, to memory) {
	emit(fmt.Sprint("VST", len(planes)), list(planes, size, n), to.address())
}
