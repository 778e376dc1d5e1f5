package raster

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
)

// Limits on a [Format]. Within them, the bytes of a row fit in an int32.
const (
	MaxSide     = 1 << 25
	MaxChannels = 4
)

// Alpha says whether the last channel is opacity, and how colour relates to it.
type Alpha uint8

const (
	// NoAlpha means that every channel is data.
	NoAlpha Alpha = iota
	// Straight means that colour is stored apart from alpha, as in PNG and [image.NRGBA].
	Straight
	// Premultiplied means that colour is already scaled by alpha, as in [image.RGBA].
	Premultiplied
)

// Format is the size and pixel type of an image. Channels are interleaved.
type Format struct {
	Width, Height int
	Channels      int
	Sample        Sample
	Alpha         Alpha
}

// Layout returns f. Through it, a type that embeds a Format is a kernels.Buffer.
func (f Format) Layout() Format { return f }

// Colors returns the number of channels that are not alpha.
func (f Format) Colors() int {
	if f.Alpha != NoAlpha {
		return f.Channels - 1
	}
	return f.Channels
}

// PixelBytes returns the bytes in one pixel.
func (f Format) PixelBytes() int { return f.Channels * f.Sample.Size() }

// RowSamples returns the samples in one row.
func (f Format) RowSamples() int { return f.Width * f.Channels }

// RowBytes returns the bytes in one row, without padding.
func (f Format) RowBytes() int { return f.Width * f.PixelBytes() }

// Bytes returns the bytes in all rows, without padding.
func (f Format) Bytes() int64 { return int64(f.RowBytes()) * int64(f.Height) }

// Pixels returns width times height.
func (f Format) Pixels() int64 { return int64(f.Width) * int64(f.Height) }

// WithHeight returns the format of a band of that many rows.
func (f Format) WithHeight(rows int) Format {
	f.Height = rows
	return f
}

// WithSample returns f with another sample type.
func (f Format) WithSample(s Sample) Format {
	f.Sample = s
	return f
}

// Validate returns an error unless f describes at least one pixel within the limits.
func (f Format) Validate() error {
	switch {
	case f.Width < 1 || f.Height < 1:
		return fmt.Errorf("%w: a %dx%d image has no pixels", fault.ErrParameter, f.Width, f.Height)
	case f.Width > MaxSide || f.Height > MaxSide:
		return fmt.Errorf("%w: %dx%d pixels; a side may be at most %d", fault.ErrTooLarge, f.Width, f.Height, MaxSide)
	case f.Channels < 1 || f.Channels > MaxChannels:
		return fmt.Errorf("%w: %d channels; an image has 1 to %d", fault.ErrParameter, f.Channels, MaxChannels)
	case !f.Sample.valid():
		return fmt.Errorf("%w: unknown sample type %v", fault.ErrParameter, f.Sample)
	case f.Alpha > Premultiplied || f.Alpha != NoAlpha && f.Channels%2 != 0:
		return fmt.Errorf("%w: alpha is Straight or Premultiplied, and the last of 2 or 4 channels", fault.ErrParameter)
	}
	return nil
}

// String describes f, as in "640x480x4 uint8 with alpha".
func (f Format) String() string {
	s := fmt.Sprintf("%dx%dx%d %v", f.Width, f.Height, f.Channels, f.Sample)
	switch f.Alpha {
	case Straight:
		s += " with alpha"
	case Premultiplied:
		s += " with premultiplied alpha"
	}
	return s
}
