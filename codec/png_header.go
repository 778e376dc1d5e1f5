package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// PNG's colour types.
const (
	pngGray      = 0
	pngRGB       = 2
	pngPaletted  = 3
	pngGrayAlpha = 4
	pngRGBA      = 6
)

// colourTypes gives the channels stored for each type, and its bit depths.
var colourTypes = map[byte]struct {
	channels int
	depths   []int
}{
	pngGray:      {1, []int{1, 2, 4, 8, 16}},
	pngRGB:       {3, []int{8, 16}},
	pngPaletted:  {1, []int{1, 2, 4, 8}},
	pngGrayAlpha: {2, []int{8, 16}},
	pngRGBA:      {4, []int{8, 16}},
}

// colourChunkBytes gives the size of each chunk that is copied unread.
var colourChunkBytes = map[string]int{"gAMA": 4, "cHRM": 32, "sRGB": 1, "cICP": 4}

// pngHeader gathers what the chunks before the pixels say.
type pngHeader struct {
	picture
	width, height int
	depth         int // bits in a stored sample
	colourType    byte
	interlaced    bool
	palette       []byte
	transparency  []byte
	hasProfile    bool
	// The bodies of an APNG's acTL chunk, and of an fcTL chunk before the pixels.
	animation, firstControl []byte
}

// read stops at the start of the first IDAT chunk's data.
func (h *pngHeader) read(c *chunkReader) error {
	for {
		if err := c.next(); err != nil {
			return err
		}
		switch kind := c.kind; {
		case (kind == "IHDR") != (h.width == 0), kind == "IEND":
			return corrupt(fmt.Sprintf("the PNG's %q chunk is out of place", kind))
		case kind == "IDAT":
			return h.checkColours()
		}
		if err := h.take(c); err != nil {
			return err
		}
	}
}

func (h *pngHeader) take(c *chunkReader) error {
	kind, critical := c.kind, c.critical()
	// One byte over the limit shows that a chunk is too long.
	body, err := c.body(maxProfileBytes + 1)
	switch {
	case err != nil:
		return err
	case kind == "IHDR":
		return h.takeLayout(body)
	case kind == "PLTE":
		h.palette = body
	case kind == "tRNS":
		h.transparency = body
	case kind == "iCCP" && !h.hasProfile:
		return h.takeProfile(body)
	case kind == "eXIf":
		h.takeEXIF(body)
	case kind == "tEXt" || kind == "zTXt" || kind == "iTXt":
		h.takePNGText(kind, body)
	case kind == "pHYs" && len(body) == 9:
		h.takeDensity(body)
	case kind == "acTL":
		h.animation = body
	case kind == "fcTL":
		h.firstControl = body
	case len(body) > 0 && len(body) == colourChunkBytes[kind]:
		h.metadata.colourChunks[kind] = body
	case critical:
		return fmt.Errorf("%w: cannot read a PNG with a %q chunk; save it as standard PNG", fault.ErrUnsupported, kind)
	}
	return nil
}

func (h *pngHeader) takeLayout(b []byte) error {
	if len(b) != 13 {
		return corrupt("the PNG's header has the wrong length")
	}
	h.width, h.height = int(int32(binary.BigEndian.Uint32(b))), int(int32(binary.BigEndian.Uint32(b[4:])))
	h.depth, h.colourType, h.interlaced = int(b[8]), b[9], b[12] == 1
	switch {
	case h.width < 1 || h.height < 1 || b[10] != 0 || b[11] != 0 || b[12] > 1:
		return corrupt("the PNG's header has an impossible size or method")
	case !slices.Contains(colourTypes[h.colourType].depths, h.depth):
		return corrupt(fmt.Sprintf("PNG has no colour type %d at %d bits", h.colourType, h.depth))
	}
	return nil
}

// takeProfile skips a profile that does not inflate, as viewers do.
func (h *pngHeader) takeProfile(body []byte) error {
	h.hasProfile = true
	_, packed, _ := bytes.Cut(body, []byte{0, 0})
	var profile []byte
	z, err := zlib.NewReader(bytes.NewReader(packed))
	if err == nil {
		profile, err = io.ReadAll(io.LimitReader(z, int64(maxProfileBytes)+1))
	}
	if max(len(body), len(profile)) > maxProfileBytes {
		return errProfileSize
	}
	if err == nil {
		h.metadata.ICC = profile
	}
	return nil
}

func (h *pngHeader) takeDensity(b []byte) {
	r := Resolution{float64(binary.BigEndian.Uint32(b)), float64(binary.BigEndian.Uint32(b[4:])), b[8] == 0}
	if !r.Relative {
		r.X, r.Y = perInch(r.X), perInch(r.Y)
	}
	h.metadata.Resolution = r
}

func (h *pngHeader) checkColours() error {
	switch n := len(h.transparency); {
	case h.colourType == pngPaletted:
		if len(h.palette) == 0 || len(h.palette) > 3*256 || len(h.palette)%3 != 0 || n > 256 {
			return corrupt("the PNG's palette is missing or damaged")
		}
	case h.storedChannels()%2 == 0:
		h.transparency = nil
	case n != 0 && n != 2*h.storedChannels():
		return corrupt("the PNG's transparent colour is damaged")
	}
	return nil
}

func (h *pngHeader) storedChannels() int { return colourTypes[h.colourType].channels }

func (h *pngHeader) storage() string {
	model := [...]string{pngGray: "gray", pngRGB: "RGB", pngPaletted: "palette", pngGrayAlpha: "gray with alpha", pngRGBA: "RGBA"}[h.colourType]
	if h.interlaced {
		model += ", interlaced"
	}
	return fmt.Sprintf("%d-bit %s", h.depth, model)
}

// storedBytes returns the size of so many pixels of one row in the file.
func (h *pngHeader) storedBytes(pixels int) int { return (pixels*h.storedChannels()*h.depth + 7) / 8 }

// format returns the pixels that the file decodes to.
func (h *pngHeader) format() raster.Format {
	f := raster.Format{Width: h.width, Height: h.height, Channels: h.storedChannels(), Sample: raster.Uint8}
	if h.depth == 16 {
		f.Sample = raster.Uint16
	}
	if h.colourType == pngPaletted {
		f.Channels = 3
	}
	if len(h.transparency) > 0 {
		f.Channels++
	}
	if f.Channels%2 == 0 {
		f.Alpha = raster.Straight
	}
	return f
}

// pngPreamble returns all that precedes the pixels of a file.
func pngPreamble(f raster.Format, m Metadata) []byte {
	colourType := [...]byte{1: pngGray, pngGrayAlpha, pngRGB, pngRGBA}[f.Channels]
	layout := append(twoLongs(uint32(f.Width), uint32(f.Height)), byte(8*f.Sample.Size()), colourType, 0, 0, 0)
	b := append([]byte(pngMagic), newChunk("IHDR", layout)...)
	for _, kind := range slices.Sorted(maps.Keys(m.colourChunks)) {
		// A file should not have both sRGB and a profile, and the profile prevails.
		if kind != "sRGB" || m.ICC == nil {
			b = append(b, newChunk(kind, m.colourChunks[kind])...)
		}
	}
	if m.ICC != nil {
		b = append(b, profileChunk(m.ICC)...)
	}
	if x, y, ok := m.Resolution.integers(1/metresPerInch, math.MaxInt32); ok {
		var unit byte = 1
		if m.Resolution.Relative {
			unit = 0
		}
		b = append(b, newChunk("pHYs", append(twoLongs(x, y), unit))...)
	}
	return m.appendEXIFChunk(b)
}

func profileChunk(profile []byte) []byte {
	body := bytes.NewBufferString("ICC profile\x00\x00")
	z := zlib.NewWriter(body)
	// Writing to memory cannot fail.
	_, _ = z.Write(profile)
	_ = z.Close()
	return newChunk("iCCP", body.Bytes())
}

func twoLongs(x, y uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, x), y)
}
