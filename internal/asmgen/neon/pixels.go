package main

import "fmt"

// pixelSizes suits routines that hold every channel of a block in registers.
var pixelSizes = []int{16, 8}

func pixels() []routine {
	all := []routine{{"interleave", "interleave", "func(dst, a, b []float32)", interleave}}
	for channels := 1; channels <= 4; channels++ {
		all = append(all, routine{fmt.Sprint("reverse", channels), fmt.Sprintf("windows.reverse[%d]", channels-1), "func(dst, src []float32)", func() { reverse(channels) }})
	}
	for channels := 2; channels <= 4; channels++ {
		all = append(all, routine{fmt.Sprint("repeat", channels), fmt.Sprintf("repeat[%d]", channels-2), "func(dst, src []float32)", func() { repeatSamples(channels) }})
		for i, t := range samples {
			p, name := pixel{t, channels}, fmt.Sprintf("%vOf%d", t, channels)
			all = append(all, routine{"pick" + name, fmt.Sprintf("pick[%d][%d]", i, channels-2), "func(dst []float32, src []byte, channel int)", p.pick})
			if channels >= 3 {
				all = append(all, routine{"mix" + name, fmt.Sprintf("mix[%d][%d]", i, channels-3), "func(dst []float32, src []byte, weights *[3]float32)", p.mix})
			}
		}
	}
	return all
}

// pixel is a format of interleaved samples.
type pixel struct {
	in       sample
	channels int
}

// toFloats fills the parameter dst with what f makes of the pixels of src, a few at a time.
func (p pixel) toFloats(f func(plane func(channel int) []vector) []vector) {
	dst, src, size := base("dst"), base("src"), int(p.in)
	overRow(length("dst"), pixelSizes, func(b block) {
		from, n := b.in(src, p.channels*size), min(b.n, vectorBytes/size)
		var results []vector
		for i := 0; i < b.n; i += n {
			planes := loadPlanes(from.plus(i*p.channels*size), p.channels, size, n)
			results = append(results, f(func(c int) []vector { return run{planes[c : c+1], size, n}.floats() })...)
		}
		store(results, b.in(dst, 4))
	})
}

func (p pixel) pick() {
	channel := integer("channel")
	for c := range p.channels {
		unless(channel, "NE", immediate(c), func() { p.toFloats(func(plane func(int) []vector) []vector { return plane(c) }) })
	}
}

func (p pixel) mix() {
	table := integer("weights")
	weights := each(3, func(c int) vector { return broadcast(table.at(4*c), 4) })
	p.toFloats(func(plane func(int) []vector) []vector {
		sums := fmul.inPlace(plane(0), weights[0])
		for c := 1; c < len(weights); c++ {
			for k, x := range plane(c) {
				fmla.into(sums[k], x, weights[c])
			}
		}
		return sums
	})
}

// interleaved returns the lanes of a and b in turn.
func interleaved(a, b []vector) []vector {
	return each(2*len(a), func(k int) vector { return zips[k%2].on(4).of(a[k/2], b[k/2]) })
}

func interleave() {
	dst, first, second := base("dst"), base("a"), base("b")
	overRow(length("a"), pixelSizes, func(b block) { store(interleaved(b.floats(first), b.floats(second)), b.in(dst, 8)) })
}

func repeatSamples(channels int) {
	dst, src := base("dst"), base("src")
	overRow(length("src"), pixelSizes, func(b block) {
		x := b.floats(src)
		store(each(channels*len(x), func(k int) vector {
			return tbl.of(x[k/channels], table(func(i int) int { return (k%channels*4+i/4)/channels*4 + i%4 }))
		}), b.in(dst, 4*channels))
	})
}

func reverse(channels int) {
	const n = 4
	dst, end := base("dst"), base("src").indexed(length("src"), 4)
	backwards := table(func(i int) int { return i ^ 12 })
	inSteps(length("dst"), []int{n * channels}, func(b block) {
		end.advance(-4 * n * channels)
		storePlanes(tbl.inPlace(loadPlanes(end.at(0), channels, 4, n), backwards), 4, n, b.in(dst, 4))
	})
}
