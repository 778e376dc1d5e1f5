package codec_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"log"
	"strings"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/raster"
)

func ExampleNewReader() {
	r, err := codec.NewReader(strings.NewReader("P2 3 1 65535 255 511 4095\n"), codec.Limits{MaxPixels: 1 << 20})
	if err != nil {
		log.Fatal(err)
	}
	img, err := raster.ReadAll(r)
	if err := errors.Join(err, r.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Type(), img.Format, raster.Samples[uint16](img, 0))
	// Output: pnm 3x1x1 uint16 [255 511 4095]
}

func ExampleNewWriter() {
	row := raster.RowOf([]uint8{10, 20, 30})
	var file bytes.Buffer
	w, err := codec.NewWriter(&file, codec.PNG, row.WithHeight(2), codec.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(w.WriteRows(row), w.WriteRows(row), w.Close()); err != nil {
		log.Fatal(err)
	}

	img, err := png.Decode(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %d\n", img.Bounds(), img.(*image.Gray).Pix)
	// Output: (0,0)-(3,2) [10 20 30 10 20 30]
}

func ExampleReader_Next() {
	first, second := raster.RowOf([]uint8{1, 2}), raster.RowOf([]float32{3, 4, 5})
	var file bytes.Buffer
	w, err := codec.NewWriter(&file, codec.TIFF, first.Format, codec.Options{Frames: 2})
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(w.WriteRows(first), w.Next(second.Format, codec.Frame{}), w.WriteRows(second), w.Close()); err != nil {
		log.Fatal(err)
	}

	r, err := codec.NewReader(&file, codec.Limits{})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	for ; err == nil; err = r.Next() {
		fmt.Println(r.Layout())
	}
	fmt.Println(err)
	// Output:
	// 2x1x1 uint8
	// 3x1x1 float32
	// EOF
}
