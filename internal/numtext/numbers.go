package numtext

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/gpuimg/gpuimg/internal/lazy"
)

// Numbers parses the cells of one text, which must keep to one decimal mark.
type Numbers struct {
	Bits  int     // 32 or 64: the precision to round to
	Limit float64 // the largest magnitude

	point, comma bool // the decimal marks seen so far
	doubt        string
	doubtPlace   int
	scratch      []byte
}

// Parse returns the finite value of a cell: a decimal number or a fraction of
// two. After the last cell, see Doubt, which place is for.
func (n *Numbers) Parse(cell []byte, place int) (float64, error) {
	value, err := n.decimal(cell, place)
	if top, bottom, isFraction := bytes.Cut(cell, []byte("/")); isFraction {
		a, errTop := n.decimal(top, place)
		b, errBottom := n.decimal(bottom, place)
		value, err = a/b, errors.Join(errTop, errBottom)
	}
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, fmt.Errorf("%.40q is not a number; write numbers such as -2, 0.25 or 1/9, and start other text with #", cell)
	case err == nil && (math.IsNaN(value) || math.IsInf(value, 0)):
		return 0, fmt.Errorf("%.40q is not finite; replace it with a number", cell)
	case err != nil || math.Abs(value) > n.Limit:
		return 0, fmt.Errorf("%.40q is out of range; give numbers no larger than %g", cell, n.Limit)
	case n.point && n.comma:
		return 0, fmt.Errorf("with %.40q the text has both points and commas in its numbers; write decimal points, and no thousands separators", cell)
	}
	return value, nil
}

var thousands = lazy.Regexp(`^[-+]?[1-9]\d{0,2},\d{3}$`)

func (n *Numbers) decimal(cell []byte, place int) (float64, error) {
	text := n.scratch[:0]
	for _, minus := range []string{"\u2212", "\u2013"} {
		if rest, found := bytes.CutPrefix(cell, []byte(minus)); found {
			text, cell = append(text, '-'), rest
		}
	}
	text = append(text, cell...)
	n.scratch = text
	for i, c := range text {
		switch c {
		case '.':
			n.point = true
		case ',':
			n.noteComma(text, place)
			text[i] = '.'
		case 'D', 'd': // Fortran's exponent
			text[i] = 'e'
		case '_', 'x', 'X': // Go's own syntax
			return 0, strconv.ErrSyntax
		}
	}
	return strconv.ParseFloat(string(text), n.Bits)
}

func (n *Numbers) noteComma(text []byte, place int) {
	n.comma = n.comma || !thousands().Match(text)
	if !n.comma && n.doubt == "" {
		n.doubt, n.doubtPlace = string(text), place
	}
}

// Doubt returns an error, and its place, if a cell such as 1,250 was read as a
// decimal and no other cell showed that commas are decimal marks.
func (n *Numbers) Doubt() (int, error) {
	if n.comma || n.doubt == "" {
		return 0, nil
	}
	whole, rest := n.doubt[:len(n.doubt)-4], n.doubt[len(n.doubt)-3:]
	return n.doubtPlace, fmt.Errorf("%q has two readings; write %s.%s or %[2]s%[3]s", n.doubt, whole, rest)
}
