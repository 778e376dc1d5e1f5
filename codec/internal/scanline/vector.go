//go:build (amd64 || arm64) && !noasm

package scanline

// Each function here returns how many bytes it has done.

const vectorBytes = 32

// inVectors returns how many of n bytes the routines can take.
func inVectors(n int) int {
	if !hasVectors {
		return 0
	}
	return n &^ (vectorBytes - 1)
}

type filterRoutine func(dst, src, above []byte, step int)

var (
	applyRoutines = [...]filterRoutine{Sub: applySub, Up: applyUp, Average: applyAverage, Paeth: applyPaeth}
	undoRoutines  = [...]filterRoutine{Sub: undoSub, Up: undoUp, Average: undoAverage, Paeth: undoPaeth}
)

// applyVector starts at the second pixel.
func applyVector(f Filter, residual, row, above []byte, step int) (done int) {
	if done = inVectors(len(row) - step); done > 0 {
		applyRoutines[f](residual[:step+done], row[:step+done], above[:step+done], step)
	}
	return done
}

func undoVector(f Filter, row, residual, above []byte, step int) (done int) {
	// A routine moves 8 bytes for each pixel, whatever its size.
	const overrun = 8
	if done = inVectors(len(row) - overrun); done <= 0 {
		return 0
	}
	undoRoutines[f](row[:done], residual[:done+overrun], above[:done+overrun], step)
	return done
}

func sumsVector(p []byte) (sum, weighted uint32, done int) {
	if done = inVectors(len(p)); done > 0 {
		sum, weighted = sums(p[:done])
	}
	return sum, weighted, done
}
