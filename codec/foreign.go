package codec

import (
	"fmt"
	"regexp"

	"github.com/gpuimg/gpuimg/fault"
)

// foreignType is a format that is refused by name.
type foreignType struct {
	name string
	// pattern matches the first bytes, read as Latin-1.
	pattern string
	remedy  string
	// picture says that someone who filters a folder would miss the file.
	picture bool
}

const (
	byConverting = "convert it to tiff or png"
	byDeveloping = "develop it to 16-bit tiff"
	asFloats     = "convert it to float tiff or to npy"
	byRendering  = "render it to png or tiff"
	byFrames     = "save its frames as png"
)

// foreignTypes is in order: AVIF may also claim HEIC's brands, and both start as MP4 does.
var foreignTypes = [...]foreignType{
	{"AVIF", `....ftyp(....){0,8}avi[fs]`, byConverting, true},
	{"HEIC", `....ftyp(hei[cxms]|hev[cxms]|mif[12]|msf1)`, byConverting, true},
	{"JPEG XL", `\xff\x0a|\0\0\0\x0cJXL `, byConverting, true},
	{"JPEG 2000", `\xff\x4f\xff\x51|\0\0\0\x0cjP  `, byConverting, true},
	{"JPEG XR", `II\xbc`, byConverting, true},
	{"camera raw (CR3)", `....ftypcrx `, byDeveloping, true},
	{"camera raw (CRW)", `II\x1a\0\0\0HEAPCCDR`, byDeveloping, true},
	{"camera raw (RAF)", `FUJIFILMCCD-RAW`, byDeveloping, true},
	{"camera raw (ORF)", `(IIR[OS]|MMOR).{0,3}\0`, byDeveloping, true},
	{"camera raw (RW2)", `IIU\0`, byDeveloping, true},
	{"camera raw (X3F)", `FOVb`, byDeveloping, true},
	{"camera raw (MRW)", `\0MRM`, byDeveloping, true},
	{"Photoshop (PSD)", `8BPS\0`, byConverting, true},
	{"GIMP (XCF)", `gimp xcf `, byConverting, true},
	{"QOI", `qoif`, byConverting, true},
	{"DDS", `DDS \x7c\0`, byConverting, true},
	{"DICOM", `.{128}DICM`, byConverting, true},
	{"OpenEXR", `v/1\x01`, asFloats, true},
	{"Radiance HDR", `#\?(RADIANCE|RGBE)`, asFloats, true},
	{"PFM", `P[Ff]\s+\d+\s+\d`, asFloats, true},
	{"FITS", `SIMPLE  =`, asFloats, true},
	{"PDF", `%PDF-`, byRendering, false},
	{"PostScript", `%!PS|\xc5\xd0\xd3\xc6`, byRendering, false},
	{"SVG", `(\xef\xbb\xbf)?\s*(<[?!].*)?<(!DOCTYPE )?svg[\s>]`, byRendering, false},
	{"MP4 or MOV video", `....ftyp|\0...(moov|mdat|wide)`, byFrames, false},
	{"Matroska or WebM video", `\x1a\x45\xdf\xa3`, byFrames, false},
	{"AVI video", `RIFF....AVI `, byFrames, false},
	{"icon (ICO)", `\0\0\x01\0[^\0]\0`, byConverting, false},
	{"ZIP or .npz", `PK\x03\x04`, "unpack it", false},
	{"gzip", `\x1f\x8b\x08`, "unpack it", false},
}

// findForeign returns the format of a file that starts with head.
func findForeign(head []byte) (foreignType, bool) {
	text := make([]rune, len(head))
	for i, b := range head {
		text[i] = rune(b)
	}
	for _, f := range foreignTypes {
		if regexp.MustCompile("(?s)^(" + f.pattern + ")").MatchString(string(text)) {
			return f, true
		}
	}
	return foreignType{}, false
}

func (f foreignType) refusal() error {
	return fmt.Errorf("%w: cannot read %s files; %s", fault.ErrUnsupported, f.name, f.remedy)
}
