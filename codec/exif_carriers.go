package codec

import (
	"bytes"
	"slices"
)

// The markers of the JPEG segments that hold metadata other than density and profile.
const (
	segmentEXIF      = 0xe1
	segmentPhotoshop = 0xed
	segmentComment   = 0xfe

	xmpPrefix       = "http://ns.adobe.com/xap/1.0/\x00"
	photoshopPrefix = "Photoshop 3.0\x00"
)

// droppedSegments names segments by their marker and first bytes.
var droppedSegments = [...]struct {
	marker       byte
	prefix, name string
}{
	{0xe0, "JFXX\x00", "thumbnail"},
	{segmentEXIF, "http://ns.adobe.com/xmp/extension/\x00", "extended XMP (depth map or original picture)"},
	{0xe2, "MPF\x00", "MPF images (previews, depth or gain maps)"},
	{0xe2, "FPXR\x00", "preview"},
	{0xeb, "JP", "JUMBF boxes (content credentials)"},
	{segmentComment, "", "comment"},
}

// takeJPEGSegment reads a segment if it holds EXIF, XMP, IPTC or the sampling of colour, and notes other metadata as dropped. It does not keep body.
func (p *picture) takeJPEGSegment(marker byte, body []byte) {
	starts := func(prefix string) bool { return bytes.HasPrefix(body, []byte(prefix)) }
	switch {
	case marker == segmentEXIF && starts(exifPrefix):
		p.takeEXIF(body)
	case marker == segmentEXIF && starts(xmpPrefix):
		p.takeXMP(body[len(xmpPrefix):])
	case marker == segmentPhotoshop && starts(photoshopPrefix):
		p.metadata.tags.TakeResources(body[len(photoshopPrefix):])
	case marker >= markerSOF0 && marker <= markerSOF2:
		p.metadata.halvedColour = statesHalvedColour(body)
	}
	for _, s := range droppedSegments {
		if marker == s.marker && starts(s.prefix) {
			p.metadata.tags.Drop(s.name)
		}
	}
}

// appendEXIFSegment appends the JPEG segment of m's tags, if there are any.
func (m Metadata) appendEXIFSegment(b []byte) []byte {
	if !m.hasTags() {
		return b
	}
	return appendSegment(b, segmentEXIF, slices.Concat([]byte(exifPrefix), m.exifBlock()))
}

// takePNGText reads a chunk of kind tEXt, zTXt or iTXt.
func (p *picture) takePNGText(kind string, body []byte) {
	p.takeEXIF(p.metadata.tags.TakeText(kind, body))
	p.noteOrientation()
}

// appendEXIFChunk appends the PNG chunk of m's tags, if there are any.
func (m Metadata) appendEXIFChunk(b []byte) []byte {
	if !m.hasTags() {
		return b
	}
	return append(b, newChunk("eXIf", m.exifBlock())...)
}
