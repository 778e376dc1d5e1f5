package main

import "fmt"

func newLabel(name string) literal {
	fn.labels++
	return literal(fmt.Sprint(name, fn.labels))
}

func mark(label literal) {
	fn.body = append(fn.body, line{text: func() string { return "\n" + string(label) + ":" }})
}

// jumpIf branches if a relates to b as a condition code says.
func jumpIf(a scalar, condition string, b operand, to literal) {
	emit("CMP", b, a)
	emit("B"+condition, to)
}

// unless runs body if a does not relate to b as a condition code says.
func unless(a scalar, condition string, b operand, body func()) {
	past := newLabel("past")
	jumpIf(a, condition, b, past)
	body()
	mark(past)
}

// loop is the only way to branch backwards. A register that body carries from one turn to the next must be set before it.
func loop(body func(again literal)) {
	start, again := len(fn.body), newLabel("loop")
	mark(again)
	body(again)
	fn.loops = append(fn.loops, [2]int{start, len(fn.body) - 1})
}

// repeat runs body count times, at least once.
func repeat(count operand, body func()) {
	left := clone(count)
	loop(func(again literal) {
		body()
		emit("SUBS", immediate(1), left)
		emit("BNE", again)
	})
}

// whileBelow runs body, and adds step to index, as long as that is less than limit.
func whileBelow(index, limit scalar, step operand, body func()) {
	unless(index, "GE", limit, func() {
		loop(func(again literal) {
			body()
			emit("ADD", step, index)
			jumpIf(index, "LT", limit, again)
		})
	})
}

// block is the n samples of a row that one turn of a loop works on.
type block struct {
	index scalar
	n     int
}

// in returns where the block starts in a row of items of that size.
func (b block) in(row scalar, size int) memory {
	if size%3 == 0 {
		return row.indexed(b.index.indexed(b.index, 2), size/3).at(0)
	}
	return row.indexed(b.index, size).at(0)
}

// floats loads the block from a row of float32.
func (b block) floats(row scalar) []vector { return load(b.in(row, 4), 4*b.n) }

// overRow covers n samples with blocks of the largest of the given sizes that fits; the last always
// does. The final block steps back to end with the row, so doing a sample twice must change nothing.
func overRow(n scalar, sizes []int, body func(b block)) {
	index := clone(immediate(0))
	for i, size := range sizes {
		// What the next smaller block can finish is left to it.
		limit, last := n, n.plus(-size)
		if i+1 < len(sizes) {
			limit = n.plus(-sizes[i+1])
		}
		unless(n, "LT", immediate(size), func() {
			whileBelow(index, limit, immediate(size), func() {
				emit("CMP", last, index)
				emit("CSEL", literal("GT"), last, index, index)
				body(block{index, size})
			})
		})
	}
}

// inSteps covers n samples with blocks that never overlap. The last may pass n by less than the last size.
func inSteps(n scalar, sizes []int, body func(b block)) {
	index := clone(immediate(0))
	for _, size := range sizes {
		whileBelow(index, n.plus(sizes[len(sizes)-1]-size), immediate(size), func() { body(block{index, size}) })
	}
}

const cacheLine = 64

// prefetch asks the second-level cache for so many bytes.
func prefetch(start memory, bytes int) {
	for offset := 0; offset < bytes; offset += cacheLine {
		emit("PRFM", start.plus(offset), literal("PLDL2KEEP"))
	}
}

// lookAhead asks the cache for a block of a row whose samples are as large as the parameter size says.
func (b block) lookAhead(row scalar) {
	prefetch(compute("MADD", integer("size"), row, b.index).at(0), 4*b.n)
}

// either returns a if it relates to b as a condition code says, and otherwise b.
func either(a scalar, condition string, b scalar) scalar {
	emit("CMP", b, a)
	return compute("CSEL", literal(condition), a, b)
}
