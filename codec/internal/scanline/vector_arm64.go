//go:build !noasm

package scanline

const hasVectors = true
