package main

import (
	"fmt"
	"math"
	"sync"

	"github.com/gpuimg/gpuimg/raster"
)

// difference measures two outputs' premultiplied samples, in 255ths of white.
type difference struct {
	worst, mean float64
	// shared, for maps of edges, is the share of the pixels marked in either that are marked in both.
	shared float64
	// Where samples are counted, unequal of the compared ones differ, and worst is in their own units.
	unequal, compared int
}

func (d difference) String() string {
	switch {
	case d.shared > 0:
		return fmt.Sprintf("%.2f%% of edge pixels shared", 100*d.shared)
	case d.unequal > 0:
		return fmt.Sprintf("%d of %d differ, by up to %.3g", d.unequal, d.compared, d.worst)
	case d.compared > 0:
		return "equal"
	}
	return fmt.Sprintf("%.2f / %.2f", d.worst, d.mean)
}

// tolerance bounds a [difference].
type tolerance struct {
	worst, mean float64
	// margin is the pixels left out on each side, for a peer with another border rule.
	margin int
	// white, if set, says that the outputs are numbers on the scale of an input
	// with that white, whatever their type. Alpha is then left out.
	white float64
	// shared, if set, is the least such share, and replaces worst and mean.
	shared float64
	// keepsMore, for a peer that marks more pixels, takes the share of gpuimg's only.
	keepsMore bool
	// counted compares samples as plain numbers, alpha included. The share unequal of
	// them may differ, by up to worst. Those within slack times their value are equal.
	counted        bool
	unequal, slack float64
}

// exact allows no difference.
func exact() tolerance { return tolerance{counted: true} }

// rowStep returns the distance between the compared rows of the outputs for an input: 1 up to
// 4096x4096. Past that, moving whole outputs about would take longer than the
// measurements, and an odd step still meets every row of a power-of-two tile.
func rowStep(f raster.Format) int {
	if f.Pixels() <= 4096*4096 {
		return 1
	}
	return 7
}

// check returns how far theirs is from ours, and an error if that is too far.
func (t tolerance) check(ours, theirs *raster.Image) (difference, error) {
	if ours.Width != theirs.Width || ours.Height != theirs.Height || ours.Channels != theirs.Channels {
		return difference{}, fmt.Errorf("the output is %v, but gpuimg's is %v", theirs.Format, ours.Format)
	}
	if min(ours.Width, ours.Height) <= 2*t.margin {
		return difference{}, fmt.Errorf("a margin of %d leaves nothing to compare; give a larger -size", t.margin)
	}
	if t.shared > 0 {
		return t.checkEdges(ours, theirs)
	}
	if t.counted {
		return t.checkCount(ours, theirs)
	}
	d := t.differ(ours, theirs)
	if d.worst <= t.worst && d.mean <= t.mean {
		return d, nil
	}
	return d, fmt.Errorf("the output is up to %.2f levels from gpuimg's and %.2f on average; %g and %g are allowed", d.worst, d.mean, t.worst, t.mean)
}

func (t tolerance) checkEdges(ours, theirs *raster.Image) (difference, error) {
	var both, either, own float64
	for y := range ours.Height {
		other := theirs.Row(y)
		for x, v := range ours.Row(y) {
			both, either, own = both+float64(v&other[x]), either+float64(v|other[x]), own+float64(v)
		}
	}
	d, wanted := difference{shared: both / either}, either
	if t.keepsMore {
		wanted = own
	}
	if both/wanted >= t.shared {
		return d, nil
	}
	return d, fmt.Errorf("%.0f of %.0f edge pixels are in both outputs; %g%% must be", both/255, wanted/255, 100*t.shared)
}

func (t tolerance) checkCount(ours, theirs *raster.Image) (difference, error) {
	d := difference{compared: ours.Height * ours.RowSamples()}
	var mu sync.Mutex
	inBands(ours.Height, func(top, bottom int) {
		unequal, worst := 0, 0.0
		own, other := make([]float64, ours.RowSamples()), make([]float64, ours.RowSamples())
		for y := top; y < bottom; y++ {
			ours.Load(own, 0, y)
			theirs.Load(other, 0, y)
			for i, v := range own {
				if gap := math.Abs(v - other[i]); v != other[i] && !(gap < t.slack*math.Abs(v)) {
					unequal, worst = unequal+1, max(worst, gap)
				}
			}
		}
		mu.Lock()
		defer mu.Unlock()
		d.unequal, d.worst = d.unequal+unequal, max(d.worst, worst)
	})
	if float64(d.unequal) <= t.unequal*float64(d.compared) && d.worst <= t.worst {
		return d, nil
	}
	return d, fmt.Errorf("of the samples, %v; %g%% may, by up to %g", d, 100*t.unequal, t.worst)
}

// load reads row y of m on a scale where white is 1.
func (t tolerance) load(row []float64, m *raster.Image, y int) {
	if t.white == 0 {
		loadPremultiplied(row, m, y)
		return
	}
	m.Load(row, 0, y)
	scale(row, row, 1/t.white, 0)
	for alpha := m.Colors(); alpha < len(row) && m.Alpha != raster.NoAlpha; alpha += m.Channels {
		row[alpha] = 0
	}
}

func (t tolerance) differ(a, b *raster.Image) difference {
	margin := t.margin
	rows, lo, hi := a.Height-2*margin, margin*a.Channels, (a.Width-margin)*a.Channels
	var total difference
	var mu sync.Mutex
	inBands(rows, func(top, bottom int) {
		var worst, sum float64
		rowA, rowB := make([]float64, a.RowSamples()), make([]float64, a.RowSamples())
		for y := margin + top; y < margin+bottom; y++ {
			t.load(rowA, a, y)
			t.load(rowB, b, y)
			for i := lo; i < hi; i++ {
				d := math.Abs(rowA[i] - rowB[i])
				worst, sum = max(worst, d), sum+d
			}
		}
		mu.Lock()
		defer mu.Unlock()
		total = difference{worst: max(total.worst, 255*worst), mean: total.mean + 255*sum/float64(rows*(hi-lo))}
	})
	return total
}
