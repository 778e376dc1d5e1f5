// Package lazy keeps work out of the start of a process.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles a valid pattern at its first call.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
