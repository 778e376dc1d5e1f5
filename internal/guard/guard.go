// Package guard gives tests memory next to an inaccessible page, so that
// assembly which strays past a slice crashes rather than passes.
package guard

// Side is the end of a slice that touches the page.
type Side uint8

// A test tries both sides.
const (
	After Side = iota
	Before
)
