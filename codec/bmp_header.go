package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
)

// The sizes of BMP's headers. Each but OS/2's first extends the one before.
const (
	bmpFileBytes = 14
	bmpCoreBytes = 12
	bmpInfoBytes = 40
	bmpV3Bytes   = 56
	bmpOS2Bytes  = 64
	bmpV5Bytes   = 124
)

// BMP's compression methods.
const (
	bmpPlain = iota
	bmpRLE8
	bmpRLE4
	bmpFields
	bmpAlphaFields = 6
)

// BMP's colour spaces: "sRGB" and "MBED" as numbers.
const bmpSRGB, bmpEmbedded = 0x73524742, 0x4d424544

// bmpHeader is the start of a file of version 5.
type bmpHeader struct {
	Magic                  [2]byte
	FileBytes, _, PixelsAt uint32

	Bytes                   uint32
	Width, Height           int32 // Height is negative if the top row is first.
	Planes, Depth           uint16
	Method, PixelBytes      uint32
	XPerMetre, YPerMetre    int32
	Colors, _               uint32
	Masks                   [4]uint32 // red, green, blue, alpha
	Space                   uint32
	_                       [12]uint32
	Intent                  uint32
	ProfileAt, ProfileBytes uint32 // ProfileAt counts from Bytes.
	_                       uint32
}

// startsBMP wants a known size of header, whose zero bytes no text has.
func startsBMP(head string) bool {
	sizes := []uint32{bmpCoreBytes, 16, bmpInfoBytes, 52, bmpV3Bytes, bmpOS2Bytes, 108, bmpV5Bytes}
	return len(head) >= bmpFileBytes+4 && head[:2] == "BM" && slices.Contains(sizes, binary.LittleEndian.Uint32([]byte(head[bmpFileBytes:])))
}

// readSpan returns n bytes from that offset, and allocates only if the file has them.
func readSpan(file *io.SectionReader, at, n int64) ([]byte, error) {
	if n < 0 || at+n > file.Size() {
		return nil, errTruncated
	}
	b := make([]byte, n)
	_, err := io.ReadFull(io.NewSectionReader(file, at, n), b)
	return b, err
}

// readBMPHeader reads any version as the last, with zero for what it lacks.
func readBMPHeader(file *io.SectionReader) (h bmpHeader, err error) {
	b, err := readSpan(file, 0, min(file.Size(), bmpFileBytes+bmpV5Bytes))
	if err != nil {
		return h, err
	}
	le := binary.LittleEndian
	size := int(le.Uint32(b[bmpFileBytes:]))
	if len(b) < bmpFileBytes+size {
		return h, errTruncated
	}
	full := make([]byte, bmpFileBytes+bmpV5Bytes)
	copy(full, b[:bmpFileBytes+size])
	const methodAt = 30
	// The masks follow a header that has no place for them.
	if method := full[methodAt]; size == bmpInfoBytes && method >= bmpFields {
		copy(full, b[:min(len(b), bmpFileBytes+size+4*(3+int(method)/bmpAlphaFields))])
	}
	if err := binary.Read(bytes.NewReader(full), le, &h); err != nil {
		return h, err
	}
	if size == bmpCoreBytes {
		h.Width, h.Height, h.Depth = int32(le.Uint16(b[18:])), int32(le.Uint16(b[20:])), le.Uint16(b[24:])
	}
	switch {
	case h.Method == bmpPlain && h.Depth == 16:
		h.Masks = [4]uint32{0x7c00, 0x3e0, 0x1f}
	case h.Method == bmpPlain:
		h.Masks = [4]uint32{0xff0000, 0xff00, 0xff}
	}
	return h, h.check()
}

func (h *bmpHeader) check() error {
	depths, ok := map[uint32][]uint16{
		bmpPlain: {1, 2, 4, 8, 16, 24, 32}, bmpRLE8: {8}, bmpRLE4: {4}, bmpFields: {16, 32}, bmpAlphaFields: {16, 32},
	}[h.Method]
	switch {
	case !ok || !slices.Contains(depths, h.Depth):
		return fmt.Errorf("%w: cannot read a BMP of %d bits with compression %d; save it uncompressed at 24 bits", fault.ErrUnsupported, h.Depth, h.Method)
	case h.Width < 1 || h.Height == 0 || h.PixelsAt < bmpFileBytes+h.Bytes:
		return corrupt("the BMP's header has an impossible size or offset")
	case h.Depth > 8 && h.Masks[0]|h.Masks[1]|h.Masks[2] == 0:
		return corrupt("the BMP's header has no bits for colour")
	}
	return nil
}

func (h *bmpHeader) rows() int { return max(int(h.Height), -int(h.Height)) }

// stride is the bytes in an uncompressed row.
func (h *bmpHeader) stride() int64 { return (int64(h.Width)*int64(h.Depth) + 31) / 32 * 4 }

func (h *bmpHeader) runs() bool { return h.Method == bmpRLE8 || h.Method == bmpRLE4 }
