package tiff

import (
	"bufio"
	"fmt"
	"io"

	"github.com/gpuimg/gpuimg/fault"
)

// Compression is the value of the tag of that name.
type Compression int

// The compressions that are read.
const (
	Uncompressed Compression = 1
	faxRunLength Compression = 2
	faxGroup3    Compression = 3
	faxGroup4    Compression = 4
	lzwCoded     Compression = 5
	Deflate      Compression = 8
	packBits     Compression = 32773
	oldDeflate   Compression = 32946
	zstandard    Compression = 50000
)

// compressions gives the most bytes that one byte can stand for, or 0 for those that are refused.
var compressions = map[Compression]struct {
	name     string
	maxRatio int64
}{
	Uncompressed: {"uncompressed", 1}, packBits: {"PackBits", 64}, lzwCoded: {"LZW", 4096},
	Deflate: {"deflate", 1032}, oldDeflate: {"deflate", 1032}, zstandard: {"zstd", 1 << 16},
	faxRunLength: {name: "CCITT RLE"}, faxGroup3: {name: "CCITT G3"}, faxGroup4: {name: "CCITT G4"},
	6: {name: "JPEG"}, 7: {name: "JPEG"}, 34892: {name: "JPEG"},
	33003: {name: "JPEG 2000"}, 33005: {name: "JPEG 2000"}, 34712: {name: "JPEG 2000"},
	34661: {name: "JBIG"}, 34676: {name: "LogLuv"}, 34887: {name: "LERC"}, 34925: {name: "LZMA"},
	50001: {name: "WebP"}, 50002: {name: "JPEG XL"},
}

func (c Compression) String() string {
	if known, ok := compressions[c]; ok {
		return known.name
	}
	return fmt.Sprintf("type %d", int(c))
}

// Check returns an error that names c unless it is read.
func (c Compression) Check() error {
	if compressions[c].maxRatio == 0 && !c.IsFax() {
		return fmt.Errorf("%w: cannot read %v-compressed TIFF; convert it with `tiffcp -c zip`", fault.ErrUnsupported, c)
	}
	return nil
}

// Predicts reports whether the Predictor tag has a meaning under c.
func (c Compression) Predicts() bool { return c == lzwCoded || c.hasChecksum() }

// IsFax reports whether c is one of the CCITT codes.
func (c Compression) IsFax() bool { return c >= faxRunLength && c <= faxGroup4 }

func (c Compression) hasChecksum() bool { return c == Deflate || c == oldDeflate || c == zstandard }

// runReader decodes PackBits.
type runReader struct {
	in *bufio.Reader
	// left counts the bytes of this run, which are literal or else repeat value.
	left    int
	literal bool
	value   byte
}

func (r *runReader) Read(p []byte) (int, error) {
	const nothing = 128
	for r.left == 0 {
		code, err := r.in.ReadByte()
		if r.literal = code < nothing; r.literal {
			r.left = int(code) + 1
		} else if code != nothing {
			r.left = 257 - int(code)
			r.value, err = r.in.ReadByte()
		}
		if err != nil {
			return 0, err
		}
	}
	p = p[:min(len(p), r.left)]
	r.left -= len(p)
	if r.literal {
		return io.ReadFull(r.in, p)
	}
	for i := range p {
		p[i] = r.value
	}
	return len(p), nil
}
