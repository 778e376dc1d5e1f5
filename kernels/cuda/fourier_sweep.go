package cuda

import (
	"unsafe"

	"github.com/gpuimg/gpuimg/kernels"
)

const fourierKernel = "fourier_sweep"

// form is the twin of Form in src/fourier.cu.
type form int32

const (
	directForm form = iota
	complexForm
	gainedForm
	realForm
	pairedForm
	mirroredForm
	tangledForm
)

// sweepEnd and sweep are the twins of End and Sweep in src/fourier.cu.
type (
	sweepEnd struct {
		places, factors          uintptr
		form                     form
		step, channelStep, count int32
		byLane                   int32
		real, imaginary          float32
	}
	sweep struct {
		in, out                               sweepEnd
		tangle                                uintptr
		columns, channels, length, parts, run int32
		laneShift, laneStep, team             int32
		stageCount                            int32
		stages                                [12]fourierStage
	}
)

// points describes a line of n complex values, taken as they are.
func points(n int) sweepEnd {
	return sweepEnd{step: pointBytes, channelStep: int32(n * pointBytes), count: int32(n), real: 1, imaginary: 1}
}

// lines is count rows of each channel, or count columns, to be transformed.
type lines struct {
	length, count, channels int
	columns                 bool
	in, out                 sweepEnd
	tangle                  uintptr
}

// longestLane returns the most points of a row or a column that one block takes.
func (t fourierTables) longestLane(columns bool) int {
	// This leaves room for padding. Four columns fill a sector of memory.
	room := t.program.device.modules.maxShared/pointBytes - 16*banks
	if columns {
		return min(room/4, 2560)
	}
	return min(room, 16384)
}

// fourierPlan is the sweeps that transform some lines, each from the result of the one before.
type fourierPlan []sweep

// plan cuts the transform of some lines into sweeps.
func (t fourierTables) plan(job lines) fourierPlan {
	const longestPart = 1024
	padded := paddedLength(job.length)
	var spectrum uintptr
	if padded > job.length {
		spectrum = t.chirpSpectrum(job.length, padded)
		job.in.factors = t.chirp(job.length, padded)
		job.out.factors = job.in.factors
	}
	var sweeps fourierPlan
	if padded <= t.longestLane(job.columns) || spectrum != 0 && job.columns && padded <= min(t.longestLane(false), 8192) {
		sweeps = fourierPlan{t.sweep(padded, padded, 1, spectrum)}
	} else if sweeps = t.split(padded, longestPart); spectrum != 0 {
		sweeps = append(sweeps, sweeps...)
		sweeps[len(sweeps)/2-1].out.factors = spectrum
	}
	first, last := &sweeps[0], &sweeps[len(sweeps)-1]
	job.in.places, job.out.places = first.in.places, last.out.places
	first.in, last.out = job.in, job.out
	for i := range sweeps {
		sweeps[i].arrange(job, t.program.device)
	}
	return sweeps
}

// split returns the sweeps of a line of n points that is too long for a block.
func (t fourierTables) split(n, longest int) (sweeps fourierPlan) {
	run := 1
	for _, length := range factorize(n, longest) {
		s := t.sweep(n, length, run, 0)
		if run *= length; run < n {
			s.out.factors = t.twiddles(n/run, length)
		}
		sweeps = append(sweeps, s)
	}
	return sweeps
}

// sweep returns the transform of parts of that length of a line of n points. Given
// a spectrum, it multiplies by that and transforms again, from the order that it left.
func (t fourierTables) sweep(n, length, run int, spectrum uintptr) sweep {
	digits, room := digitsOf(length)
	s := sweep{in: points(n), out: points(n), length: int32(length), parts: int32(n / length), run: int32(run), laneStep: int32(room)}
	s.in.places = t.places(reversed(digits))
	stages := t.stages(digits, spectrum)
	if spectrum != 0 {
		digits = reversed(digits)
		stages = append(stages, t.stages(digits, 0)...)
	}
	s.out.places, s.stageCount = t.places(digits), int32(copy(s.stages[:], stages))
	return s
}

// arrange shares a sweep's lanes among blocks and threads.
func (s *sweep) arrange(job lines, d *Device) {
	const maxThreads, fewestInTeam = 1024, 4
	s.tangle, s.channels = job.tangle, int32(job.channels)
	lanes, wide := job.count, job.columns || s.parts > 1
	if job.columns {
		s.columns = 1
	} else if s.parts > 1 {
		lanes = int(s.parts)
	}
	if wide {
		s.in.byLane = 1
	}
	if job.columns || s.run > 1 {
		s.out.byLane = 1
	}
	// A stage can read device memory or write it, but not both.
	for _, end := range []*sweepEnd{&s.in, &s.out} {
		if s.stageCount < 2 && end.form == directForm {
			end.form = complexForm
		}
	}
	team := max(int(s.stages[0].count), min(int(s.length), fewestInTeam))
	s.laneShift = int32(min(s.preferredShift(team, job.count*job.channels*int(s.parts), d), log2(lanes)))
	s.team = int32(min(team, maxThreads>>s.laneShift))
	// Threads that are served together then meet different banks.
	apart := s.team
	if wide {
		apart = max(int32(banks)>>s.laneShift, 1)
	}
	s.laneStep += (apart - s.laneStep) & (banks - 1)
}

// preferredShift returns the logarithm of the lanes in a block, out of that many in all.
func (s *sweep) preferredShift(team, lanes int, d *Device) (shift int) {
	const sector, cacheLine = 2, 4
	bytes := func(shift int) int { return (int(s.laneStep) + banks) * pointBytes << shift }
	for ; bytes(shift+1) <= d.modules.maxShared; shift++ {
		// Lanes that lie side by side must fill a sector, and do better to fill a cache line.
		needed := s.in.byLane == 1 && (shift < sector || shift < cacheLine && bytes(shift+1) <= 72<<10)
		if few := lanes>>shift <= d.multiprocessors; !needed && (few || team<<shift >= 128) || few && shift >= 3 {
			break
		}
	}
	return shift
}

// start launches the sweeps, from the lane's first input to its dst.
func (sweeps fourierPlan) start(l *lane, function uintptr) {
	dst := l.launch.dst
	between, size := sweeps[0].between(dst)
	between.origin += l.scratch(size * min(len(sweeps)-1, 2))
	for i := range sweeps {
		if l.launch.dst = between; i == len(sweeps)-1 {
			l.launch.dst = dst
		}
		sweeps[i].start(l, function, dst)
		l.launch.inputs[0] = between
		between.origin += uintptr(size * (1 - i%2*2))
	}
}

// between returns the plane that lies between sweeps towards dst, as if at address 0, and its bytes.
func (s *sweep) between(dst plane) (plane, int) {
	n := int(s.length * s.parts)
	f, rows := kernels.Complex(n*int(s.channels), int(dst.height)), kernels.Span{Lo: int(dst.lo), Hi: int(dst.hi)}
	if s.columns == 1 {
		f, rows = kernels.Complex(int(dst.width), n), kernels.Span{Hi: n}
	}
	v := value{format: f, top: rows.Lo, wanted: rows}
	return v.plane(rows), v.bytes()
}

func (s *sweep) start(l *lane, function uintptr, dst plane) {
	top, along, others := dst.lo, dst.hi-dst.lo, s.parts
	if s.columns == 1 {
		top, along = 0, dst.width
	} else if s.parts > 1 {
		along, others = others, along
	}
	across := ceilDiv(int(along), 1<<s.laneShift)
	l.launch.tiling = tiling{across: int32(across), top: top, width: along}
	l.start(function, across*int(others*s.channels), int(s.team<<s.laneShift), int(s.laneStep<<s.laneShift)*pointBytes, unsafe.Pointer(s))
}

