package cpu

import (
	"fmt"

	"github.com/gpuimg/gpuimg/kernels"
)

// Primitives names the type of each stage of a program.
func Primitives(compiled kernels.Program) (names []string) {
	for _, s := range compiled.(*program).stages {
		names = append(names, fmt.Sprintf("%T", s.primitive))
	}
	return names
}
