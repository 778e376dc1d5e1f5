package filter

// regrid says what the steps so far have done to the pixels for each unit of length. Nil means nothing.
type regrid func(x, y float64) (float64, float64)

func (r regrid) of(x, y float64) (float64, float64) {
	if r == nil {
		return x, y
	}
	return r(x, y)
}

// turned follows r by a quarter turn.
func (r regrid) turned() regrid {
	return func(x, y float64) (float64, float64) {
		x, y = r.of(x, y)
		return y, x
	}
}

// stretched follows r by a resize that scales the height so many times as much as the width.
func (r regrid) stretched(ratio float64) regrid {
	return func(x, y float64) (float64, float64) {
		// Square pixels stay square, or a viewer would undo the stretch.
		if x, y = r.of(x, y); x != y {
			y *= ratio
		}
		return x, y
	}
}

// Density returns the result's resolution along each axis, given the input's. A quarter turn
// exchanges the two. A resize keeps x, and changes y only where pixels were not square.
func (p *Program) Density(x, y float64) (float64, float64) { return p.regrid.of(x, y) }
