package cuda

import (
	"runtime"
	"unsafe"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
)

// writtenParams, sharedParams, task, patternTap and pattern are the twins of
// Written, Shared, Task, Tap and Pattern in src/spmv.cu.
type (
	writtenParams struct {
		starts, weights, columns, tasks, partials uintptr
		top, shift, team                          int32
		ends                                      ends
	}
	sharedParams struct {
		lines, numbers, patterns, taps uintptr
		top, border                    int32
		ends                           ends
	}
	task struct {
		x, y, rows         int32
		kind               taskKind
		first, count, slot int32
		_                  int32
	}
	patternTap struct {
		dx, dy int16
		weight float32
	}
	pattern struct{ first, count, reachX, reachY int32 }
)

type taskKind int32

const (
	streamRows taskKind = iota
	wholeRow
	partOfRow
	joinParts
)

const (
	// stagedEntries is the products that a block holds in shared memory. Up to a warp's are lost to alignment.
	stagedEntries = 10 * spmvThreads
	streamEntries = stagedEntries - 32
	// rowEntries is the most that one block sums.
	rowEntries   = 2 * streamEntries
	partialBytes = 16
)

// allocate returns the address of that much device memory.
type allocate func(size int) uintptr

// put copies data to new device memory, ahead of the lane's next kernel. The driver has read data when it returns.
func put[T int32 | uint32 | uint16 | float32 | task | pattern | patternTap](l *lane, take allocate, data []T) uintptr {
	if len(data) == 0 {
		return 0
	}
	size := len(data) * int(unsafe.Sizeof(data[0]))
	address := take(size)
	// Pinning also moves data off the stack, which may move during the call.
	var pinner runtime.Pinner
	pinner.Pin(&data[0])
	defer pinner.Unpin()
	l.call(cuMemcpyHtoDAsync, address, uintptr(unsafe.Pointer(&data[0])), uintptr(size), l.work)
	return address
}

func (s *spmv) sendPatterns(l *lane, take allocate) {
	var taps []patternTap
	patterns := make([]pattern, len(s.op.Patterns))
	for i, list := range s.op.Patterns {
		reach := kernels.Reach(list)
		patterns[i] = pattern{int32(len(taps)), int32(len(list)), int32(reach.X), int32(reach.Y)}
		for _, t := range list {
			taps = append(taps, patternTap{int16(t.DX), int16(t.DY), t.Weight})
		}
	}
	s.patterns, s.taps = put(l, take, patterns), put(l, take, taps)
}

// send copies a strip to the card.
func (s *spmv) send(l *lane, host *kernels.Strip, take allocate) strip {
	t, top, e := strip{lines: host.Y}, int32(host.Y.Lo), ends{s.op.Weigh, s.op.Unweigh}
	if s.op.Storage == kernels.SharedRows {
		lines, numbers := distinctLines(host.Pattern)
		t.shared = sharedParams{put(l, take, lines), put(l, take, numbers), s.patterns, s.taps, top, int32(s.op.Border), e}
		return t
	}
	_, shift := s.op.Columns(0, 0)
	t.written = writtenParams{
		starts: put(l, take, host.Start), weights: put(l, take, host.Weight),
		// One of the two is empty.
		columns: put(l, take, host.Wide) | put(l, take, host.Narrow),
		top:     top, shift: int32(shift), team: int32(s.team), ends: e,
	}
	if s.op.Storage != kernels.PlainCSR {
		sums, joins := t.group(host)
		t.sums.address, t.joins.address = put(l, take, sums), put(l, take, joins)
	}
	return t
}

// distinctLines joins lines into one table, once where neighbours share memory, and says which in it each is.
func distinctLines(lines [][]uint16) (index []int32, numbers []uint16) {
	index = make([]int32, len(lines))
	for y := 1; y < len(lines); y++ {
		if index[y] = index[y-1]; &lines[y][0] != &lines[y-1][0] {
			index[y]++
		}
	}
	width := len(lines[0])
	numbers = make([]uint16, (int(index[len(lines)-1])+1)*width)
	for y, line := range lines {
		if y == 0 || index[y] != index[y-1] {
			copy(numbers[int(index[y])*width:], line)
		}
	}
	return index, numbers
}

// taskList is the blocks of one launch. Those of a strip's line i start at lineStart[i].
type taskList struct {
	address   uintptr
	lineStart []int32
}

// of returns the tasks that make some of a strip's lines.
func (t *taskList) of(strip, lines kernels.Span) kernels.Span {
	return kernels.Span{Lo: int(t.lineStart[lines.Lo-strip.Lo]), Hi: int(t.lineStart[lines.Hi-strip.Lo])}
}

// group cuts a strip's rows into tasks. None crosses a segment, so they do not depend on where strips end.
func (t *strip) group(host *kernels.Strip) (sums, joins []task) {
	t.sums.lineStart, t.joins.lineStart = make([]int32, host.Y.Len()+1), make([]int32, host.Y.Len()+1)
	for i := range host.Y.Len() {
		y := host.Y.Lo + i
		for x := 0; x < host.X.Hi; {
			next := nextTask(host.Starts(y), x, y)
			if x += int(next.rows); next.count <= rowEntries {
				sums = append(sums, next)
				continue
			}
			join := task{x: next.x, y: next.y, rows: 1, kind: joinParts, slot: int32(t.partials)}
			for done := 0; done < int(next.count); done += rowEntries {
				part := task{x: next.x, y: next.y, rows: 1, kind: partOfRow, slot: join.slot + join.count}
				part.first, part.count = next.first+int32(done), min(next.count-int32(done), rowEntries)
				sums, join.count = append(sums, part), join.count+1
			}
			joins, t.partials = append(joins, join), t.partials+int(join.count)
		}
		t.sums.lineStart[i+1], t.joins.lineStart[i+1] = int32(len(sums)), int32(len(joins))
	}
	return sums, joins
}

// nextTask returns as many rows from pixel x on as one block can stream, or else one long row.
func nextTask(starts []int32, x, y int) task {
	end, limit := x+1, min(ceil.To(x+1, kernels.Segment), len(starts)-1)
	for end < limit && starts[end+1]-starts[x] <= streamEntries {
		end++
	}
	t := task{x: int32(x), y: int32(y), rows: int32(end - x), first: starts[x], count: starts[end] - starts[x]}
	if t.count > streamEntries {
		t.kind = wholeRow
	}
	return t
}

// packingBytes bounds the host memory that sending those lines takes, beyond their strip.
func packingBytes(op kernels.SpMV, lines kernels.Span) int64 {
	switch op.Storage {
	case kernels.PlainCSR:
		return 0
	case kernels.SharedRows:
		return op.StripBytes(lines)
	}
	// Within a segment, two neighbouring tasks have more than streamEntries between them.
	tasks := int64(lines.Len()*ceil.Div(op.Width, kernels.Segment)) + 3*op.Entries(lines)/streamEntries
	return 2*tasks*int64(unsafe.Sizeof(task{})) + 8*int64(lines.Len())
}
