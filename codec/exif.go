package codec

import (
	"bytes"
	"encoding/binary"
)

// exifPrefix precedes EXIF data in JPEG, and by mistake in some PNG files.
const exifPrefix = "Exif\x00\x00"

// Tags of the first directory.
const (
	tagOrientation    = 0x112
	tagXResolution    = 0x11a
	tagYResolution    = 0x11b
	tagResolutionUnit = 0x128
)

// exif is a TIFF structure. Reads outside it give zero, so that damage costs
// only the tags that it touches, as in viewers.
type exif struct {
	data  []byte
	order binary.ByteOrder
}

// takeEXIF keeps the first orientation and resolution that a file states.
func (p *picture) takeEXIF(data []byte) {
	e := exif{bytes.TrimPrefix(data, []byte(exifPrefix)), binary.BigEndian}
	if bytes.HasPrefix(e.data, []byte("II")) {
		e.order = binary.LittleEndian
	}
	if e.short(2) != 42 {
		return
	}
	if o := e.integer(tagOrientation); p.orientation == 0 && o <= 8 {
		p.orientation = orientation(o)
	}
	if r := e.resolution(); r.X > 0 && r.Y > 0 && (p.metadata.Resolution.X == 0 || p.metadata.Resolution.Relative) {
		p.metadata.Resolution = r
	}
}

func (e exif) resolution() Resolution {
	const none, centimetre = 1, 3
	x, y := e.rational(tagXResolution), e.rational(tagYResolution)
	unit := e.integer(tagResolutionUnit)
	if unit == centimetre {
		x, y = x*100*metresPerInch, y*100*metresPerInch
	}
	return Resolution{x, y, unit == none}
}

// find returns where the entry with that tag starts, or else the end of the data.
func (e exif) find(tag int64) int64 {
	const entryBytes = 12
	directory := e.long(4)
	for i := range e.short(directory) {
		if at := directory + 2 + i*entryBytes; e.short(at) == tag {
			return at
		}
	}
	return int64(len(e.data))
}

func (e exif) integer(tag int64) int64 {
	const typeLong = 4
	at := e.find(tag)
	if e.short(at+2) == typeLong {
		return e.long(at + 8)
	}
	return e.short(at + 8)
}

func (e exif) rational(tag int64) float64 {
	at := e.long(e.find(tag) + 8)
	if at == 0 || e.long(at+4) == 0 {
		return 0
	}
	return float64(e.long(at)) / float64(e.long(at+4))
}

func (e exif) short(at int64) int64 {
	if at+2 > int64(len(e.data)) {
		return 0
	}
	return int64(e.order.Uint16(e.data[at:]))
}

func (e exif) long(at int64) int64 {
	if at+4 > int64(len(e.data)) {
		return 0
	}
	return int64(e.order.Uint32(e.data[at:]))
}
