package scanline

// OnWhite writes pixels of 1 or 3 colours and a straight alpha as they look on white,
// and returns the part of dst that holds them. dst may be src.
func OnWhite[T uint8 | uint16](dst, src []T, colours int) []T {
	n := 0
	if colours == 1 {
		for i := 0; i < len(src); i, n = i+2, n+1 {
			dst[n] = lighten(src[i], src[i+1])
		}
		return dst[:n]
	}
	for i := 0; i < len(src); i, n = i+4, n+3 {
		p, out := (*[4]T)(src[i:]), (*[3]T)(dst[n:])
		r, g, b, alpha := p[0], p[1], p[2], p[3]
		if alpha != ^T(0) {
			r, g, b = lighten(r, alpha), lighten(g, alpha), lighten(b, alpha)
		}
		out[0], out[1], out[2] = r, g, b
	}
	return dst[:n]
}

func lighten[T uint8 | uint16](v, alpha T) T {
	white := uint32(^T(0))
	return ^T((uint32(^v)*uint32(alpha) + white/2) / white)
}
