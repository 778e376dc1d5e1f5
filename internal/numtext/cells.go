package numtext

import (
	"bytes"
	"fmt"
)

const (
	space = 1 << iota
	separator
	quote
	marker // may start a comment
	digit
)

var classes = [256]uint8{
	' ': space, '\t': space | separator, ',': separator, ';': separator, '"': quote, '#': marker, '%': marker, '/': marker,
	'0': digit, '1': digit, '2': digit, '3': digit, '4': digit, '5': digit, '6': digit, '7': digit, '8': digit, '9': digit,
}

// Cells appends a row's cells to cells, which is empty, without their quotes, and
// stops once there are more than limit. Cells end at spaces, tabs, semicolons and
// commas, but for decimal commas. An empty cell is an error unless only others follow it.
func Cells(cells [][]byte, row []byte, limit int) ([][]byte, error) {
	keepCommas := bytes.IndexByte(row, ',') >= 0 && hasDecimalCommas(row)
	var marks, tabs int // since the last cell
	var marked, spaced, empty bool
	for i := 0; i < len(row) && len(cells) <= limit; {
		if c := row[i]; classes[c]&(space|separator) != 0 {
			if i++; c == '\t' {
				tabs++
			} else if c != ' ' {
				marks++
			}
			continue
		}
		start := i
		i = cellEnd(row, i, keepCommas)
		cell := unquote(row[start:i])
		if empty = empty || len(cell) == 0; len(cell) == 0 {
			continue
		}
		if len(cells) > 0 {
			marked, spaced, empty = marked || marks > 0, spaced || marks+tabs == 0, empty || marks == 0 && tabs > 1
		}
		if empty || marks > min(len(cells), 1) {
			return nil, fmt.Errorf("cell %d is empty; write 0 there, or remove the extra separator", len(cells)+1)
		}
		if marked && spaced {
			return nil, fmt.Errorf("%.60q separates cells in two ways; keep to one, put no spaces inside a number, and start other text with #", row)
		}
		cells, marks, tabs = append(cells, cell), 0, 0
	}
	return cells, nil
}

func cellEnd(row []byte, i int, keepCommas bool) int {
	for quoted := false; i < len(row); i++ {
		switch class := classes[row[i]]; {
		case class&(space|separator|quote) == 0:
		case class&quote != 0:
			quoted = !quoted
		case !quoted && (row[i] != ',' || !keepCommas):
			return i
		}
	}
	return i
}

func unquote(cell []byte) []byte {
	if n := len(cell); n > 1 && cell[0] == cell[n-1] && (cell[0] == '"' || cell[0] == '\'') {
		return bytes.TrimSpace(cell[1 : n-1])
	}
	return cell
}

// hasDecimalCommas reports whether something else separates the row's cells, and
// each comma is the only one in its cell and stands between digits.
func hasDecimalCommas(row []byte) bool {
	row = bytes.Trim(row, " \t;")
	several, seen := false, false
	for i, c := range row {
		switch {
		case c == ',':
			if seen || i == 0 || i == len(row)-1 || classes[row[i-1]]&classes[row[i+1]]&digit == 0 {
				return false
			}
			seen = true
		case classes[c]&(space|separator) != 0:
			several, seen = true, false
		}
	}
	return several
}
