package cuda

import "github.com/gpuimg/gpuimg/internal/ceil"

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
		in, out                sweepEnd
		tangle                 uintptr
		columns, length, parts int32
		channels, groups, run  divisor
		laneShift, laneStep    int32
		team                   divisor
		ahead, stageCount      int32
		stages                 [12]fourierStage
	}
)

// divisor is the twin of Divisor in src/fourier.cu.
type divisor struct{ value, multiplier, shift uint32 }

func divisorOf(n int) divisor {
	return divisor{uint32(n), uint32(ceil.Div(1<<(31+log2(n)), n)), uint32(log2(n))}
}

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

// longestLane returns the most points that a block takes when it holds that many lanes.
func (t fourierTables) longestLane(lanes int) int {
	const padding, most = 4 * banks, 16384
	return min(t.program.device.modules.maxShared/pointBytes/lanes-padding, most/lanes)
}

// plan cuts the transform of some lines into sweeps.
func (t fourierTables) plan(job lines) *fourierPlan {
	padded := paddedLength(job.length)
	var spectrum uintptr
	if padded > job.length {
		spectrum = t.chirpSpectrum(job.length, padded)
		job.in.factors = t.chirp(job.length, padded)
		job.out.factors = job.in.factors
	}
	sweeps := t.sweeps(padded, job.columns, spectrum)
	first, last := &sweeps[0], &sweeps[len(sweeps)-1]
	job.in.places, job.out.places = first.in.places, last.out.places
	first.in, last.out = job.in, job.out
	if len(sweeps) > 1 {
		job.count = job.batch(padded)
	}
	for i := range sweeps {
		sweeps[i].arrange(job, t.program.device)
	}
	return &fourierPlan{sweeps, job.count}
}

// batch returns how many lines of n points go through their sweeps together, which bounds
// the memory between those. Smaller batches than these are slower.
func (job lines) batch(n int) int {
	const rowBytes, columnBytes, columnAlign = 128 << 20, 16 << 20, 32
	within := func(bytes int) int { return ceil.Div(job.count, ceil.Div(job.count*job.channels*n*pointBytes, bytes)) }
	if job.columns {
		return min(ceil.To(within(columnBytes), columnAlign), job.count)
	}
	return within(rowBytes)
}

// sweeps returns a transform of n points or, given a spectrum, two with the product by that between them.
func (t fourierTables) sweeps(n int, columns bool, spectrum uintptr) []sweep {
	// Four columns fill a sector of memory. Half of one is better than a convolution's four sweeps.
	lanes := 1
	if columns && spectrum == 0 {
		lanes = 4
	} else if columns {
		lanes = 2
	}
	if n <= t.longestLane(lanes) {
		return []sweep{t.sweep(n, n, 1, spectrum)}
	}
	sweeps := t.split(n)
	if spectrum != 0 {
		sweeps = append(sweeps, sweeps...)
		sweeps[len(sweeps)/2-1].out.factors = spectrum
	}
	return sweeps
}

// split returns the sweeps of a line of n points that is too long for a block.
func (t fourierTables) split(n int) (sweeps []sweep) {
	const longest = 1024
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
	s := sweep{in: points(n), out: points(n), length: int32(length), parts: int32(n / length), run: divisorOf(run), laneStep: int32(room)}
	s.in.places = t.places(reversed(digits))
	stages := t.stages(digits)
	if spectrum != 0 {
		digits = reversed(digits)
		second := t.stages(digits)
		second[0].spectrum = spectrum
		stages = append(stages[:len(stages)-1], second...)
	}
	s.out.places, s.stageCount = t.places(digits), int32(copy(s.stages[:], stages))
	return s
}

// arrange shares a sweep's lanes among blocks and threads.
func (s *sweep) arrange(job lines, d *Device) {
	const maxThreads, fewestInTeam = 1024, 4
	s.tangle, s.channels = job.tangle, divisorOf(job.channels)
	lanes, wide := job.count, job.columns || s.parts > 1
	if job.columns {
		s.columns = 1
	} else if s.parts > 1 {
		lanes = int(s.parts)
	}
	if wide {
		s.in.byLane = 1
	}
	if job.columns || s.run.value > 1 {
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
	s.team, s.groups = divisorOf(min(team, maxThreads>>s.laneShift)), divisorOf(ceil.Div(lanes, 1<<s.laneShift))
	// Threads that are served together then meet different banks.
	apart := int32(s.team.value)
	if wide {
		apart = max(int32(banks)>>s.laneShift, 1)
	}
	s.laneStep += (apart - s.laneStep) & (banks - 1)
	if !wide && job.channels == 1 && s.stageCount > 2 {
		resident := min(maxThreads/ceil.To(s.threads(), 32), d.modules.maxShared/s.shared())
		s.ahead = int32(resident * d.multiprocessors / 2)
	}
}

func (s *sweep) threads() int { return int(s.team.value << s.laneShift) }

func (s *sweep) shared() int { return int(s.laneStep<<s.laneShift) * pointBytes }

// preferredShift returns the logarithm of the lanes in a block, out of that many in all.
func (s *sweep) preferredShift(team, lanes int, d *Device) (shift int) {
	// These are the logarithms of the lanes that fill a sector and a cache line, and of the most in a small job's block.
	const sector, cacheLine, smallJob = 2, 4, 3
	const enoughThreads, roomy = 128, 140 << 10
	bytes := func(shift int) int { return (int(s.laneStep) + banks) * pointBytes << shift }
	for ; bytes(shift+1) <= d.modules.maxShared; shift++ {
		// Lanes that lie side by side must fill a sector, and do better to fill a cache line.
		needed := s.in.byLane == 1 && (shift < sector || shift < cacheLine && bytes(shift+1) <= roomy)
		if few := lanes>>shift <= d.multiprocessors; !needed && (few || team<<shift >= enoughThreads) || few && shift >= smallJob {
			break
		}
	}
	return shift
}
