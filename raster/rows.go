package raster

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
	rows := c.advance(dst.Height)
	dst.CopyFrom(&rows)
	return nil
}

// WriteRows copies src over the next rows.
func (c *Cursor) WriteRows(src *Image) error {
	rows := c.advance(src.Height)
	rows.CopyFrom(src)
	return nil
}

func (c *Cursor) advance(rows int) Image {
	c.next += rows
	return c.image.Rows(c.next-rows, c.next)
}

// ReadAll reads the whole image from r, of which no rows have been read yet.
func ReadAll(r RowReader) (*Image, error) {
	m := New(r.Layout())
	if err := r.ReadRows(m); err != nil {
		return nil, err
	}
	return m, nil
}
