package codec

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/raster"
)

// npyReader streams an array in the order in which it is stored.
type npyReader struct {
	npyHeader
	in io.Reader
}

func decodeNPY(in io.Reader, l Limits) (picture, error) {
	h, err := readNPYHeader(in, (*npyHeader).setShape)
	if err != nil {
		return picture{}, err
	}
	if err := l.admit(h.Format); err != nil {
		return picture{}, err
	}
	// An array must show as much of itself as the best-compressed PNG would.
	if in, err = lookAhead(in, h.Bytes()/maxInflation); err != nil {
		return picture{}, err
	}
	r := &npyReader{h, in}
	p := picture{rows: r, metadata: Metadata{channelAxis: h.channelAxis}, details: "C order"}
	if h.fortran {
		p.details = "Fortran order"
		p.rows, p.held = &whole{Format: h.Format, load: r.readFortran}, h.Bytes()
	}
	return p, nil
}

func (r *npyReader) ReadRows(dst *raster.Image) error {
	for samples := range runs(dst) {
		if err := r.read(samples); err != nil {
			return err
		}
	}
	return nil
}

// readFortran reads an array that is stored a column of one channel at a time.
func (r *npyReader) readFortran() (*raster.Image, error) {
	m, size := raster.New(r.Format), r.Sample.Size()
	column := make([]byte, r.Height*size)
	for c := range r.Channels {
		for x := range r.Width {
			if err := r.read(column); err != nil {
				return nil, err
			}
			copyStrided(m.Pix[x*r.PixelBytes()+c*size:], m.Stride, column, 0, size, size)
		}
	}
	return m, nil
}

// read fills samples with the next items.
func (r *npyReader) read(samples []byte) error {
	items := samples[:len(samples)/r.Sample.Size()*r.itemBytes]
	if _, err := io.ReadFull(r.in, items); err != nil {
		return err
	}
	if r.bigEndian {
		for i := 0; i < len(items); i += r.itemBytes {
			slices.Reverse(items[i : i+r.itemBytes])
		}
	}
	if r.widen != nil {
		r.widen(samples)
	}
	return nil
}

// widenBool makes true white, so that a mask can be seen and blurred.
func widenBool(row []byte) {
	for i, v := range row {
		row[i] = min(v, 1) * math.MaxUint8
	}
}

// widenHalf turns the float16 values in the first half of row into float32 values that fill it.
func widenHalf(row []byte) {
	const infinite = 0x7c00
	for i := len(row)/4 - 1; i >= 0; i-- {
		half := uint32(binary.LittleEndian.Uint16(row[2*i:]))
		bits := half & 0x7fff << 13
		if half&infinite == infinite {
			bits |= 0xff << 23
		} else {
			// The product mends the exponent's bias, and normalises subnormal values.
			bits = math.Float32bits(math.Float32frombits(bits) * 0x1p112)
		}
		binary.LittleEndian.PutUint32(row[4*i:], bits|half>>15<<31)
	}
}

// npyWriter writes rows as they are in memory: every supported machine is little-endian.
type npyWriter struct{ out io.Writer }

func encodeNPY(out *sink, f raster.Format, o Options) (encoder, error) {
	_, err := out.Write(npyPreamble(f, o.Metadata.channelAxis))
	return npyWriter{out}, err
}

func (w npyWriter) WriteRows(src *raster.Image) error {
	for samples := range runs(src) {
		if _, err := w.out.Write(samples); err != nil {
			return err
		}
	}
	return nil
}

func (npyWriter) finish() error { return nil }

func (npyWriter) stop() {}

func (npyWriter) HeldBytes() int64 { return 0 }
