package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

// instruction is vector arithmetic, most of which Go's assembler lacks, so it is written as a word.
// The comment on each word is a disassembler's reading of it, which must agree with the name.
type instruction struct {
	name string
	bits uint32
}

// These work on bytes, unless [instruction.on] says otherwise.
var (
	add      = instruction{"add", 0x4e208400}
	addp     = instruction{"addp", 0x4e20bc00}
	addv     = instruction{"addv", 0x4e31b800}
	and      = instruction{"and", 0x4e201c00}
	bic      = instruction{"bic", 0x4e601c00}
	bif      = instruction{"bif", 0x6ee01c00}
	bit      = instruction{"bit", 0x6ea01c00}
	bsl      = instruction{"bsl", 0x6e601c00}
	cmeq     = instruction{"cmeq", 0x6e208c00}
	cmgt     = instruction{"cmgt", 0x4e203400}
	cmhs     = instruction{"cmhs", 0x6e203c00}
	cmtst    = instruction{"cmtst", 0x4e208c00}
	eor      = instruction{"eor", 0x6e201c00}
	mov      = instruction{"mov", 0x4ea01c00}
	mul      = instruction{"mul", 0x4e209c00}
	orr      = instruction{"orr", 0x4ea01c00}
	smax     = instruction{"smax", 0x4e206400}
	smin     = instruction{"smin", 0x4e206c00}
	sqrdmulh = instruction{"sqrdmulh", 0x6e20b400}
	sub      = instruction{"sub", 0x6e208400}
	tbl      = instruction{"tbl", 0x4e000000}
	trn1     = instruction{"trn1", 0x4e002800}
	trn2     = instruction{"trn2", 0x4e006800}
	uabd     = instruction{"uabd", 0x6e207400}
	uadalp   = instruction{"uadalp", 0x6e206800}
	uaddlp   = instruction{"uaddlp", 0x6e202800}
	uhadd    = instruction{"uhadd", 0x6e200400}
	umax     = instruction{"umax", 0x6e206400}
	umin     = instruction{"umin", 0x6e206c00}
	uqadd    = instruction{"uqadd", 0x6e200c00}
	uzp1     = instruction{"uzp1", 0x4e001800}
	uzp2     = instruction{"uzp2", 0x4e005800}
	zip1     = instruction{"zip1", 0x4e003800}
	zip2     = instruction{"zip2", 0x4e007800}
)

// zips interleave the lower halves of their sources, and the upper.
var zips = [...]instruction{zip1, zip2}

// These read or write the lower half of their narrow operands, unless [instruction.half] says otherwise.
var (
	fcvtl = instruction{"fcvtl", 0x0e617800}
	fcvtn = instruction{"fcvtn", 0x0e616800}
	saddl = instruction{"saddl", 0x0e200000}
	saddw = instruction{"saddw", 0x0e201000}
	smull = instruction{"smull", 0x0e20c000}
	uaddl = instruction{"uaddl", 0x2e200000}
	uaddw = instruction{"uaddw", 0x2e201000}
	umlal = instruction{"umlal", 0x2e208000}
	umull = instruction{"umull", 0x2e20c000}
	uqxtn = instruction{"uqxtn", 0x2e214800}
	usubl = instruction{"usubl", 0x2e202000}
)

// These work on float32, unless [instruction.double] says otherwise.
var (
	fabs   = instruction{"fabs", 0x4ea0f800}
	fadd   = instruction{"fadd", 0x4e20d400}
	fcmeq  = instruction{"fcmeq", 0x4e20e400}
	fcmge  = instruction{"fcmge", 0x6e20e400}
	fcmgt  = instruction{"fcmgt", 0x6ea0e400}
	fcvtns = instruction{"fcvtns", 0x4e21a800}
	fcvtnu = instruction{"fcvtnu", 0x6e21a800}
	fdiv   = instruction{"fdiv", 0x6e20fc00}
	fmax   = instruction{"fmax", 0x4e20f400}
	fmaxnm = instruction{"fmaxnm", 0x4e20c400}
	fmin   = instruction{"fmin", 0x4ea0f400}
	fminnm = instruction{"fminnm", 0x4ea0c400}
	fminv  = instruction{"fminv", 0x6eb0f800}
	fmla   = instruction{"fmla", 0x4e20cc00}
	fmls   = instruction{"fmls", 0x4ea0cc00}
	fmul   = instruction{"fmul", 0x6e20dc00}
	fsqrt  = instruction{"fsqrt", 0x6ea1f800}
	fsub   = instruction{"fsub", 0x4ea0d400}
	scvtf  = instruction{"scvtf", 0x4e21d800}
	ucvtf  = instruction{"ucvtf", 0x6e21d800}
)

func (i instruction) with(bits uint32) instruction { return instruction{i.name, i.bits | bits} }

// on sets the bytes in a lane: the narrower one, if there are two sizes.
func (i instruction) on(size int) instruction { return i.with(log2(size) << 22) }

func (i instruction) double() instruction { return i.with(1 << 22) }

// half chooses the lower half with 0, and the upper with 1.
func (i instruction) half(h int) instruction {
	return instruction{i.name + strings.Repeat("2", h), i.bits | uint32(h)<<30}
}

// fmlaLane is fmla with one lane of its second source.
func fmlaLane(k int) instruction { return instruction{"fmla", uint32(0x4f801000 | k&1<<21 | k>>1<<11)} }

// dup fills a vector with its lane k of that size.
func dup(size, k int) instruction { return instruction{"dup", uint32(0x4e000400 | (2*k+1)*size<<16)} }

// ext takes a vector from that many bytes into its two sources.
func ext(bytes int) instruction { return instruction{"ext", uint32(0x6e000000 | bytes<<11)} }

func shl(size, n int) instruction  { return instruction{"shl", uint32(0x4f005400 | (8*size+n)<<16)} }
func sshr(size, n int) instruction { return instruction{"sshr", uint32(0x4f000400 | (16*size-n)<<16)} }
func ushr(size, n int) instruction { return instruction{"ushr", uint32(0x6f000400 | (16*size-n)<<16)} }
func usra(size, n int) instruction { return instruction{"usra", uint32(0x6f001400 | (16*size-n)<<16)} }

// These move a vector from or to the sum of two scalars.
var (
	ldr = instruction{"ldr", 0x3ce06800}
	str = instruction{"str", 0x3ca06800}
)

// at emits ldr or str.
func (i instruction) at(x vector, start, offset scalar) vector {
	return i.into(x, vector{group: start.group}, vector{group: offset.group})
}

// into emits the instruction, with operands in Arm's order: the result, then one or two sources.
func (i instruction) into(dst vector, sources ...vector) vector {
	operands := append([]vector{dst}, sources...)
	fn.body = append(fn.body, line{spelled{vectors: operands}.groups(), func() string {
		word := i.bits
		for k, v := range operands {
			word |= uint32(v.register()) << [...]int{0, 5, 16}[k]
		}
		decoded, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, word))
		reading := arm64asm.GNUSyntax(decoded)
		if err != nil || !strings.HasPrefix(reading, i.name+" ") {
			log.Fatalf("%s: %#x is %q, not %s", fn.name, word, reading, i.name)
		}
		return fmt.Sprintf("\tWORD $0x%08x // %s", word, reading)
	}})
	return dst
}

// of returns a new vector that the instruction makes.
func (i instruction) of(sources ...vector) vector { return i.into(newVector(), sources...) }

// update sets each of totals to what the instruction makes of it and its term.
func (i instruction) update(totals, terms []vector) []vector {
	for k, total := range totals {
		i.into(total, total, terms[k])
	}
	return totals
}

// inPlace applies the instruction to each of values, and to the other source if it has one.
func (i instruction) inPlace(values []vector, other ...vector) []vector {
	for _, x := range values {
		i.into(x, append([]vector{x}, other...)...)
	}
	return values
}

// reduce joins values as a tree.
func (i instruction) reduce(values []vector) vector {
	if len(values) == 1 {
		return values[0]
	}
	return i.of(i.reduce(values[:len(values)/2]), i.reduce(values[len(values)/2:]))
}
