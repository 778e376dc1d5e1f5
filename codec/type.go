// Package codec reads and writes PNG, JPEG, TIFF, GIF, BMP, WebP, PNM and NumPy .npy files
// as streams of rows. Readers keep depth and channel count and turn the picture upright.
//
//	r, err := codec.NewReader(in, codec.Limits{})
//	img, err := raster.ReadAll(r)
//
//	w, err := codec.NewWriter(out, codec.PNG, img.Format, codec.Options{Metadata: r.Metadata()})
//	err = w.WriteRows(img)
//	err = w.Close()
//
// [Reader.Next] and [Writer.Next] go from one frame or page to the next.
package codec

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Type is a file format.
type Type uint8

// The formats that are read and written.
const (
	PNG Type = iota + 1
	JPEG
	NPY
	TIFF
	GIF
	BMP
	WebP
	PNM
)

// known lists the formats in errors.
const known = "png, jpeg, tiff, gif, bmp, webp, pnm or npy"

// fileType is all that the package knows of one format.
type fileType struct {
	names   []string // the first is the format's own; the rest are other extensions
	starts  func(head string) bool
	samples []raster.Sample
	// bilevel says that a pixel can take one bit, and frames that a file can hold several.
	bilevel, frames bool
	// A format has decode if it is read in order, and otherwise decodeAt.
	decode   func(io.Reader, Limits) (picture, error)
	decodeAt func(*io.SectionReader, Limits) (picture, error)
	encode   func(*sink, raster.Format, Options) (encoder, error)
}

var (
	onlyBytes = []raster.Sample{raster.Uint8}
	levels    = []raster.Sample{raster.Uint8, raster.Uint16}
)

var types = [PNM + 1]fileType{
	PNG:  {names: []string{"png", "apng"}, starts: with(pngMagic), samples: levels, bilevel: true, frames: true, decode: decodePNG, encode: encodePNG},
	JPEG: {names: []string{"jpeg", "jpg", "jpe", "jfif"}, starts: with(jpegMagic), samples: onlyBytes, decode: decodeJPEG, encode: encodeJPEG},
	NPY:  {names: []string{"npy"}, starts: with(npyMagic), samples: npySamples[:], decode: decodeNPY, encode: encodeNPY},
	TIFF: {names: []string{"tiff", "tif"}, starts: with(tiffMagics...), samples: npySamples[:], bilevel: true, frames: true, decodeAt: decodeTIFF, encode: encodeTIFF},
	GIF:  {names: []string{"gif"}, starts: with("GIF87a", "GIF89a"), samples: onlyBytes, frames: true, decodeAt: decodeGIF, encode: encodeGIF},
	WebP: {names: []string{"webp"}, starts: startsWebP, samples: onlyBytes, decodeAt: decodeWebP, encode: encodeWebP},
	BMP:  {names: []string{"bmp"}, starts: startsBMP, samples: onlyBytes, bilevel: true, decodeAt: decodeBMP, encode: encodeBMP},
	PNM:  {names: []string{"pnm", "pbm", "pgm", "ppm", "pam"}, starts: startsPNM, samples: levels, bilevel: true, decode: decodePNM, encode: encodePNM},
}

// with returns a test for any of those first bytes.
func with(magics ...string) func(head string) bool {
	return func(head string) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return strings.HasPrefix(head, magic) })
	}
}

// ParseType returns the format with that name or extension, such as "png" or ".JPG".
func ParseType(nameOrExtension string) (Type, error) {
	name := strings.ToLower(strings.TrimPrefix(nameOrExtension, "."))
	for t := PNG; t.valid(); t++ {
		if slices.Contains(types[t].names, name) {
			return t, nil
		}
	}
	return 0, fmt.Errorf("%w: cannot write format %q; use %s", fault.ErrUnsupported, nameOrExtension, known)
}

// String returns the format's name in lower case, as in "png".
func (t Type) String() string {
	if !t.valid() {
		return fmt.Sprintf("Type(%d)", uint8(t))
	}
	return types[t].names[0]
}

// Holds reports whether files of this format store samples of type s.
func (t Type) Holds(s raster.Sample) bool {
	return t.valid() && slices.Contains(types[t].samples, s)
}

// Extension returns the usual one, as in ".jpg".
func (t Type) Extension() string {
	if t == JPEG {
		return ".jpg"
	}
	return "." + t.String()
}

// HoldsBilevel reports whether files of this format can store a pixel in one bit.
func (t Type) HoldsBilevel() bool { return t.valid() && types[t].bilevel }

// HoldsFrames reports whether files of this format can store several frames or pages.
func (t Type) HoldsFrames() bool { return t.valid() && types[t].frames }

func (t Type) valid() bool { return t >= PNG && int(t) < len(types) }

// Recognizes reports whether r starts as an image or array does, in a format that
// is read or is refused by name. It consumes nothing.
func Recognizes(r *bufio.Reader) bool {
	head, _ := r.Peek(headBytes) // a short or unreadable file fails when it is read
	_, err := detect(head)
	return !errors.Is(err, fault.ErrCorrupt)
}

// RecognizesImage is [Recognizes], but false for a document, a drawing, a video or an archive.
func RecognizesImage(r *bufio.Reader) bool {
	head, _ := r.Peek(headBytes) // as in Recognizes
	if _, err := detect(head); err == nil {
		return true
	}
	f, _ := findForeign(head)
	return f.picture
}

// headBytes is as much of a file as detect looks at.
const headBytes = 512

// detect returns the format of a file that starts with head.
func detect(head []byte) (Type, error) {
	for t := PNG; t.valid(); t++ {
		if types[t].starts != nil && types[t].starts(string(head)) {
			return t, nil
		}
	}
	if len(head) == 0 {
		return 0, corrupt("the file is empty")
	}
	if f, ok := findForeign(head); ok {
		return 0, f.refusal()
	}
	return 0, corrupt("not a " + known + " file, or its first bytes are damaged")
}
