package jpegdec

import (
	"fmt"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/ceil"
)

const (
	// maxScans bounds the work for each block, since a scan of a few bytes can visit them all. Encoders write about ten.
	maxScans = 256
	maxShift = 13
)

var errScan = corrupt("has a damaged scan header")

// scan is one pass over some components. It gives coefficients first to last, down to bit low.
type scan struct {
	components  []*component
	first, last int
	low         uint8
	refines     bool
	// emptyBlocks counts those still to come that have no new coefficient, and units the MCUs that are done.
	emptyBlocks, units int
}

func (d *Decoder) takeScan(body []byte) error {
	if d.components == nil {
		return corrupt("has no frame header")
	}
	if d.scans++; d.scans > maxScans {
		return fmt.Errorf("%w: the JPEG has over %d scans; save it as an ordinary JPEG", fault.ErrTooLarge, maxScans)
	}
	if len(body) < 6 || len(body) != 4+2*int(body[0]) {
		return errScan
	}
	s, high := scan{last: blockSize - 1}, uint8(0)
	if band := body[len(body)-3:]; d.progressive {
		s.first, s.last, high, s.low = int(band[0]), int(band[1]), band[2]>>4, band[2]&15
		s.refines = high > 0
		if s.first > s.last || s.last >= blockSize || s.first == 0 && s.last > 0 || s.first > 0 && body[0] > 1 ||
			s.low > maxShift || s.refines && high != s.low+1 {
			return errScan
		}
	}
	d.scan = s
	for selector := range slices.Chunk(body[1:len(body)-3], 2) {
		if err := d.addToScan(selector[0], [2]byte{selector[1] >> 4, selector[1] & 15}, high); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) addToScan(id byte, slots [2]byte, high uint8) (err error) {
	s := &d.scan
	// Some encoders give all components one id.
	i := slices.IndexFunc(d.components, func(c *component) bool { return c.id == id && !slices.Contains(s.components, c) })
	if i < 0 || max(slots[0], slots[1]) >= tableSlots {
		return errScan
	}
	c := d.components[i]
	s.components = append(s.components, c)
	for k := s.first; k <= s.last; k++ {
		if c.begun[k] != s.refines || c.low[k] != high {
			return corrupt("has scans that repeat or are out of order")
		}
		c.begun[k], c.low[k] = true, s.low
	}
	if c.quantiser == nil {
		if c.quantiser = d.quantisers[c.quantiserSlot]; c.quantiser == nil {
			return corrupt("lacks a quantisation table")
		}
	}
	for class, used := range [...]bool{classDC: s.first == 0 && !s.refines, classAC: s.last > 0} {
		if used && err == nil {
			c.tables[class], err = d.codes[class][slots[class]].build(class)
		}
	}
	return err
}

// decodeRow decodes the scan's part of one row of the frame's MCUs.
func (d *Decoder) decodeRow(row int) error {
	components := d.scan.components
	if len(components) == 1 {
		return d.decodeAlone(components[0], row)
	}
	for x := range d.across {
		if err := d.beginUnit(); err != nil {
			return err
		}
		for _, c := range components {
			for y := range c.v {
				if err := d.decodeBlocks(c, d.rowStart(c, row, y)+x*c.h, c.h); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// decodeAlone serves a scan of one component, whose MCU is a block and which has none outside the picture.
func (d *Decoder) decodeAlone(c *component, row int) error {
	for y := range min(c.v, ceil.Div(c.height, blockSide)-row*c.v) {
		for x := range ceil.Div(c.width, blockSide) {
			if err := d.beginUnit(); err != nil {
				return err
			}
			if err := d.decodeBlocks(c, d.rowStart(c, row, y)+x, 1); err != nil {
				return err
			}
		}
	}
	return nil
}

// beginUnit starts afresh at the start of a scan and at each restart marker.
func (d *Decoder) beginUnit() error {
	s := &d.scan
	done := s.units
	s.units++
	if done > 0 {
		if d.restartInterval == 0 || done%d.restartInterval != 0 {
			return nil
		}
		marker, err := readMarker(d.bits.in)
		if err != nil {
			return err
		}
		if int(marker) != markerRST0+(done/d.restartInterval-1)%8 {
			return errData
		}
	}
	d.bits.reset()
	s.emptyBlocks = 0
	for _, c := range s.components {
		c.prediction = 0
	}
	return nil
}

func (d *Decoder) decodeBlocks(c *component, first, count int) error {
	s, b := &d.scan, &d.bits
	for i := first; i < first+count; i++ {
		if b.low() {
			if err := b.fill(); err != nil {
				return err
			}
		}
		dst, valid := &c.blocks[i], true
		switch {
		case !d.progressive:
			valid = b.sequentialFast(dst, c.tables[classDC], c.tables[classAC])
			c.prediction += dst[0]
			dst[0] = c.prediction
		case s.first == 0 && s.refines:
			dst[0] |= int16(b.bits(1)) << s.low
		case s.first == 0:
			valid = s.firstDC(b, dst, c)
		case s.refines:
			valid = s.refineAC(b, dst, &c.nonzero[i], c.tables[classAC])
		default:
			valid = s.firstAC(b, dst, &c.nonzero[i], c.tables[classAC])
		}
		if !valid || b.overran() {
			return errData
		}
	}
	return nil
}
