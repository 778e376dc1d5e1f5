package main

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
)

type metric kernels.Metric

func sites() []routine {
	all := []routine{
		{"latest", "sites.latest", "func(dst, before []int32, src []byte, y, flip int32)", latest},
		{"roots", "sites.roots", "func(row []float32)", func() { rewrite(func(x vector) vector { return fsqrt.of(x) }) }},
	}
	for i, name := range []string{"Euclidean", "Manhattan", "Chessboard"} {
		m := metric(i)
		all = append(all,
			routine{"heights" + name, fmt.Sprintf("sites.heights[%d]", i), "func(dst []float32, above, below []int32, y int32)", m.heights},
			routine{"nearest" + name, fmt.Sprintf("sites.nearest[%d]", i), "func(heights []float32, x float32) (column int32, least float32)", m.nearest},
			routine{"distances" + name, fmt.Sprintf("sites.distances[%d]", i), "func(dst, heights []float32, x float32)", m.distances})
	}
	return all
}

func latest() {
	dst, before, src, y, flip := base("dst"), base("before"), base("src"), broadcast(parameter("y"), 4), broadcast(parameter("flip"), 4)
	overRow(length("dst"), []int{32, 8}, func(b block) {
		marks := loadRun(b.in(src, 1), 1, b.n)
		eor.inPlace(cmeq.inPlace(marks.vectors, zero()), flip)
		rows, twice := b.floats(before), func(k int, x vector) vector { return zips[k%2].of(x, x) }
		for k, site := range marks.doubled(twice).doubled(twice).vectors {
			bit.into(rows[k], y, site)
		}
		store(rows, b.in(dst, 4))
	})
}

func (m metric) heights() {
	y := broadcast(parameter("y"), 4)
	minusY := sub.on(4).of(zero(), y)
	zip(4, "above", "below", func(above, below vector) vector {
		gap := scvtf.of(smin.on(4).of(sub.on(4).of(y, above), sub.on(4).of(minusY, below)))
		if kernels.Metric(m) == kernels.Euclidean {
			return fmul.of(gap, gap)
		}
		return gap
	})
}

// distance joins a signed gap along the row to a height.
func (m metric) distance(dx, height vector) vector {
	switch kernels.Metric(m) {
	case kernels.Euclidean:
		return fmla.into(height.copy(), dx, dx)
	case kernels.Chessboard:
		return fmax.of(fabs.of(dx), height)
	}
	return fadd.of(fabs.of(dx), height)
}

// counting returns so many vectors of the floats from 0 up.
func counting(n int) []vector {
	all := []vector{floats(0, 1, 2, 3).copy()}
	for len(all) < n {
		all = append(all, fadd.of(all[len(all)-1], splatFloat(4)))
	}
	return all
}

func (m metric) nearest() {
	const vectors = 4
	heights, x, columns := base("heights"), broadcast(parameter("x"), 4), counting(vectors)
	least, best := splatFloat(math.MaxFloat32).copies(vectors), zero().copies(vectors)
	inSteps(length("heights"), []int{4 * vectors}, func(b block) {
		for k, height := range b.floats(heights) {
			d := m.distance(fsub.of(x, columns[k]), height)
			bit.into(best[k], columns[k], fcmgt.of(least[k], d))
			fminnm.into(least[k], least[k], d)
		}
		fadd.inPlace(columns, splatFloat(4*vectors))
	})
	overall := dup(4, 0).of(fminv.of(fmin.reduce(least)))
	firsts := each(vectors, func(k int) vector { return bif.into(best[k], splatFloat(math.MaxFloat32), fcmeq.of(least[k], overall)) })
	emit("FMOVS", fcvtns.of(fminv.of(fmin.reduce(firsts))), result(0))
	emit("FMOVS", overall, result(1))
}

func (m metric) distances() {
	const siteBlock = 32
	height, gaps, least := base("heights"), fadd.inPlace(counting(siteBlock/4), broadcast(parameter("x"), 4)), splatFloat(math.MaxFloat32).copies(siteBlock/4)
	repeat(length("heights"), func() {
		h := broadcast(height.at(0), 4)
		for k, dx := range gaps {
			fminnm.into(least[k], least[k], m.distance(dx, h))
		}
		fsub.inPlace(gaps, splatFloat(1))
		height.advance(4)
	})
	store(least, base("dst").at(0))
}
