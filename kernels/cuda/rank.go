package cuda

import (
	"context"
	"fmt"
	"image"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	// The largest radii that have a network: for the median, and for any rank.
	maxMedianNetwork, maxAnyNetwork = 4, 2
	// A batch of jobs takes up to rankBytes, or else is one job. That also bounds a launch's time.
	rankBytes = 256 << 20
	// rankLevels is the length of a histogram, and rankEntryBytes the size of Entry in src/rank.cu.
	rankLevels, rankEntryBytes = 256, 8
	// histogramsBytes is the shared memory of a block that slides histograms.
	histogramsBytes = rankLevels * 32 * 4
	// Windows of more than slowWindow samples are slow: the host waits for each launch or batch, so that it can be cancelled.
	slowWindow = 2000
)

// networkParams is the twin of Network in src/network.cu.
type networkParams struct{ index, border int32 }

// rankingParams is the twin of Ranking in src/rank.cu.
type rankingParams struct {
	memory                                  uintptr
	jobBytes, levelsAt, picksAt, levelPitch int32
	columns, rows                           int32
	radiusX, radiusY, index, border         int32
	firstJob, jobs                          int32
	run, counterBits, staged, _             int32
}

func rankPass(l *lane, op kernels.Rank, f raster.Format) pass {
	switch r := op.RadiusX; {
	case r != op.RadiusY || r == 0:
	case r <= maxMedianNetwork && op.Index == op.Count()/2:
		return networkPass("median", op, f)
	case r <= maxAnyNetwork:
		return networkPass("any", op, f)
	}
	r := &ranking{op: op, format: f, tile: rankTile(op, f.Sample)}
	if f.Sample == raster.Uint8 {
		r.prepare = l.kernel("rank_gather")
	} else {
		r.prepare, r.pick = l.kernel("rank_sort_"+f.Sample.String()), l.kernel("rank_pick_"+f.Sample.String())
	}
	return pass{format: f, reads: op.Reads, kernel: "rank_slide", strip: r.tile.Y, enqueue: r.enqueue}
}

func networkPass(kind string, op kernels.Rank, f raster.Format) pass {
	const width, shortestRun, run = 128, 2, 32
	r, lanes := op.RadiusX, min(4/f.Sample.Size(), 2)
	return pass{
		format: f, reads: op.Reads, kernel: fmt.Sprintf("network_%s%d_%v", kind, r, f.Sample),
		params:  unsafe.Pointer(&networkParams{int32(op.Index), int32(op.Border)}),
		threads: width, shared: (width + 8*r) * (run + 2*r) * 4,
		width: width, height: shortestRun * lanes, maxHeight: run * lanes, bySample: true,
	}
}

// ranking is a pass of src/rank.cu.
type ranking struct {
	op     kernels.Rank
	format raster.Format
	// tile is the most outputs of one job.
	tile image.Point
	// prepare is the kernel that makes the levels. Only sorted samples have a pick.
	prepare, pick uintptr
}

// rankTile returns the largest tile. Margins are wasted work, but the levels of a larger sorted tile take longer to walk through.
func rankTile(op kernels.Rank, sample raster.Sample) image.Point {
	side := func(wanted int) int { return min(max(ceil.To(wanted, 32), 64), 1024) }
	if sample == raster.Uint8 {
		return image.Pt(2048, side(4*op.RadiusY))
	}
	return image.Pt(side(2*op.RadiusX), side(2*op.RadiusY))
}

// layOut returns the params of jobs that have tiles of that size.
func (r *ranking) layOut(tile image.Point) rankingParams {
	// A window's last word may lie past the end of the levels.
	const slack = 8
	columns, rows := tile.X+2*r.op.RadiusX, tile.Y+2*r.op.RadiusY
	levelPitch, levelsAt, picksAt, least := ceil.To(columns, 4), 0, 0, 0
	if r.pick != 0 {
		// The picks and the levels take the place of the sort's second list.
		picksAt = columns * rows * rankEntryBytes
		levelsAt, least = picksAt+4*tile.X*tile.Y, 2*picksAt
	}
	counterBits := 8
	for r.op.Count()>>(counterBits-1) > 1 {
		counterBits *= 2
	}
	return rankingParams{
		jobBytes: int32(ceil.To(max(levelsAt+levelPitch*rows+slack, least), 128)), levelsAt: int32(levelsAt), picksAt: int32(picksAt),
		levelPitch: int32(levelPitch), columns: int32(columns), rows: int32(rows), counterBits: int32(counterBits),
		radiusX: int32(r.op.RadiusX), radiusY: int32(r.op.RadiusY), index: int32(r.op.Index), border: int32(r.op.Border),
	}
}

// enqueue cuts the rows into even tiles, and their jobs into even batches. Results are exact, so any cut gives the same bytes.
func (r *ranking) enqueue(ctx context.Context, l *lane, p *pass, rows kernels.Span) {
	width := r.format.Width
	across, down := ceil.Div(width, r.tile.X), ceil.Div(rows.Len(), r.tile.Y)
	tile := image.Pt(min(ceil.To(ceil.Div(width, across), 32), width), ceil.Div(rows.Len(), down))
	l.launch.tiling = tiling{int32(across), int32(rows.Lo), int32(tile.X), int32(tile.Y)}
	params := &l.launch.ranking
	*params = r.layOut(tile)

	jobs, room := across*down*r.format.Colors(), min(rankBytes, l.device.memory.limit/batchShare)
	batch := ceil.Div(jobs, ceil.Div(jobs, max(room/int(params.jobBytes), 1)))
	params.memory = l.scratch(batch * int(params.jobBytes))
	for first := 0; first < jobs; first += batch {
		if r.op.Count() > slowWindow {
			l.call(cuStreamSynchronize, l.work)
		}
		if !l.proceeds(ctx) {
			return
		}
		count := min(batch, jobs-first)
		params.firstJob, params.jobs = int32(first), int32(count)
		r.startBatch(l, p.function, tile, count)
	}
}

func (r *ranking) startBatch(l *lane, slide uintptr, tile image.Point, jobs int) {
	const threads = 256
	params := &l.launch.ranking
	if r.pick == 0 {
		l.start(r.prepare, jobs*ceil.Div(int(params.levelPitch/4*params.rows), threads), threads, 0, unsafe.Pointer(params))
		startSlide(l, slide, tile, jobs)
		return
	}
	startSort(l, r.prepare, jobs)
	startSlide(l, slide, tile, jobs)
	l.start(r.pick, jobs*ceil.Div(tile.X*tile.Y, threads), threads, 0, unsafe.Pointer(params))
}

// startSort keeps the lists in shared memory if they fit.
func startSort(l *lane, function uintptr, jobs int) {
	params := &l.launch.ranking
	threads, lists := 1024, 2*int(params.picksAt)
	if params.columns*params.rows < 8192 {
		threads = 512
	}
	shared := (threads/32 + 1) * rankLevels * 4
	if shared+lists <= l.device.modules.maxShared {
		params.staged, shared = 1, shared+lists
	}
	l.start(function, jobs, threads, shared, unsafe.Pointer(params))
}

// startSlide shortens the runs, though each begins by counting a whole window, for as long as the card has room for more.
func startSlide(l *lane, function uintptr, tile image.Point, jobs int) {
	params := &l.launch.ranking
	team, run := 32/int(params.counterBits), tile.Y
	blocks := func(run int) int { return ceil.Div(jobs*ceil.Div(tile.X, 32)*ceil.Div(tile.Y, run), team) }
	resident := l.device.multiprocessors * (l.device.modules.maxShared / histogramsBytes)
	for run > max(int(params.radiusY)/4, 8) && blocks(ceil.Div(run, 2)) <= resident {
		run = ceil.Div(run, 2)
	}
	params.run = int32(run)
	l.start(function, blocks(run), 32*team, histogramsBytes, unsafe.Pointer(params))
}
