package main

import (
	"fmt"
	"math"
	"sync"

	"github.com/gpuimg/gpuimg/raster"
)

// difference measures two outputs' premultiplied samples, in 255ths of white.
type difference struct{ worst, mean float64 }

// tolerance bounds a [difference].
type tolerance struct {
	worst, mean float64
	// margin is the pixels left out on each side, for a peer with another border rule.
	margin int
}

// rowStep returns the distance between the compared rows of an output: 1 up to
// 4096x4096. Past that, moving whole outputs about would take longer than the
// measurements, and an odd step still meets every row of a power-of-two tile.
func rowStep(f raster.Format) int {
	if f.Pixels() <= 4096*4096 {
		return 1
	}
	return 7
}

func comparedFormat(f raster.Format) raster.Format { return f.WithHeight((f.Height-1)/rowStep(f) + 1) }

func comparedRows(m *raster.Image) *raster.Image {
	return &raster.Image{Format: comparedFormat(m.Format), Pix: m.Pix, Stride: m.Stride * rowStep(m.Format)}
}

// check returns how far theirs is from ours, and an error if that is too far.
func (t tolerance) check(ours, theirs *raster.Image) (difference, error) {
	if ours.Width != theirs.Width || ours.Height != theirs.Height || ours.Channels != theirs.Channels {
		return difference{}, fmt.Errorf("the output is %v, but gpuimg's is %v", theirs.Format, ours.Format)
	}
	if min(ours.Width, ours.Height) <= 2*t.margin {
		return difference{}, fmt.Errorf("a margin of %d leaves nothing to compare; give a larger -size", t.margin)
	}
	d := differ(ours, theirs, t.margin)
	if d.worst <= t.worst && d.mean <= t.mean {
		return d, nil
	}
	return d, fmt.Errorf("the output is up to %.2f levels from gpuimg's and %.2f on average; %g and %g are allowed", d.worst, d.mean, t.worst, t.mean)
}

func differ(a, b *raster.Image, margin int) difference {
	rows, lo, hi := a.Height-2*margin, margin*a.Channels, (a.Width-margin)*a.Channels
	var total difference
	var mu sync.Mutex
	inBands(rows, func(top, bottom int) {
		var worst, sum float64
		rowA, rowB := make([]float64, a.RowSamples()), make([]float64, a.RowSamples())
		for y := margin + top; y < margin+bottom; y++ {
			loadPremultiplied(rowA, a, y)
			loadPremultiplied(rowB, b, y)
			for i := lo; i < hi; i++ {
				d := math.Abs(rowA[i] - rowB[i])
				worst, sum = max(worst, d), sum+d
			}
		}
		mu.Lock()
		defer mu.Unlock()
		total = difference{max(total.worst, 255*worst), total.mean + 255*sum/float64(rows*(hi-lo))}
	})
	return total
}
