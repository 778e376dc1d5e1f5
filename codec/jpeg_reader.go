package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/gpuimg/gpuimg/codec/internal/jpegdec"
	"github.com/gpuimg/gpuimg/fault"
)

const (
	jpegMagic     = "\xff\xd8"
	jfifPrefix    = "JFIF\x00"
	profilePrefix = "ICC_PROFILE\x00"
	// profileSegmentBytes is what a segment holds after its length, prefix, number and count.
	profileSegmentBytes = 65535 - 2 - len(profilePrefix) - 2
	// maxJPEGHeader bounds all that precedes the first scan.
	maxJPEGHeader = 64 << 20
)

// Markers, as ITU T.81 names them.
const (
	markerSOF0 = 0xc0
	markerSOF2 = 0xc2
	markerAPP0 = 0xe0
	markerAPP2 = 0xe2
)

// jpegHeader gathers what the segments before the first scan say.
type jpegHeader struct {
	picture
	profileParts map[byte][]byte
	profileCount int
}

func decodeJPEG(in io.Reader, l Limits) (picture, error) {
	h, head := jpegHeader{profileParts: map[byte][]byte{}}, io.LimitedReader{R: in, N: maxJPEGHeader}
	d, err := jpegdec.ReadHeader(&head, h.take)
	if err != nil {
		if head.N == 0 {
			err = fmt.Errorf("%w: over %d bytes of JPEG metadata; remove it", fault.ErrTooLarge, maxJPEGHeader)
		}
		return picture{}, err
	}
	if err := l.admit(d.Layout()); err != nil {
		return picture{}, err
	}
	// Each 8x8 block of the largest component takes at least one bit.
	if in, err = lookAhead(in, d.Layout().Pixels()/64/8); err != nil {
		return picture{}, err
	}
	d.Continue(in)
	h.joinProfile()
	h.rows, h.held, h.details = d, d.HeldBytes(), d.Details()
	return h.picture, nil
}

func (h *jpegHeader) take(marker byte, body []byte) {
	h.takeJPEGSegment(marker, body)
	switch {
	case marker == markerAPP0 && bytes.HasPrefix(body, []byte(jfifPrefix)) && len(body) >= 12:
		h.takeDensity(body[7], float64(binary.BigEndian.Uint16(body[8:])), float64(binary.BigEndian.Uint16(body[10:])))
	case marker == markerAPP2 && bytes.HasPrefix(body, []byte(profilePrefix)) && len(body) >= len(profilePrefix)+2:
		body = body[len(profilePrefix):]
		h.profileParts[body[0]], h.profileCount = body[2:], int(body[1])
	}
}

func (h *jpegHeader) takeDensity(unit byte, x, y float64) {
	const none, centimetre = 0, 2
	if unit == centimetre {
		x, y = x*100*metresPerInch, y*100*metresPerInch
	}
	// Square pixels of no stated size are what every encoder writes when it knows nothing.
	if x > 0 && y > 0 && (unit != none || x != y) {
		h.metadata.Resolution = Resolution{x, y, unit == none}
	}
}

// joinProfile keeps the profile if all its parts are there.
func (h *jpegHeader) joinProfile() {
	if len(h.profileParts) != h.profileCount {
		return
	}
	for _, number := range slices.Sorted(maps.Keys(h.profileParts)) {
		h.metadata.ICC = append(h.metadata.ICC, h.profileParts[number]...)
	}
}
