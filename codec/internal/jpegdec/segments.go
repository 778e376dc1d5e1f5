// Package jpegdec decodes JPEG files with Huffman codes and 8-bit samples, sequential or
// progressive. Its arithmetic is that of libjpeg's defaults, so that the pixels agree.
package jpegdec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/gpuimg/gpuimg/codec/internal/jpegenc"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/zigzag"
)

// Markers, as ITU T.81 names them.
const (
	markerTEM   = 0x01
	markerSOF0  = 0xc0
	markerSOF2  = 0xc2
	markerSOF3  = 0xc3
	markerDHT   = 0xc4
	markerSOF9  = 0xc9
	markerSOF15 = 0xcf
	markerRST0  = 0xd0
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerDQT   = 0xdb
	markerDRI   = 0xdd
	markerDHP   = 0xde
	markerAPP0  = 0xe0
	markerAPP14 = 0xee
	markerSOF55 = 0xf7
)

// ReadHeader reads up to the data of the first scan, and no further. It shows each segment to visit, which may keep it.
func ReadHeader(r io.Reader, visit func(marker byte, body []byte)) (*Decoder, error) {
	d := &Decoder{}
	// Frames of Motion JPEG, as from webcams, use these without stating them.
	if err := d.takeCodes(jpegenc.StandardCodes()); err != nil {
		return nil, err
	}
	found, err := d.nextScan(r, visit)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, corrupt("has no pixels")
	}
	d.streams = !d.progressive && len(d.scan.components) == len(d.components)
	d.model = d.colourModel()
	return d, nil
}

// nextScan reads segments until a scan starts or the picture ends.
func (d *Decoder) nextScan(r io.Reader, visit func(marker byte, body []byte)) (found bool, err error) {
	for {
		marker, body, err := readSegment(r)
		if err != nil || marker == markerEOI {
			return false, err
		}
		if marker == markerSOS {
			return true, d.takeScan(body)
		}
		if err := d.take(marker, body); err != nil {
			return false, err
		}
		visit(marker, body)
	}
}

// readMarker skips stray bytes, as other decoders do.
func readMarker(r io.Reader) (byte, error) {
	var pair [2]byte
	for pair[0] != 0xff || pair[1] == 0 || pair[1] == 0xff {
		pair[0] = pair[1]
		if _, err := io.ReadFull(r, pair[1:]); err != nil {
			return 0, err
		}
	}
	return pair[1], nil
}

// readSegment returns the next segment that has a body, or the end marker.
func readSegment(r io.Reader) (marker byte, body []byte, err error) {
	for marker <= markerTEM || marker >= markerRST0 && marker < markerEOI {
		if marker, err = readMarker(r); err != nil || marker == markerEOI {
			return marker, nil, err
		}
	}
	var length [2]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return 0, nil, err
	}
	n := short(length[:]) - len(length)
	if n < 0 {
		return 0, nil, corrupt("has a damaged segment")
	}
	body = make([]byte, n)
	_, err = io.ReadFull(r, body)
	return marker, body, err
}

func (d *Decoder) take(marker byte, body []byte) error {
	switch {
	case marker == markerAPP0 && bytes.HasPrefix(body, []byte("JFIF\x00")):
		d.jfif = true
	case marker == markerAPP14 && bytes.HasPrefix(body, []byte("Adobe")) && len(body) >= 12:
		d.adobe, d.transformed = true, body[11] != 0
	case marker == markerDQT:
		return d.takeQuantisers(body)
	case marker == markerDHT:
		return d.takeCodes(body)
	case marker == markerDRI && len(body) == 2:
		d.restartInterval = short(body)
	case marker >= markerSOF0 && marker <= markerSOF2:
		d.progressive = marker == markerSOF2
		return d.takeFrame(body)
	case marker == markerSOF3 || marker == markerSOF55:
		return unsupported("lossless coding")
	case marker >= markerSOF9 && marker <= markerSOF15:
		return unsupported("arithmetic coding")
	case marker > markerDHT && marker < markerSOF9 || marker == markerDHP:
		return unsupported("hierarchical coding")
	case marker < markerSOF0 || marker == markerDRI:
		return corrupt("has an unknown or damaged marker")
	}
	return nil
}

func (d *Decoder) takeQuantisers(body []byte) error {
	for len(body) > 0 {
		size, number := int(body[0]>>4)+1, body[0]&15
		if size > 2 || number >= tableSlots || len(body) <= size*blockSize {
			return corrupt("has a damaged quantisation table")
		}
		q := new(block)
		for k, at := range zigzag.Order {
			for _, b := range body[1+k*size:][:size] {
				q[at] = q[at]<<8 | int16(b)
			}
		}
		d.quantisers[number], body = q, body[1+size*blockSize:]
	}
	return nil
}

func (d *Decoder) takeCodes(body []byte) error {
	for len(body) > maxCodeBits {
		class, number, end := body[0]>>4, body[0]&15, 1+maxCodeBits
		for _, count := range body[1:end] {
			end += int(count)
		}
		if class > classAC || number >= tableSlots || end > min(len(body), 1+maxCodeBits+maxSymbols) {
			break
		}
		d.codes[class][number], body = code{definition: body[1:end]}, body[end:]
	}
	if len(body) > 0 {
		return errCode
	}
	return nil
}

func (d *Decoder) takeFrame(body []byte) error {
	errFrame := corrupt("has a damaged frame header")
	if len(body) < 9 || len(body) != 6+3*int(body[5]) || d.components != nil {
		return errFrame
	}
	d.height, d.width = short(body[1:]), short(body[3:])
	switch count := body[5]; {
	case body[0] != 8:
		return unsupported(fmt.Sprintf("%d-bit samples", body[0]))
	case d.width == 0:
		return corrupt("has no width")
	case d.height == 0:
		return unsupported("its height in a DNL marker")
	case count == 2 || count > 4:
		return unsupported(fmt.Sprintf("%d components", count))
	}
	for b := body[6:]; len(b) > 0; b = b[3:] {
		c := &component{id: b[0], h: int(b[1] >> 4), v: int(b[1] & 15), quantiserSlot: b[2]}
		if min(c.h, c.v) < 1 || max(c.h, c.v) > 4 || c.quantiserSlot >= tableSlots {
			return errFrame
		}
		if body[5] == 1 {
			c.h, c.v = 1, 1 // factors are relative to those of other components
		}
		d.components, d.h, d.v = append(d.components, c), max(d.h, c.h), max(d.v, c.v)
	}
	d.measure()
	return nil
}

func short(b []byte) int { return int(binary.BigEndian.Uint16(b)) }

func corrupt(cause string) error { return fmt.Errorf("%w: the JPEG %s", fault.ErrCorrupt, cause) }

func unsupported(feature string) error {
	return fmt.Errorf("%w: cannot read a JPEG with %s; convert it to PNG or to an ordinary JPEG", fault.ErrUnsupported, feature)
}
