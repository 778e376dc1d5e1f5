package raster

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
)

// RowReader yields an image from top to bottom, so that it need never be whole in memory.
type RowReader interface {
	// Layout returns the format of the whole image.
	Layout() Format
	// ReadRows fills dst, which has that format but for its height, with the next rows.
	ReadRows(dst *Image) error
}

// RowWriter takes an image from top to bottom.
type RowWriter interface {
	// WriteRows takes the next rows. It does not keep src.
	WriteRows(src *Image) error
}

// Holder is a reader or writer that keeps a large buffer. Streaming counts it against the memory limit.
type Holder interface {
	// HeldBytes estimates the most memory that it will hold.
	HeldBytes() int64
}

// Cursor reads or writes an image in memory from top to bottom.
type Cursor struct {
	image *Image
	next  int
}

// NewCursor returns a [RowReader] and [RowWriter] at the top of m.
func NewCursor(m *Image) *Cursor { return &Cursor{image: m} }

// Layout returns the format of the whole image.
func (c *Cursor) Layout() Format { return c.image.Format }

// ReadRows copies the next rows into dst.
func (c *Cursor) ReadRows(dst *Image) error {
	return c.advance(dst, func(rows *Image) { dst.CopyFrom(rows) })
}

// WriteRows copies src over the next rows.
func (c *Cursor) WriteRows(src *Image) error {
	return c.advance(src, func(rows *Image) { rows.CopyFrom(src) })
}

func (c *Cursor) advance(band *Image, use func(rows *Image)) error {
	if err := c.image.Validate(); err != nil {
		return err
	}
	if err := c.image.CheckRows(band, c.next); err != nil {
		return err
	}
	rows := c.image.Rows(c.next, c.next+band.Height)
	c.next += band.Height
	use(&rows)
	return nil
}

// CheckRows returns an error unless band can be the rows, from top on, of an image of format f.
func (f Format) CheckRows(band *Image, top int) error {
	if err := band.Validate(); err != nil {
		return err
	}
	if band.WithHeight(f.Height) != f || top < 0 || band.Height > f.Height-top {
		return fmt.Errorf("%w: %v does not fit %v from row %d", fault.ErrParameter, band.Format, f, top)
	}
	return nil
}

// ReadAll reads the whole image from r, of which no rows have been read yet.
func ReadAll(r RowReader) (*Image, error) {
	m := New(r.Layout())
	if err := r.ReadRows(m); err != nil {
		return nil, err
	}
	return m, nil
}
