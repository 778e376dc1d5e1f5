package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image/jpeg"
	"io"
	"maps"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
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
	markerSOF0  = 0xc0
	markerSOF2  = 0xc2
	markerSOF3  = 0xc3
	markerDHT   = 0xc4
	markerSOF9  = 0xc9
	markerSOF15 = 0xcf
	markerRST0  = 0xd0
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerDHP   = 0xde
	markerAPP0  = 0xe0
	markerAPP2  = 0xe2
	markerSOF55 = 0xf7
)

// jpegHeader gathers what the segments before the first scan say.
type jpegHeader struct {
	picture
	format       raster.Format
	profileParts map[byte][]byte
	profileCount int
}

func decodeJPEG(in io.Reader, l Limits) (picture, error) {
	var seen bytes.Buffer
	h := jpegHeader{profileParts: map[byte][]byte{}}
	if err := h.read(io.TeeReader(io.LimitReader(in, maxJPEGHeader), &seen)); err != nil {
		if seen.Len() == maxJPEGHeader {
			err = fmt.Errorf("%w: over %d bytes of JPEG metadata; remove it", fault.ErrTooLarge, maxJPEGHeader)
		}
		return picture{}, err
	}
	if err := l.admit(h.format); err != nil {
		return picture{}, err
	}
	// Each 8x8 block of the first component takes at least one bit.
	in, err := lookAhead(in, h.format.Pixels()/64/8)
	if err != nil {
		return picture{}, err
	}
	h.joinProfile()
	h.rows = &whole{Format: h.format, load: func() (*raster.Image, error) { return loadJPEG(io.MultiReader(&seen, in), h.format) }}
	return h.picture, nil
}

func (h *jpegHeader) read(r io.Reader) error {
	for {
		marker, body, err := readSegment(r)
		switch {
		case err != nil:
			return err
		case marker == markerSOS && h.format.Channels == 0:
			return corrupt("the JPEG has no frame header")
		case marker == markerSOS:
			return nil
		}
		if err := h.take(marker, body); err != nil {
			return err
		}
	}
}

// readSegment returns the next segment that has a body. Like other decoders, it skips stray bytes.
func readSegment(r io.Reader) (marker byte, body []byte, err error) {
	var pair [2]byte
	for pair[0] != 0xff || pair[1] == 0 || pair[1] == 0xff || pair[1] >= markerRST0 && pair[1] < markerEOI {
		pair[0] = pair[1]
		if _, err := io.ReadFull(r, pair[1:]); err != nil {
			return 0, nil, err
		}
	}
	marker = pair[1]
	if _, err := io.ReadFull(r, pair[:]); err != nil {
		return 0, nil, err
	}
	length := int(binary.BigEndian.Uint16(pair[:])) - len(pair)
	if length < 0 || marker == markerEOI {
		return 0, nil, corrupt("the JPEG's header is damaged")
	}
	body = make([]byte, length)
	_, err = io.ReadFull(r, body)
	return marker, body, err
}

func (h *jpegHeader) take(marker byte, body []byte) error {
	h.takeJPEGSegment(marker, body)
	switch {
	case marker == markerAPP0 && bytes.HasPrefix(body, []byte(jfifPrefix)) && len(body) >= 12:
		h.takeDensity(body[7], float64(binary.BigEndian.Uint16(body[8:])), float64(binary.BigEndian.Uint16(body[10:])))
	case marker == markerAPP2 && bytes.HasPrefix(body, []byte(profilePrefix)) && len(body) >= len(profilePrefix)+2:
		body = body[len(profilePrefix):]
		h.profileParts[body[0]], h.profileCount = body[2:], int(body[1])
	case marker >= markerSOF0 && marker <= markerSOF2:
		return h.takeFrame(body, marker == markerSOF2)
	case marker == markerSOF3 || marker == markerSOF55:
		return unsupportedJPEG("lossless coding")
	case marker >= markerSOF9 && marker <= markerSOF15:
		return unsupportedJPEG("arithmetic coding")
	case marker > markerDHT && marker < markerSOF9 || marker == markerDHP:
		return unsupportedJPEG("hierarchical coding")
	}
	return nil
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

func (h *jpegHeader) takeFrame(body []byte, progressive bool) error {
	if len(body) < 9 || len(body) != 6+3*int(body[5]) || h.format.Channels != 0 {
		return corrupt("the JPEG's frame header is damaged")
	}
	height, width, components := int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:])), int(body[5])
	switch {
	case body[0] != 8:
		return unsupportedJPEG(fmt.Sprintf("%d-bit samples", body[0]))
	case width == 0:
		return corrupt("the JPEG has no width")
	case height == 0:
		return unsupportedJPEG("its height in a DNL marker")
	case components == 2 || components > 4:
		return unsupportedJPEG(fmt.Sprintf("%d components", components))
	}
	h.format = raster.Format{Width: width, Height: height, Channels: min(components, 3), Sample: raster.Uint8}
	h.held = h.format.Bytes() + decoderBytes(h.format.Pixels(), body[6:], progressive)
	return nil
}

// decoderBytes estimates what image/jpeg allocates, from the components' sampling factors.
func decoderBytes(pixels int64, components []byte, progressive bool) int64 {
	var blocks, most int64 = 0, 1
	for c := range slices.Chunk(components, 3) {
		n := int64(c[1]>>4) * int64(c[1]&15)
		blocks, most = blocks+n, max(most, n)
	}
	n := pixels * blocks / most
	if progressive {
		n *= 5 // an int32 coefficient beside each sample
	}
	// YCbCr is nearly always subsampled, and RGB never is.
	if count := int64(len(components) / 3); count == 4 || count == 3 && blocks == 3*most {
		n += 4 * pixels // RGB and CMYK files are interleaved into a second image
	}
	return n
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

func loadJPEG(r io.Reader, f raster.Format) (*raster.Image, error) {
	decoded, err := jpeg.Decode(r)
	if err != nil {
		return nil, jpegError(err)
	}
	m, err := raster.From(decoded)
	if err != nil || m.Channels == f.Channels {
		return m, err
	}
	// A file stored as RGB comes back with an opaque fourth channel.
	rgb := raster.New(f)
	for y := range f.Height {
		copyStrided(rgb.Row(y), 3, m.Row(y), 0, 4, 3)
	}
	return rgb, nil
}

func jpegError(err error) error {
	feature, unsupported := errors.AsType[jpeg.UnsupportedError](err)
	_, damaged := errors.AsType[jpeg.FormatError](err)
	switch {
	case feature == "unknown marker":
		// The header has shown that this is no kind of JPEG with markers of its own.
		return corrupt("the JPEG has an unknown marker")
	case unsupported:
		return unsupportedJPEG("this " + string(feature))
	case damaged:
		return corrupt(err.Error())
	}
	return err
}

func unsupportedJPEG(feature string) error {
	return fmt.Errorf("%w: cannot read a JPEG with %s; convert it to PNG or to an ordinary JPEG", fault.ErrUnsupported, feature)
}
