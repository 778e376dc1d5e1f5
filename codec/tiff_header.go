package codec

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/codec/internal/ifd"
	"github.com/gpuimg/gpuimg/codec/internal/tiff"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// The tags that say how pixels are stored.
const (
	tiffSubfileType     = 254
	tiffOldSubfileType  = 255
	tiffWidth           = 256
	tiffHeight          = 257
	tiffBits            = 258
	tiffCompression     = 259
	tiffPhotometric     = 262
	tiffFillOrder       = 266
	tiffDescription     = 270
	tiffMake            = 271
	tiffStripOffsets    = 273
	tiffSamples         = 277
	tiffStripRows       = 278
	tiffStripCounts     = 279
	tiffPlanar          = 284
	tiffFaxOptions      = 292
	tiffPredictor       = 317
	tiffColourMap       = 320
	tiffTileWidth       = 322
	tiffTileHeight      = 323
	tiffTileOffsets     = 324
	tiffTileCounts      = 325
	tiffSubdirectories  = 330
	tiffInkSet          = 332
	tiffExtraSamples    = 338
	tiffSampleFormat    = 339
	tiffLumaWeights     = 529
	tiffSubsampling     = 530
	tiffReferenceLevels = 532
	tiffDepth           = 32997
	tiffMetaMorphPlanes = 33629
	tiffDNGVersion      = 50706
)

// The values of the photometric interpretation, the sample format and an extra sample.
const (
	tiffMinIsWhite, tiffMinIsBlack, tiffRGB, tiffPaletted, tiffCMYK, tiffYCbCr = 0, 1, 2, 3, 5, 6
	tiffFilterArray, tiffLinearRaw                                             = 32803, 34892

	tiffUnsigned, tiffSigned, tiffFloat, tiffUntyped = 1, 2, 3, 4
	tiffData, tiffAssociated, tiffUnassociated       = 0, 1, 2
)

// tiffModels has the photometric interpretations that are read, and the samples that colour takes in each.
var tiffModels = map[int]struct {
	name    string
	colours int
}{
	tiffMinIsWhite: {"min-is-white gray", 1}, tiffMinIsBlack: {"gray", 1}, tiffRGB: {"RGB", 3},
	tiffPaletted: {"palette", 1}, tiffCMYK: {"CMYK", 4}, tiffYCbCr: {"YCbCr", 3},
}

// tiffTags reads a directory, and keeps its first error.
type tiffTags struct {
	*ifd.Directory
	err error
}

func (d *tiffTags) field(tag uint16, limit int) ifd.Field {
	f, err := d.Field(tag, limit)
	d.err = cmp.Or(d.err, err)
	return f
}

func (d *tiffTags) numbers(tag uint16, limit int) []int64 {
	values, err := d.Ints(tag, limit)
	d.err = cmp.Or(d.err, err)
	return values
}

// number returns a tag's first value, within 0 to 2^31-1.
func (d *tiffTags) number(tag uint16, otherwise int) int {
	v, err := d.Int(tag, int64(otherwise))
	d.err = cmp.Or(d.err, err)
	return int(min(max(v, 0), math.MaxInt32))
}

// startsWith reports whether a tag is absent or has those first values.
func (d *tiffTags) startsWith(tag uint16, values ...float64) bool {
	f := d.field(tag, len(values))
	for i := range f.Count() {
		if math.Abs(f.Float(i)-values[i]) > 1e-3 {
			return false
		}
	}
	return true
}

// tiffHeader is what a directory says of its pixels.
type tiffHeader struct {
	tiff.Storage
	tags        *tiffTags
	format      raster.Format // once converted
	photometric int
	associated  bool
	palette     []int64 // all the reds, then the greens, then the blues
}

func unsupportedTIFF(what string) error {
	return fmt.Errorf("%w: cannot read TIFF with %s; save it as plain gray or RGB", fault.ErrUnsupported, what)
}

func (h *tiffHeader) read(l Limits) error {
	d := h.tags
	h.Width, h.Height, h.Samples = d.number(tiffWidth, 0), d.number(tiffHeight, 0), d.number(tiffSamples, 1)
	h.Compression = tiff.Compression(d.number(tiffCompression, int(tiff.Uncompressed)))
	switch err := h.Compression.Check(); {
	case min(h.Width, h.Height, h.Samples) == 0:
		return corrupt("a page of the TIFF has no pixels")
	case err != nil:
		return err
	case h.Samples > raster.MaxChannels:
		return unsupportedTIFF(fmt.Sprintf("%d channels (the limit is %d)", h.Samples, raster.MaxChannels))
	case d.number(tiffDepth, 1) > 1:
		return unsupportedTIFF("a volume in one page")
	}
	h.format = raster.Format{Width: h.Width, Height: h.Height, Channels: h.Samples}
	for _, step := range [...]func() error{h.readSample, h.readColour, func() error { return l.admit(h.format) }} {
		if err := step(); err != nil {
			return err
		}
	}
	h.readBlocks()
	return nil
}

func tiffSampleFormatOf(s raster.Sample) int {
	switch {
	case s.IsFloat():
		return tiffFloat
	case s.IsSigned():
		return tiffSigned
	}
	return tiffUnsigned
}

func (h *tiffHeader) readSample() error {
	d := h.tags
	for _, tag := range [...]uint16{tiffBits, tiffSampleFormat} {
		if len(slices.Compact(d.numbers(tag, h.Samples))) > 1 {
			return unsupportedTIFF("channels of different types")
		}
	}
	h.Bits = d.number(tiffBits, 1)
	kind, bits := d.number(tiffSampleFormat, tiffUnsigned), h.Bits
	if kind == tiffUntyped {
		kind = tiffUnsigned
	}
	if kind == tiffFloat && bits == 16 {
		bits = 32
	} else if kind == tiffUnsigned && bits < 16 {
		bits = (bits + 7) &^ 7
	}
	for _, s := range npySamples {
		if tiffSampleFormatOf(s) == kind && 8*s.Size() == bits {
			h.format.Sample = s
			return nil
		}
	}
	name := map[int]string{tiffUnsigned: "unsigned", tiffSigned: "signed", tiffFloat: "float"}[kind]
	return unsupportedTIFF(fmt.Sprintf("%d-bit %s samples", h.Bits, cmp.Or(name, "complex")))
}

func (h *tiffHeader) readColour() error {
	d, usual := h.tags, tiffMinIsBlack
	if h.Samples >= 3 {
		usual = tiffRGB
	} else if h.Compression.IsFax() {
		usual = tiffMinIsWhite
	}
	h.photometric = d.number(tiffPhotometric, usual)
	model, ok := tiffModels[h.photometric]
	switch {
	case !ok:
		return unsupportedTIFF(fmt.Sprintf("Lab or other colour (photometric interpretation %d)", h.photometric))
	case h.photometric == tiffCMYK && (d.number(tiffInkSet, 1) != 1 || h.Samples < model.colours):
		return unsupportedTIFF("inks other than CMYK")
	case h.Samples < model.colours:
		return corrupt("the TIFF has too few channels for " + model.name)
	case h.Samples == model.colours+1:
		// Old writers leave RGBA unmarked.
		extra := d.number(tiffExtraSamples, map[int]int{tiffRGB: tiffUnassociated}[h.photometric])
		if h.associated = extra == tiffAssociated; h.associated || extra == tiffUnassociated {
			h.format.Alpha = raster.Straight
		}
	}
	return h.readModel()
}

// readModel prepares for the colour models that become RGB.
func (h *tiffHeader) readModel() error {
	d := h.tags
	switch h.photometric {
	case tiffCMYK:
		h.format.Channels = 3
	case tiffYCbCr:
		if h.Bits != 8 || h.format.Sample != raster.Uint8 || !d.Has(tiffSubsampling) || !d.startsWith(tiffSubsampling, 1, 1) ||
			!d.startsWith(tiffLumaWeights, 0.299, 0.587, 0.114) || !d.startsWith(tiffReferenceLevels, 0, 255, 128, 255, 128, 255) {
			return unsupportedTIFF("YCbCr that is subsampled, or is not 8 bits at JPEG's levels")
		}
	case tiffPaletted:
		if !h.format.Sample.IsLevels() || h.Samples > 2 {
			return unsupportedTIFF("a palette on such samples")
		}
		if h.palette = d.numbers(tiffColourMap, 3<<h.Bits); len(h.palette) < 3<<h.Bits {
			return corrupt("the TIFF's palette is incomplete")
		}
		h.format.Channels += 2
	}
	return nil
}

func (h *tiffHeader) readBlocks() {
	d := h.tags
	h.Planar, h.LowBitFirst = d.number(tiffPlanar, 1) == 2, d.number(tiffFillOrder, 1) == 2
	h.MixedFax, h.Predictor = d.number(tiffFaxOptions, 0)&1 != 0, tiff.NoPredictor
	if h.Compression.Predicts() {
		h.Predictor = tiff.Predictor(max(d.number(tiffPredictor, 1), 1))
	}
	h.BlockWidth, h.BlockHeight = h.Width, min(cmp.Or(d.number(tiffStripRows, 0), h.Height), h.Height)
	if d.Has(tiffTileWidth) {
		h.BlockWidth, h.BlockHeight = d.number(tiffTileWidth, 0), d.number(tiffTileHeight, 0)
	}
	var offsets, counts uint16 = tiffStripOffsets, tiffStripCounts
	if d.Has(tiffTileOffsets) {
		offsets, counts = tiffTileOffsets, tiffTileCounts
	}
	h.Offsets, h.Counts = d.numbers(offsets, h.Blocks()), d.numbers(counts, h.Blocks())
}

func (h *tiffHeader) details(big bool) string {
	text := fmt.Sprintf("%d-bit %s, %v", h.Bits, tiffModels[h.photometric].name, h.Compression)
	if h.tags.Has(tiffTileWidth) {
		text += fmt.Sprintf(", %dx%d tiles", h.BlockWidth, h.BlockHeight)
	}
	if h.Planar && h.Samples > 1 {
		text += ", planar"
	}
	if big {
		text += ", BigTIFF"
	}
	return text
}
