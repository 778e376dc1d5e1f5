package fault_test

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
)

func Example() {
	_, err := filter.Parse("blur sigma=-1")
	fmt.Println(errors.Is(err, fault.ErrParameter))

	_, err = codec.NewReader(strings.NewReader("P2 2 2 255 1 2 3 4\n"), codec.Limits{MaxPixels: 3})
	fmt.Println(errors.Is(err, fault.ErrTooLarge), errors.Is(err, fault.ErrPixelLimit), errors.Is(err, fault.ErrCorrupt))
	// Output:
	// true
	// true true false
}

func ExampleAbout() {
	err := fault.About("mask.png", fmt.Errorf("%w: it ends early", fault.ErrCorrupt))
	fmt.Println(fault.About("in.png", err))
	// Output: mask.png: corrupt: it ends early
}
