package fft_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/gpuimg/gpuimg/fft"
	"github.com/gpuimg/gpuimg/kernels/cpu"
)

func ExampleNew() {
	plan, err := fft.New[float32](cpu.New(cpu.Options{}), fft.Line(4))
	if err != nil {
		log.Fatal(err)
	}
	spectrum := make([]complex64, plan.Spectrum().Pixels())
	if err := errors.Join(plan.Forward(context.Background(), spectrum, []float32{4, 1, 0, 2}), plan.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f %.0f\n", real(spectrum[0]), spectrum[1])
	// Output: 7 (4+1i)
}

func ExamplePlan_Inverse() {
	plan, err := fft.New[float32](cpu.New(cpu.Options{}), fft.Plane(2, 2))
	if err != nil {
		log.Fatal(err)
	}
	signal, spectrum := []float32{1, 2, 3, 6}, make([]complex64, plan.Spectrum().Pixels())
	if err := plan.Forward(context.Background(), spectrum, signal); err != nil {
		log.Fatal(err)
	}
	spectrum[0] = 0 // removes the mean
	if err := errors.Join(plan.Inverse(context.Background(), signal, spectrum), plan.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", signal)
	// Output: [-2.0 -1.0 0.0 3.0]
}

func ExampleFastLength() {
	fmt.Println(fft.FastLength(1021), fft.FastLength(4001))
	// Output: 1024 4050
}
