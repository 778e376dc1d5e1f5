package filter

import "context"

// Option adjusts [Compile] or [Apply].
type Option func(*settings)

type settings struct {
	budget    budget
	compiling context.Context
}

// MaxMemory limits the host memory that one run may allocate, in bytes. Past it,
// work runs in bands or fails as too large. The default is [DefaultMaxMemory].
func MaxMemory(bytes int64) Option { return func(s *settings) { s.budget.limit = bytes } }

// CancelWith lets ctx cancel [Compile], which can take seconds where it writes out a matrix.
func CancelWith(ctx context.Context) Option { return func(s *settings) { s.compiling = ctx } }

func newSettings(options []Option) settings {
	s := settings{budget: budget{limit: DefaultMaxMemory()}, compiling: context.Background()}
	for _, option := range options {
		option(&s)
	}
	return s
}
