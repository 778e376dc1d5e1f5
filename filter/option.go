package filter

import (
	"cmp"
	"context"

	"github.com/gpuimg/gpuimg/internal/memory"
)

// Option adjusts [Compile] or [Apply].
type Option func(*settings)

type settings struct {
	budget    budget
	maxPixels int64
	compiling context.Context
}

// MaxMemory limits the host memory that one run may allocate, in bytes. Past it,
// work runs in bands or fails as too large. The default is half the memory of the
// machine or of its container.
func MaxMemory(bytes int64) Option { return func(s *settings) { s.budget.limit = bytes } }

// MaxPixels limits the width times height to which [Resize] and [Rotate] may grow an
// image. Past it, [Compile] fails as too large. Zero, the default, means 2^30.
func MaxPixels(pixels int64) Option { return func(s *settings) { s.maxPixels = pixels } }

// CancelWith lets ctx cancel [Compile], which can take seconds where it writes out a matrix.
func CancelWith(ctx context.Context) Option { return func(s *settings) { s.compiling = ctx } }

func newSettings(compiling context.Context, options []Option) settings {
	s := settings{budget: budget{limit: memory.Default()}, compiling: compiling}
	for _, option := range options {
		option(&s)
	}
	s.maxPixels = cmp.Or(s.maxPixels, 1<<30)
	return s
}
