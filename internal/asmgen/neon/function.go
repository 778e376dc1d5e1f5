package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// file is the registers of one kind that a routine may use.
type file struct{ usable uint32 }

var (
	// R18 belongs to the platform, and R27 and up to Go.
	scalarFile = &file{1<<27 - 1 - 1<<18}
	vectorFile = &file{1<<32 - 1}
)

// group is consecutive registers, which get their numbers once the routine is complete.
type group struct {
	file          *file
	count, number int
	// last is the last line that needs them.
	last int
}

func (g *group) mask() uint32 { return (1<<g.count - 1) << g.number }

// line is an instruction or a label.
type line struct {
	groups []*group
	text   func() string
}

// function is the routine that is being described.
type function struct {
	name      string
	signature *gotypes.Signature
	// The prologue loads the constants.
	prologue, body []line
	constants      map[[2]uint64]vector
	// loops has the first and last line of each in the body, inner ones first.
	loops         [][2]int
	labels, frame int
}

var fn function

func assemble(r routine) string {
	signature, err := gotypes.ParseSignature(r.signature)
	check(err)
	fn = function{name: r.name, signature: signature, constants: map[[2]uint64]vector{}}
	r.body()
	emit("RET")
	lines := slices.Concat(fn.prologue, fn.body)
	allocate(lines, lifetimes(lines))
	var text strings.Builder
	fmt.Fprintf(&text, "\n// %s\nTEXT ·%s(SB), $%d-%d\n", r.signature, r.name, fn.frame, signature.Bytes())
	for _, l := range lines {
		text.WriteString(l.text() + "\n")
	}
	return text.String()
}

// lifetimes returns the line on which each group first appears. One that a loop inherits lives to that loop's end.
func lifetimes(lines []line) map[*group]int {
	first := map[*group]int{}
	for i, l := range lines {
		for _, g := range l.groups {
			if _, seen := first[g]; !seen {
				first[g] = i
			}
			g.last = i
		}
	}
	for _, loop := range fn.loops {
		start, end := len(fn.prologue)+loop[0], len(fn.prologue)+loop[1]
		for g, i := range first {
			if i < start && g.last >= start {
				g.last = max(g.last, end)
			}
		}
	}
	return first
}

// allocate gives each group the lowest registers that are free throughout its life. It never spills.
func allocate(lines []line, first map[*group]int) {
	var live []*group
	for i, l := range lines {
		live = slices.DeleteFunc(live, func(g *group) bool { return g.last < i })
		for _, g := range l.groups {
			if first[g] == i && !slices.Contains(live, g) {
				place(g, live)
				live = append(live, g)
			}
		}
	}
}

func place(g *group, live []*group) {
	free := g.file.usable
	for _, other := range live {
		if other.file == g.file {
			free &^= other.mask()
		}
	}
	for g.number = 0; g.number+g.count <= 32; g.number++ {
		if g.mask()&^free == 0 {
			return
		}
	}
	log.Fatalf("%s needs too many registers", fn.name)
}
