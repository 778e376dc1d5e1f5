package kernels

import "context"

// Runner is the part of a [Program] that computes.
type Runner interface {
	Run(ctx context.Context, dst, src Band) error
}

// Chooser is a program that may send each Run to another device. Devices differ by
// rounding, so the bands of one image go through ForImage.
type Chooser interface {
	Program
	// ForImage picks one device for all the bands of one image, which have about so many rows.
	ForImage(rows int) Runner
}
