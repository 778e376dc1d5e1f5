package jpegdec

import (
	"bufio"
	"io"
	"slices"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/pages"
	"github.com/gpuimg/gpuimg/raster"
)

// margin lies on both sides of a row of samples, for interpolation and for whole vectors.
const margin = 64

// Decoder yields a picture's rows as gray or RGB. A sequential file with one scan is decoded a row
// of MCUs (minimum coded units) at a time. Of any other, all coefficients are read first.
type Decoder struct {
	width, height int
	components    []*component
	// An MCU has h by v blocks of full size, and the picture has across by down MCUs.
	h, v, across, down       int
	progressive, streams     bool
	jfif, adobe, transformed bool
	model                    model

	quantisers      [tableSlots]*block
	codes           [2][tableSlots]code
	restartInterval int
	scan            scan
	scans           int
	bits            bitReader

	// ready counts the rows of MCUs that have become samples, and y the rows that were delivered.
	ready, y int
}

// component is one channel as it is stored.
type component struct {
	id, quantiserSlot byte
	// It has h by v blocks in an MCU, and width by height samples.
	h, v, width, height int
	quantiser           *block
	tables              [2]*table
	prediction          int16
	// Each coefficient that a scan has begun is known down to bit low.
	begun [blockSize]bool
	low   [blockSize]uint8

	// blocks has rows of an even number, across, since they are transformed in pairs.
	blocks []block
	across int
	// nonzero marks the coefficients of each block that progressive scans have set, in zigzag order.
	nonzero []uint64
	// samples holds the last two rows of MCUs, since interpolation reaches from one into the other.
	samples, enlarged []byte
}

func (d *Decoder) measure() {
	d.across, d.down = ceil.Div(d.width, d.h*blockSide), ceil.Div(d.height, d.v*blockSide)
	for _, c := range d.components {
		c.width, c.height = ceil.Div(d.width*c.h, d.h), ceil.Div(d.height*c.v, d.v)
		c.across = (d.across*c.h + 1) &^ 1
	}
}

// Layout returns the format of the rows.
func (d *Decoder) Layout() raster.Format {
	return raster.Format{Width: d.width, Height: d.height, Channels: min(len(d.components), 3), Sample: raster.Uint8}
}

// HeldBytes returns the size of the coefficients that are kept, or 0 if the file streams.
func (d *Decoder) HeldBytes() (n int64) {
	if d.streams {
		return 0
	}
	for _, c := range d.components {
		n += int64(c.across*c.v*d.down) * (2*blockSize + 8)
	}
	return n
}

// Continue gives the decoder all that follows the header. It must precede ReadRows.
func (d *Decoder) Continue(r io.Reader) { d.bits.in = bufio.NewReaderSize(r, 4*windowBytes) }

// ReadRows fills dst with the next rows. The file must be whole up to its end marker.
func (d *Decoder) ReadRows(dst *raster.Image) error {
	for i := range dst.Height {
		for d.ready <= min((d.y+1)/(d.v*blockSide), d.down-1) {
			if err := d.advance(); err != nil {
				return err
			}
		}
		var rows [4][]byte
		for j, c := range d.components {
			rows[j] = d.enlarge(c)
		}
		d.model.convert(dst.Row(i), rows)
		d.y++
	}
	return nil
}

// advance makes the samples of the next row of MCUs.
func (d *Decoder) advance() (err error) {
	if d.ready == 0 {
		d.allocate()
	}
	if d.streams {
		err = d.decodeRows(d.ready, d.ready+1)
	} else if d.ready == 0 {
		err = d.decodeRows(0, d.down)
	}
	if err != nil {
		return err
	}
	for _, c := range d.components {
		for y := range c.v {
			c.transform(c.blocks[d.rowStart(c, d.ready, y):][:c.across], (d.ready*c.v+y)*blockSide)
		}
	}
	d.ready++
	return nil
}

func (d *Decoder) allocate() {
	rows := d.down
	if d.streams {
		rows = 1
	}
	for _, c := range d.components {
		c.blocks = pages.Make[block](rows * c.v * c.across)
		c.nonzero = make([]uint64, len(c.blocks))
		c.samples = make([]byte, 2*c.v*blockSide*c.stride())
		c.enlarged = make([]byte, d.width+margin)
	}
}

// decodeRows decodes some rows of MCUs. If they end the scan, it goes on with the later ones.
func (d *Decoder) decodeRows(top, bottom int) (err error) {
	for more := true; more; {
		for row := top; row < bottom; row++ {
			if err := d.decodeRow(row); err != nil {
				return err
			}
		}
		if bottom < d.down {
			return nil
		}
		if more, err = d.nextScan(d.bits.in, func(byte, []byte) {}); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(d.components, func(c *component) bool { return !c.begun[0] }) {
		return errData
	}
	return nil
}

// rowStart returns the index of the first block in row y of c's share of that row of MCUs.
func (d *Decoder) rowStart(c *component, row, y int) int {
	if !d.streams {
		y += row * c.v
	}
	return y * c.across
}

func (c *component) stride() int { return c.across*blockSide + 2*margin }

// row returns c's samples from the one left of row y on. Rows outside repeat the edge.
func (c *component) row(y int) []byte {
	y = min(max(y, 0), c.height-1)
	return c.samples[y%(2*c.v*blockSide)*c.stride()+margin-1:]
}

// transform turns a row of blocks into the samples from row top on.
func (c *component) transform(blocks []block, top int) {
	if top >= c.height {
		clear(blocks)
		return
	}
	inverseRow(c.row(top)[1:], c.stride(), blocks, c.quantiser)
	for y := range blockSide {
		row := c.row(top + y)
		row[0], row[c.width+1] = row[1], row[c.width]
	}
}
