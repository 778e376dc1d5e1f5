package jpegdec

import "fmt"

// model is what the components mean.
type model uint8

const (
	gray model = iota
	yCbCr
	rgb
	cmyk
	ycck
)

// colourModel follows the conventions of JFIF and Adobe, since the standard has none.
func (d *Decoder) colourModel() model {
	switch c := d.components; {
	case len(c) == 1:
		return gray
	case len(c) == 4 && d.transformed:
		return ycck
	case len(c) == 4:
		return cmyk
	case d.jfif || d.transformed:
		return yCbCr
	case d.adobe || c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B':
		return rgb
	}
	return yCbCr
}

// Details says how the pixels are stored, as in "baseline, YCbCr 4:2:0".
func (d *Decoder) Details() string {
	s := "baseline, "
	if d.progressive {
		s = "progressive, "
	}
	s += [...]string{gray: "gray", yCbCr: "YCbCr", rgb: "RGB", cmyk: "CMYK", ycck: "YCCK"}[d.model]
	if c := d.components; d.model == yCbCr && c[1].h*c[1].v*c[2].h*c[2].v == 1 && d.h != 3 && d.v <= 2 {
		s += fmt.Sprintf(" 4:%d:%d", 4/d.h, 4/d.h*(2-d.v))
	}
	return s
}

// enlarge returns c's samples for the next row of the picture. As in libjpeg, a component of
// half the size is interpolated linearly, and any other is repeated.
func (d *Decoder) enlarge(c *component) []byte {
	y, lower := d.y*c.v/d.v, d.y%2
	near, dst := c.row(y), c.enlarged[:d.width]
	halfWidth, halfHeight := d.h == 2*c.h && c.width > 2, d.v == 2*c.v
	switch {
	case halfWidth && halfHeight:
		double(c.enlarged, near, c.row(y-1+2*lower), c.width, 8, 7)
	case halfWidth && d.v == c.v:
		double(c.enlarged, near, near, c.width, 4, 8)
	case d.h == c.h && halfHeight:
		for x, far := range c.row(y - 1 + 2*lower)[1:][:d.width] {
			dst[x] = byte((3*int(near[x+1]) + int(far) + 1 + lower) >> 2)
		}
	case d.h == c.h:
		return near[1:][:d.width]
	default:
		for x := range dst {
			dst[x] = near[1+uint32(x*c.h)/uint32(d.h)]
		}
	}
	return dst
}

// doublePlain makes two samples of each of the n after the first, with weights of 3 to 1 on each axis.
// The biases round the left and right ones differently, so that the result has none.
func doublePlain(dst, near, far []byte, n, leftBias, rightBias int) {
	column := func(x int) int { return 3*int(near[x]) + int(far[x]) }
	left, middle := column(0), column(1)
	for x := range n {
		right := column(x + 2)
		dst[2*x], dst[2*x+1] = byte((3*middle+left+leftBias)>>4), byte((3*middle+right+rightBias)>>4)
		left, middle = middle, right
	}
}

func (m model) convert(dst []byte, rows [4][]byte) {
	switch m {
	case gray:
		copy(dst, rows[0])
	case yCbCr, ycck:
		done := toRGBVector(dst, rows[0], rows[1], rows[2])
		toRGBPlain(dst[3*done:], rows[0][done:], rows[1][done:], rows[2][done:])
	case rgb, cmyk:
		for x, first := range rows[0] {
			dst[3*x], dst[3*x+1], dst[3*x+2] = first, rows[1][x], rows[2][x]
		}
	}
	// Adobe's files hold 255 less each ink, and YCCK is made from the complement of that.
	var complement byte
	if m == ycck {
		complement = 255
	}
	for x, light := range rows[3] {
		for i := 3 * x; i < 3*x+3; i++ {
			dst[i] = byte((uint(dst[i]^complement)*uint(light) + 127) / 255)
		}
	}
}

// toRGBPlain applies JFIF's formula with 16 bits of fraction.
func toRGBPlain(dst, luma, blue, red []byte) {
	for x := range luma {
		y, cb, cr := int32(luma[x])<<16+1<<15, int32(blue[x])-128, int32(red[x])-128
		dst[3*x], dst[3*x+1], dst[3*x+2] = clamp((y+91881*cr)>>16), clamp((y-22554*cb-46802*cr)>>16), clamp((y+116130*cb)>>16)
	}
}
