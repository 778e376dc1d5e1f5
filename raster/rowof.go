package raster

import (
	"reflect"
	"slices"
)

// RowOf returns an image of one row and channel that shares the memory of values, of which there is at least one.
func RowOf[T Number](values []T) *Image {
	f := Format{Width: len(values), Height: 1, Channels: 1, Sample: Uint8}
	for name := reflect.TypeFor[T]().Name(); f.Sample.String() != name; {
		f.Sample++
	}
	return &Image{Format: f, Pix: slices.Clip(Cast[byte](values)), Stride: f.RowBytes()}
}
