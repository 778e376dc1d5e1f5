// Package fault names the kinds of error that gpuimg returns. Tell them apart
// with [errors.Is].
package fault

import (
	"errors"
	"fmt"
)

var (
	// ErrParameter marks a parameter, format or buffer that the call cannot accept.
	ErrParameter = errors.New("bad parameter")
	// ErrTooLarge marks work that passes a stated limit or does not fit in memory.
	ErrTooLarge = errors.New("too large")
	// ErrUnsupported marks valid input of a kind that gpuimg does not handle.
	ErrUnsupported = errors.New("unsupported")
	// ErrCorrupt marks a damaged or truncated file.
	ErrCorrupt = errors.New("corrupt")
	// ErrNoDevice marks a GPU that is absent, too old, closed or has failed.
	ErrNoDevice = errors.New("no usable GPU")
)

// Two kinds of [ErrTooLarge] that the caller can cure by raising a limit.
var (
	ErrPixelLimit  = fmt.Errorf("%w", ErrTooLarge)
	ErrMemoryLimit = fmt.Errorf("%w", ErrTooLarge)
)
