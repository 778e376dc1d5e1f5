package cpu

import (
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// imageScore is a score whose inputs are the correlation, the image itself and, if
// it has them, its [squareCarries].
type imageScore struct{ kernels.Score }

// squareCarries is the sums of squares down the columns, to the end of each band but the last.
type squareCarries struct{ kernels.Table }

// foldTables returns g with an [imageScore] for each score of an image's two plain
// tables, which would take 16 bytes a sample to write and as many to read twice.
func foldTables(g *kernels.Graph) *kernels.Graph {
	nodes, moved := []kernels.Node{g.Nodes[0]}, make([]kernels.Value, len(g.Nodes))
	for v := kernels.Source + 1; v <= g.Output(); v++ {
		node := g.Nodes[v]
		node.Inputs = slices.Clone(node.Inputs)
		for i, in := range node.Inputs {
			node.Inputs[i] = moved[in]
		}
		if op, ok := node.Op.(kernels.Score); ok {
			if image, ok := summed(op, nodes, node.Inputs[1], node.Inputs[2]); ok {
				node.Op, node.Inputs = imageScore{op}, []kernels.Value{node.Inputs[0], image}
				if f := nodes[image].Format; f.Sample.IsFloat() && bandFor(f) < f.Height {
					node.Inputs = append(node.Inputs, kernels.Value(len(nodes)))
					nodes = append(nodes, kernels.Node{Op: squareCarries{}, Inputs: []kernels.Value{image}, Format: f})
				}
			}
		}
		moved[v], nodes = kernels.Value(len(nodes)), append(nodes, node)
	}
	return &kernels.Graph{Nodes: nodes}
}

// summed returns the image whose tables a score reads, if running sums in float64 can stand for them.
func summed(op kernels.Score, nodes []kernels.Node, sums, squares kernels.Value) (image kernels.Value, ok bool) {
	first, isTable := nodes[sums].Op.(kernels.Table)
	second, _ := nodes[squares].Op.(kernels.Table)
	if !isTable || first != (kernels.Table{}) || second != (kernels.Table{Squared: true}) || nodes[sums].Inputs[0] != nodes[squares].Inputs[0] {
		return 0, false
	}
	image = nodes[sums].Inputs[0]
	f := nodes[image].Format
	exact := f.Sample.IsLevels() && float64(f.Width)*float64(op.Height*op.Channels)*f.Sample.White()*f.Sample.White() < 1<<53
	return image, exact || f.Sample == raster.Float32
}

func carryStages(routines *simd.Set, in raster.Format) []stage {
	c := columns{Set: routines, fold: simd.Fold{Combine: simd.SumOfSquares, In: in.Sample, Out: raster.Float64}, in: in, band: bandFor(in)}
	return c.carries()
}

// runningScore runs an [imageScore]. It keeps sums down the columns of the window's
// height, with the channels added up, and scans them along each row.
type runningScore struct {
	scorer
	in raster.Format
	// The sums start afresh at each multiple of strip, which is one of the carries'
	// band, so that their rounding does not depend on where a tile starts.
	band, strip int
}

func newRunningScore(routines *simd.Set, op kernels.Score, in raster.Format) *runningScore {
	return &runningScore{scorer{routines, op}, in, bandFor(in), ceil.To(2*op.Height, bandFor(in))}
}

func (p *runningScore) reads(out rect) rect {
	return rect{upTo(p.in.Width), span{Lo: out.y.Lo / p.strip * p.strip, Hi: out.y.Hi + p.op.Height - 1}}
}

func (p *runningScore) shape() shape {
	return shape{samples: wholeRows, rows: p.strip, fewestRows: p.strip, cost: 30 + 10*p.op.Channels, alone: true}
}

func (p *runningScore) scratchBytes(rect) int64 {
	return floatBytes(17, p.in.Width+1) + simd.PrefixScratch + (1+simd.ScoreRows)*sliceBytes
}

// scoreTile is rows of a [runningScore] in the making.
type scoreTile struct {
	*runningScore
	image *view
	// columns is the sums of the samples, of their squares, and for floats of all squares
	// down to the window's foot. Each of scans is a zero, and then the scan of one of them.
	columns, scans [3][]float64
	// kept is how many of the three are in use.
	kept               int
	enter, leave, none []float32
	row                [][]byte
	ends               []byte
}

func (p *runningScore) run(s *scratch, dst view, src []view) error {
	n := p.in.Width
	t := scoreTile{runningScore: p, image: &src[1], kept: 2, row: s.table(1), ends: take[byte](s, simd.PrefixScratch)}
	t.enter, t.leave, t.none = take[float32](s, n), take[float32](s, n), raster.Cast[float32](zeroed(s, 4*n))
	for k := range t.columns {
		t.columns[k], t.scans[k] = take[float64](s, n), zeroDoubles(s, n+1)
	}
	sums, squares := t.scans[0], t.scans[1]
	from, to := squares, squares
	if p.in.Sample.IsFloat() {
		t.kept, from, to = 3, zeroDoubles(s, n), t.scans[2]
	}
	ends := scoreEnds(s, sums, sums[p.op.Width:], squares, squares[p.op.Width:], from, to[p.op.Width:])
	for top := dst.y.Lo / p.strip * p.strip; top < dst.y.Hi; top += p.strip {
		t.start(top, src[2:])
		for y := top + 1 - p.op.Height; y < min(top+p.strip, dst.y.Hi); y++ {
			t.roll(y, y > top)
			if y >= max(top, dst.y.Lo) {
				t.scan()
				p.score(&dst, &src[0], y, ends)
			}
			if err := s.ctx.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// start makes the columns those of an empty window at row top.
func (t *scoreTile) start(top int, carries []view) {
	for _, column := range t.columns {
		clear(column)
	}
	if len(carries) == 0 || top == 0 {
		return
	}
	above := raster.Cast[float64](carries[0].row(top/t.band-1, carries[0].x))
	for x := range t.columns[2] {
		for _, v := range above[x*t.in.Channels:][:t.op.Channels] {
			t.columns[2][x] += v
		}
	}
}

// roll adds the last row of the window at y to the columns. If they are full, it takes away the row above it.
func (t *scoreTile) roll(y int, full bool) {
	for c := range t.op.Channels {
		enter, leave := t.channel(t.enter, y+t.op.Height-1, c), t.none
		if full {
			leave = t.channel(t.leave, y-1, c)
		}
		t.RollPowers(t.columns[0], t.columns[1], enter, leave)
		if t.kept == 3 {
			t.Join(simd.Fold{Combine: simd.SumOfSquares, In: raster.Float32, Out: raster.Float64}, raster.Cast[byte](t.columns[2]), raster.Cast[byte](enter))
		}
	}
}

// channel returns one channel of row y of the image, in room unless it can be read in place.
func (t *scoreTile) channel(room []float32, y, c int) []float32 {
	switch t.row[0] = t.image.row(y, upTo(t.in.Width)); {
	case t.in.Channels > 1:
		t.Pick(room, t.row[0], c, t.in.Channels, t.in.Sample)
	case t.in.Sample == raster.Float32:
		return raster.Cast[float32](t.row[0])
	default:
		t.Load(room, t.row, identity, 0, t.in.Sample, simd.Alpha{})
	}
	return room
}

// shortScan is the width up to which the vector routine's start costs more than it saves.
const shortScan = 128

// scanTogether runs three scans side by side, since each sum waits for the one before it.
func scanTogether(dst, src *[3][]float64) {
	n := len(src[0])
	first, second, third := src[0], src[1][:n], src[2][:n]
	toFirst, toSecond, toThird := dst[0][1:][:n], dst[1][1:][:n], dst[2][1:][:n]
	var a, b, c float64
	for x := range first {
		a, b, c = a+first[x], b+second[x], c+third[x]
		toFirst[x], toSecond[x], toThird[x] = a, b, c
	}
}

func (t *scoreTile) scan() {
	if t.in.Width <= shortScan {
		scanTogether(&t.scans, &t.columns)
		return
	}
	line := simd.Line{Fold: simd.Fold{In: raster.Float64, Out: raster.Float64}, Width: t.in.Width, Channels: 1}
	for k, column := range t.columns[:t.kept] {
		t.Prefix(line, nil, simd.Rows{Pix: raster.Cast[byte](t.scans[k][1:])}, simd.Rows{Pix: raster.Cast[byte](column)}, 1, simd.Cached, t.ends)
	}
}
