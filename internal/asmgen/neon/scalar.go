package main

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// operand is an argument of an instruction that Go's assembler has.
type operand interface {
	fmt.Stringer
	groups() []*group
}

// literal is an operand with no register to allocate.
type literal string

func (l literal) String() string   { return string(l) }
func (l literal) groups() []*group { return nil }

func immediate(n int) literal { return literal(fmt.Sprint("$", n)) }

// scalar is a general register.
type scalar struct{ *group }

func newScalar() scalar { return scalar{&group{file: scalarFile, count: 1}} }

func (s scalar) String() string   { return fmt.Sprint("R", s.number) }
func (s scalar) groups() []*group { return []*group{s.group} }

// scaled is a scalar times a power of two.
type scaled struct {
	scalar
	factor int
}

func (s scaled) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%v<<%d", s.scalar, log2(s.factor)), "<<0")
}

func log2(n int) uint32 { return uint32(bits.TrailingZeros(uint(n))) }

// memory is a place so many bytes from where a scalar points.
type memory struct {
	scalar
	offset int
}

func (s scalar) at(offset int) memory { return memory{s, offset} }

func (m memory) plus(bytes int) memory { return memory{m.scalar, m.offset + bytes} }

func (m memory) String() string {
	return strings.TrimPrefix(fmt.Sprintf("%d(%v)", m.offset, m.scalar), "0")
}

func newLine(mnemonic string, operands ...operand) line {
	l := line{text: func() string {
		texts := make([]string, len(operands))
		for i, o := range operands {
			texts[i] = o.String()
		}
		return strings.TrimSuffix("\t"+mnemonic+" "+strings.Join(texts, ", "), " ")
	}}
	for _, o := range operands {
		l.groups = append(l.groups, o.groups()...)
	}
	return l
}

// emit adds an instruction, with operands in Go's order: the result comes last.
func emit(mnemonic string, operands ...operand) {
	fn.body = append(fn.body, newLine(mnemonic, operands...))
}

// compute returns a new scalar that an instruction makes from its sources.
func compute(mnemonic string, sources ...operand) scalar {
	result := newScalar()
	emit(mnemonic, append(sources, result)...)
	return result
}

func clone(from operand) scalar { return compute("MOVD", from) }

func (s scalar) plus(n int) scalar { return compute("ADD", immediate(n), s) }

func (s scalar) advance(n int) { emit("ADD", immediate(n), s) }

// indexed returns the address of item i, of that size.
func (s scalar) indexed(i scalar, size int) scalar { return compute("ADD", scaled{i, size}, s) }

// field returns int32 number i of a record.
func (s scalar) field(i int) scalar { return compute("MOVW", s.at(4*i)) }

// sliceBytes is the size of a slice header, which starts with the pointer.
const sliceBytes = 24

// row returns the start of slice i of a table.
func (s scalar) row(i int) scalar { return clone(s.at(i * sliceBytes)) }

// slice returns the address of slice i of a table.
func (s scalar) slice(i scalar) scalar { return s.indexed(i.indexed(i, 2), sliceBytes/3) }

func placeOf(c gotypes.Component) literal {
	resolved, err := c.Resolve()
	check(err)
	return literal(resolved.Addr.Asm())
}

func parameter(name string) literal { return placeOf(fn.signature.Params().Lookup(name)) }

func result(i int) literal { return placeOf(fn.signature.Results().At(i)) }

func integer(name string) scalar { return clone(parameter(name)) }

func base(name string) scalar { return clone(placeOf(fn.signature.Params().Lookup(name).Base())) }

func length(name string) scalar { return clone(placeOf(fn.signature.Params().Lookup(name).Len())) }

// reserve returns the start of the routine's room on the stack, which it makes enough for so many vectors.
func reserve(vectors int) scalar {
	growFrame(vectors * vectorBytes)
	return compute("ADD", immediate(vectorBytes), literal("RSP"))
}

// growFrame also allows for the link register, with which a frame starts.
func growFrame(bytes int) { fn.frame = max(fn.frame, bytes+vectorBytes) }
