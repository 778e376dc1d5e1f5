package codec

import (
	"bytes"
	"math"

	"github.com/gpuimg/gpuimg/codec/internal/exif"
	"github.com/gpuimg/gpuimg/codec/internal/ifd"
)

// exifPrefix precedes EXIF data in JPEG, and by mistake in some PNG and WebP files.
const exifPrefix = "Exif\x00\x00"

// The tags of a first directory that [Metadata] has fields for, and the units of resolution.
const (
	exifXResolution = 0x11a
	exifYResolution = 0x11b
	exifUnit        = 0x128
	exifProfile     = 0x8773

	exifNoUnit, exifInch, exifCentimetre = 1, 2, 3
)

// takeEXIF reads an EXIF block, with or without its prefix. A damaged one is ignored.
func (p *picture) takeEXIF(block []byte) {
	block = bytes.TrimPrefix(block, []byte(exifPrefix))
	file, err := ifd.Open(bytes.NewReader(block), int64(len(block)))
	if err != nil {
		return
	}
	// Only the link to the thumbnail can be damaged in a directory that is returned.
	if d, _ := file.Directory(file.First); d != nil {
		if p.takeTags(d); d.Next != 0 {
			p.metadata.tags.Drop("thumbnail")
		}
	}
}

// takeDirectory reads the orientation, resolution, profile, tags, XMP and IPTC of a TIFF page.
// It fails only if the profile is too large.
func (p *picture) takeDirectory(d *ifd.Directory) error {
	if d.Count(exifProfile) > int64(maxProfileBytes) {
		return errProfileSize
	}
	if f, err := d.Field(exifProfile, maxProfileBytes); err == nil && f.Type.Size() == 1 {
		p.metadata.ICC = f.Data
	}
	p.takeTags(d)
	return nil
}

// takeXMP reads an XMP packet, which counts only for what EXIF does not state.
func (p *picture) takeXMP(packet []byte) {
	p.metadata.tags.TakeXMP(packet)
	p.noteOrientation()
}

func (p *picture) noteOrientation() {
	p.orientation = orientation(p.metadata.tags.Field(exif.Orientation).Int(0))
}

func (p *picture) takeTags(d *ifd.Directory) {
	p.metadata.tags.TakeDirectory(d)
	p.noteOrientation()
	if old := p.metadata.Resolution; old.X == 0 || old.Relative {
		if r := resolutionIn(d); r.known() {
			p.metadata.Resolution = r
		}
	}
}

func resolutionIn(d *ifd.Directory) Resolution {
	number := func(tag uint16) float64 {
		f, _ := d.Field(tag, 1) // damage gives 0
		return f.Float(0)
	}
	x, y, unit := number(exifXResolution), number(exifYResolution), number(exifUnit)
	switch {
	case unit == exifCentimetre:
		x, y = x*100*metresPerInch, y*100*metresPerInch
	case unit == exifNoUnit && x == 1 && y == 1:
		return Resolution{} // what writers state when they know nothing
	}
	return Resolution{x, y, unit == exifNoUnit}
}

func (r Resolution) known() bool { return min(r.X, r.Y) > 0 && max(r.X, r.Y) <= math.MaxUint32 }

// exifFields returns the tags that are kept, and the resolution if it is known.
func (m Metadata) exifFields() []ifd.Field {
	fields, r := m.tags.Fields(m.keepLocation), m.Resolution
	if !r.known() {
		return fields
	}
	unit := exifInch
	if r.Relative {
		unit = exifNoUnit
	}
	return append(fields, ifd.Ratio(exifXResolution, r.X), ifd.Ratio(exifYResolution, r.Y), ifd.Integers(exifUnit, ifd.Short, unit))
}

// directoryFields returns all that a TIFF page holds of m: the tags, the resolution if it is known, and the profile.
func (m Metadata) directoryFields() []ifd.Field {
	if m.ICC == nil {
		return m.exifFields()
	}
	return append(m.exifFields(), ifd.Field{Tag: exifProfile, Type: ifd.Undefined, Data: m.ICC})
}

// exifBlock returns the tags and the resolution as EXIF without a prefix, or nil if there are none.
func (m Metadata) exifBlock() []byte {
	if fields := m.exifFields(); fields != nil {
		return ifd.Layout{}.Block(fields)
	}
	return nil
}

// hasTags reports whether a format with a place of its own for the resolution needs an EXIF block.
func (m Metadata) hasTags() bool { return m.tags.Fields(m.keepLocation) != nil }
