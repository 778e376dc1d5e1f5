package sparse_test

import (
	"context"
	"fmt"
	"image"
	"log"
	"os"
	"strings"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

func ExampleParseKernel() {
	k, err := sparse.ParseKernel("1 2 1; 2 4 2; 1 2 1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(k.Width, k.Height, k.Center(), k.Normalized().Weights[:3])
	// Output: 3 3 (1,1) [0.0625 0.125 0.0625]
}

func ExampleStencil_Matrix() {
	difference := sparse.Centered(sparse.NewKernel([]float64{-1, 0, 1}), kernels.Constant)
	m, err := difference.Matrix(3, 1)
	if err != nil {
		log.Fatal(err)
	}
	if err := m.WriteMatrixMarket(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// %%MatrixMarket matrix coordinate real general
	// 3 3 4
	// 1 2 1
	// 2 1 -1
	// 2 3 1
	// 3 2 -1
}

func ExampleReadMatrixMarket() {
	const swap = "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 3 1\n2 2 0.5\n3 1 1\n"
	m, err := sparse.ReadMatrixMarket(strings.NewReader(swap), 1<<20)
	if err != nil {
		log.Fatal(err)
	}
	out, err := filter.Apply(context.Background(), raster.RowOf([]float32{1, 2, 3}), filter.SpMV{Matrix: m})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(raster.Samples[float32](out.(*raster.Image), 0))
	// Output: [3 1 1]
}

func ExamplePerPixel() {
	img := image.NewGray(image.Rect(0, 0, 3, 2))
	copy(img.Pix, []uint8{1, 2, 3, 1, 2, 3})

	// Row y moves to the left by y pixels.
	shear := sparse.PerPixel{
		Taps:   func(_, y int) []kernels.Tap { return []kernels.Tap{{DX: int32(y), Weight: 1}} },
		Reach:  image.Pt(img.Rect.Dy(), 0),
		Border: kernels.Wrap,
	}
	out, err := filter.Apply(context.Background(), img, filter.Multiply{Operator: shear})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", out.(*image.Gray).Pix)
	// Output: [1 2 3 2 3 1]
}
