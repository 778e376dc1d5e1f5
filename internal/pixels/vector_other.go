//go:build !amd64 || noasm

package pixels

import "math"

func (*planes) convertVector(_ []byte, _, _, _ int) (done int) { return 0 }

func cmykVector(_, _ []byte, _ int) (done int) { return 0 }

func (*Shuffle) applyVector(_, _ []byte) (done bool) { return false }

func commonVector([]byte) (bits uint64, done int) { return math.MaxUint64, 0 }
