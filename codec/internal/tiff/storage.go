// Package tiff turns the strips or tiles of a TIFF page into rows of samples,
// and holds the predictors. It knows nothing of directories or of colour.
package tiff

import (
	"fmt"
	"math/bits"

	"github.com/gpuimg/gpuimg/fault"
)

// maxOverhang is how much wider or taller than its page a tile may be.
const maxOverhang = 1 << 13

// Storage says how a page's samples lie in the file. A block is a strip or a tile.
type Storage struct {
	// Width, Height and Samples, the number in a pixel, are those of a valid raster.Format.
	Width, Height, Samples int
	// Bits is the size of a sample: 1 to 16, 32 or 64.
	Bits                    int
	BlockWidth, BlockHeight int
	// Planar says that each channel has blocks of its own, and LowBitFirst that each stored byte is reversed.
	Planar, BigEndian, LowBitFirst bool
	Compression                    Compression
	// MixedFax says that Group 3 rows may refer to the row above.
	MixedFax  bool
	Predictor Predictor
	// Offsets and Counts give the bytes of each block. Uncompressed blocks need no counts.
	Offsets, Counts []int64
}

// SampleBytes returns the size of a decoded sample.
func (s *Storage) SampleBytes() int { return 1 << bits.Len(uint(s.Bits-1)/8) }

func (s *Storage) planes() int {
	if s.Planar {
		return s.Samples
	}
	return 1
}

func (s *Storage) across() int { return (s.Width-1)/s.BlockWidth + 1 }
func (s *Storage) down() int   { return (s.Height-1)/s.BlockHeight + 1 }

// lanes is the number of blocks that one row of the page crosses. Together they are a band.
func (s *Storage) lanes() int { return s.planes() * s.across() }

// block returns the index of a band's block in that lane.
func (s *Storage) block(band, lane int) int {
	return (lane/s.across()*s.down()+band)*s.across() + lane%s.across()
}

// bandRows is the number of the page's rows in a band.
func (s *Storage) bandRows(band int) int { return min(s.BlockHeight, s.Height-band*s.BlockHeight) }

// blockSamples is the number of samples in a pixel of a block.
func (s *Storage) blockSamples() int { return s.Samples / s.planes() }

// rowBytes is the size of a block's row before compression.
func (s *Storage) rowBytes() int { return (s.BlockWidth*s.blockSamples()*s.Bits + 7) / 8 }

// Bytes returns the size of all blocks before compression, without rows below the page.
func (s *Storage) Bytes() int64 { return int64(s.Height) * int64(s.lanes()) * int64(s.rowBytes()) }

// Blocks returns how many there are, or 0 if their size is impossible.
func (s *Storage) Blocks() int {
	if min(s.BlockWidth, s.BlockHeight) < 1 || s.BlockWidth > s.Width+maxOverhang || s.BlockHeight > s.Height+maxOverhang {
		return 0
	}
	return s.lanes() * s.down()
}

// Check returns an error unless a file of that size can hold the page in a way that is supported.
func (s *Storage) Check(size int64) error {
	n := s.Blocks()
	if n == 0 {
		return corrupt("the TIFF's strips or tiles have an impossible size")
	}
	if err := s.checkCoding(); err != nil {
		return err
	}
	if len(s.Offsets) < n || len(s.Counts) < n && s.Compression != Uncompressed {
		return corrupt("the TIFF lists too few strips or tiles")
	}
	var total int64
	for band := range s.down() {
		least := s.leastBytes(s.bandRows(band))
		for lane := range s.lanes() {
			offset, count := s.extent(band, lane)
			if offset <= 0 {
				return fmt.Errorf("%w: the TIFF is sparse or unfinished; write it with every strip or tile", fault.ErrUnsupported)
			}
			if total += least; offset > size || count > size-offset || count < least || total > size {
				return corrupt("the file is too short for the TIFF's pixels; copy or download it again")
			}
		}
	}
	return nil
}

func (s *Storage) checkCoding() error {
	switch err := s.Compression.Check(); {
	case err != nil:
		return err
	case s.Compression.IsFax() && s.Bits*s.Samples != 1:
		return corrupt("the TIFF has fax compression but more than one bit a pixel")
	case s.Predictor != NoPredictor && (s.Predictor != Horizontal && s.Predictor != FloatingPoint || s.Bits%8 != 0):
		return fmt.Errorf("%w: TIFF predictor %d on %d-bit samples; save it with none", fault.ErrUnsupported, s.Predictor, s.Bits)
	}
	return nil
}

// extent returns where a block is in the file.
func (s *Storage) extent(band, lane int) (offset, count int64) {
	i := s.block(band, lane)
	if s.Compression != Uncompressed {
		return s.Offsets[i], s.Counts[i]
	}
	count = s.leastBytes(s.bandRows(band))
	if i < len(s.Counts) && s.Counts[i] != 0 {
		count = min(count, s.Counts[i])
	}
	return s.Offsets[i], count
}

// leastBytes is the least that so many rows of a block can be compressed to.
func (s *Storage) leastBytes(rows int) int64 {
	if s.Compression.IsFax() {
		return int64(rows+7) / 8
	}
	return (int64(rows)*int64(s.rowBytes())-1)/compressions[s.Compression].maxRatio + 1
}

func corrupt(cause string) error { return fmt.Errorf("%w: %s", fault.ErrCorrupt, cause) }
