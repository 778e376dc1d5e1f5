package sparse

import (
	"fmt"
	"math"
	"slices"
)

type entry struct {
	row, col int32
	value    float32
}

// entryList gathers a file's entries in blocks, so that it grows with what the
// file holds, not with what it promises, and is never copied.
type entryList struct {
	blocks [][]entry
	count  int64
}

func (l *entryList) add(e entry) {
	const blockSize = 1 << 12
	if l.count%blockSize == 0 {
		l.blocks = append(l.blocks, make([]entry, 0, blockSize))
	}
	last := &l.blocks[len(l.blocks)-1]
	*last = append(*last, e)
	l.count++
}

// matrix empties the list into a matrix whose rows have rising columns.
func (l *entryList) matrix(rows, cols int) (*Matrix, error) {
	m := &Matrix{Rows: rows, Cols: cols, RowStart: make([]int32, rows+1), Col: make([]int32, l.count), Val: make([]float32, l.count)}
	for _, block := range l.blocks {
		for _, e := range block {
			m.RowStart[e.row]++
		}
	}
	for row := range rows {
		m.RowStart[row+1] += m.RowStart[row]
	}
	// Each row fills from its end, which leaves RowStart at its start.
	for _, block := range slices.Backward(l.blocks) {
		for _, e := range slices.Backward(block) {
			m.RowStart[e.row]--
			m.Col[m.RowStart[e.row]], m.Val[m.RowStart[e.row]] = e.col, e.value
		}
	}
	*l = entryList{}
	return m, addDuplicates(m)
}

// addDuplicates sorts each row by column and adds the entries that share one.
// They are sorted by value too, so that the sum ignores the file's order.
func addDuplicates(m *Matrix) error {
	var keys []uint64
	kept := int32(0)
	for row := range m.Rows {
		if m.RowStart[row] == m.RowStart[row+1] {
			m.RowStart[row] = kept
			continue
		}
		keys = slices.Grow(keys[:0], int(m.RowStart[row+1]-m.RowStart[row]))
		for i := m.RowStart[row]; i < m.RowStart[row+1]; i++ {
			keys = append(keys, uint64(m.Col[i])<<32|uint64(math.Float32bits(m.Val[i])))
		}
		slices.Sort(keys)
		m.RowStart[row] = kept
		for i := 0; i < len(keys); kept++ {
			col, total := keys[i]>>32, float64(math.Float32frombits(uint32(keys[i])))
			for i++; i < len(keys) && keys[i]>>32 == col; i++ {
				total += float64(math.Float32frombits(uint32(keys[i])))
			}
			if math.Abs(total) > MaxWeight {
				return fmt.Errorf("the entries in row %d, column %d add up to %g; give numbers no larger than %g", row+1, col+1, total, MaxWeight)
			}
			m.Col[kept], m.Val[kept] = int32(col), float32(total)
		}
	}
	m.RowStart[m.Rows], m.Col, m.Val = kept, m.Col[:kept], m.Val[:kept]
	return nil
}
