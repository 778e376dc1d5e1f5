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

// Cells appends a row's cells to cells, without their quotes, and stops once
// there are more than limit. Cells end at spaces, tabs, semicolons and commas,
// but for decimal commas. An empty cell is an error unless only others follow it.
func Cells(cells [][]byte, row []byte, limit int) ([][]byte, error) {
	keepCommas := bytes.IndexByte(row, ',') >= 0 && hasDecimalCommas(row)
	var ended byte // the separator since the last cell
	empty := false
	for i := 0; i < len(row) && len(cells) <= limit; {
		c, start := row[i], i
		if classes[c]&(space|separator) != 0 {
			switch {
			case c == '\t':
				empty = empty || i > 0 && row[i-1] == '\t' && ended == 0 && len(cells) > 0
			case c != ' ':
				empty, ended = empty || ended != 0 || len(cells) == 0, c
			}
			i++
			continue
		}
		for quoted := false; i < len(row); i++ {
			if class := classes[row[i]]; class&quote != 0 {
				quoted = !quoted
			} else if class&(space|separator) != 0 && !quoted && (row[i] != ',' || !keepCommas) {
				break
			}
		}
		cell := unquote(row[start:i])
		if len(cell) == 0 {
			empty = true
			continue
		}
		if empty {
			return nil, fmt.Errorf("cell %d is empty; write 0 there, or remove the extra separator", len(cells)+1)
		}
		cells, ended = append(cells, cell), 0
	}
	return cells, nil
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
