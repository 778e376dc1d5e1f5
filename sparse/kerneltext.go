package sparse

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/lazy"
	"github.com/gpuimg/gpuimg/internal/numtext"
)

// Limits on a kernel in text. Indented JSON takes a line for each weight.
const (
	maxKernelText  = 32 << 20
	maxKernelLines = 1 << 20
)

// ParseKernel returns the kernel in text such as "1 2 1; 2 4 2; 1 2 1". Rows end
// at a semicolon or a newline, and cells at spaces or commas. Errors name the row.
func ParseKernel(text string) (Kernel, error) {
	return kernelText{inline: true}.read(strings.NewReader(text))
}

// ReadKernel returns the kernel in a text or CSV file of at most 32 MiB and
// 2^20 lines. It also takes the syntax of [ParseKernel], and arrays as
// MATLAB, NumPy and JSON write them. Errors start with the line's number.
func ReadKernel(r io.Reader) (Kernel, error) { return kernelText{}.read(r) }

type kernelText struct{ inline bool }

// textRow is a line, or the part of one that holds a row of the kernel.
type textRow struct {
	line int
	text []byte
}

func (t kernelText) read(r io.Reader) (Kernel, error) {
	rows, err := t.lines(r)
	if err != nil {
		return Kernel{}, err
	}
	if slices.ContainsFunc(rows, func(row textRow) bool { return bytes.ContainsAny(row.text, "[]{}") }) {
		rows, err = t.bracketRows(rows)
	} else {
		rows, err = t.plainRows(rows)
	}
	if err != nil {
		return Kernel{}, err
	}
	return t.weights(rows)
}

// fail places err on a line of a file, or on a row of inline text.
func (t kernelText) fail(line, row int, err error) error {
	place, kind := fmt.Sprint("line ", line), fault.ErrCorrupt
	if t.inline {
		place, kind = fmt.Sprint("row ", row), fault.ErrParameter
	}
	if errors.Is(err, fault.ErrTooLarge) {
		return fmt.Errorf("%s: %w", place, err)
	}
	return fmt.Errorf("%s: %w: %w", place, kind, err)
}

var errKernelSize = fmt.Errorf("%w: a kernel in text may have %d weights on a side, in %d lines and %d MiB; crop it, or save it as .npy",
	fault.ErrTooLarge, MaxKernelSide, maxKernelLines, maxKernelText>>20)

// What surrounds the numbers: Excel's separator hint, an assignment, and NumPy's call.
var kernelWrapping = lazy.Regexp(`^(sep=.?$|\w+\s*=\s*)?((np\.|numpy\.)?array\()?`)

func (t kernelText) lines(r io.Reader) ([]textRow, error) {
	var rows []textRow
	lines, size := numtext.NewLines(r, maxKernelText), 0
	for lines.Next() {
		if size += len(lines.Raw()) + 1; size > maxKernelText || lines.Number > maxKernelLines {
			return nil, t.fail(lines.Number, len(rows)+1, errKernelSize)
		}
		text := lines.Text()
		if len(rows) == 0 {
			text = text[len(kernelWrapping().Find(text)):]
		}
		if len(text) > 0 {
			rows = append(rows, textRow{lines.Number, bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))})
		}
	}
	return rows, lines.Err()
}

var (
	// Two cells with no semicolon between them, which shows that semicolons end rows.
	cellPair = lazy.Regexp(`[^;\s][ \t]+[^;\s]|,[^;]*,|,[^\d]|[^\d],|\.\d*,|,\d*\.`)
	// A row that may be the two cells 0 and 25, or the one cell 0.25.
	commaFraction = lazy.Regexp(`^\s*-?0,\d+\s*$`)
	// A line of an indented flat list, which is one row in JSON but a column in MATLAB.
	listItem = lazy.Regexp(`^\s*[^\s,]+,$`)
)

// plainRows returns the rows of a text without brackets, in which semicolons end either rows or cells.
func (t kernelText) plainRows(lines []textRow) ([]textRow, error) {
	divided := func(row textRow) bool { return bytes.Contains(bytes.TrimRight(row.text, "; \t"), []byte(";")) }
	first := slices.IndexFunc(lines, divided)
	if t.inline || first >= 0 && cellPair().Match(lines[first].text) {
		return t.bracketRows(lines)
	}
	if len(lines) == 1 && first == 0 {
		return nil, t.fail(lines[0].line, 1, fmt.Errorf("%.40q may be a row or a column; put spaces between the cells of a row, and each row on its own line", lines[0].text))
	}
	return lines, nil
}

var arrayEnd = lazy.Regexp(`^\s*(,\s*dtype=[\w.'"]+)?\s*\)$`)

// bracketRows cuts lines at brackets and semicolons. Inside two brackets, a row may span lines.
func (t kernelText) bracketRows(lines []textRow) ([]textRow, error) {
	var rows []textRow
	depth, open := 0, false
	for _, line := range lines {
		open = open && depth == 2
		for rest := line.text; len(rest) > 0 && (depth > 0 || !arrayEnd().Match(rest)); {
			end := bytes.IndexAny(rest, "[]{};")
			if end < 0 {
				end = len(rest)
			}
			if part := rest[:end:end]; open {
				rows[len(rows)-1].text = append(append(rows[len(rows)-1].text, ' '), part...)
			} else if len(bytes.Trim(part, ", \t")) > 0 {
				rows, open = append(rows, textRow{line.line, part}), true
			}
			if len(rows) > MaxKernelSide {
				return nil, t.fail(line.line, len(rows), errKernelSize)
			}
			if end == len(rest) {
				break
			}
			depth += strings.Count("[{", string(rest[end])) - strings.Count("]}", string(rest[end]))
			if depth < 0 || depth > 2 {
				return nil, t.fail(line.line, max(len(rows), 1), fmt.Errorf("%q is one bracket too many; write rows as [[1, 2], [3, 4]] or [1 2; 3 4]", rest[end]))
			}
			rest, open = rest[end+1:], false
		}
	}
	if depth > 0 {
		return nil, t.fail(lines[len(lines)-1].line, max(len(rows), 1), errors.New("a bracket is still open at the end; close it, and check that no row is missing"))
	}
	return rows, nil
}

func (t kernelText) weights(rows []textRow) (Kernel, error) {
	if len(rows) == 0 {
		return Kernel{}, t.fail(1, 1, errors.New("there are no numbers; write rows such as 1 2 1"))
	}
	if err := ambiguity(rows); err != nil {
		return Kernel{}, t.fail(rows[0].line, 1, err)
	}
	k, numbers := Kernel{Height: len(rows)}, numtext.Numbers{Bits: 64, Limit: MaxWeight}
	for y, row := range rows {
		if err := k.appendRow(row.text, y, &numbers); err != nil {
			return Kernel{}, t.fail(row.line, y+1, err)
		}
	}
	if y, err := numbers.Doubt(); err != nil {
		return Kernel{}, t.fail(rows[y].line, y+1, err)
	}
	return k, nil
}

// ambiguity returns an error if rows, of which there is at least one, have two readings.
func ambiguity(rows []textRow) error {
	all := func(rows []textRow, pattern *regexp.Regexp) bool {
		return len(rows) > 0 && !slices.ContainsFunc(rows, func(row textRow) bool { return !pattern.Match(row.text) })
	}
	switch last := len(rows) - 1; {
	case all(rows, commaFraction()):
		return fmt.Errorf("%.40q may be one number or two; write a decimal point, or a space after the comma", rows[0].text)
	case all(rows[:last], listItem()) && !all(rows[last:], listItem()):
		return fmt.Errorf("%.40q may start a row or a column; write a row on one line, and a column without commas", rows[0].text)
	}
	return nil
}

// appendRow adds row y to k, whose height is already set.
func (k *Kernel) appendRow(text []byte, y int, numbers *numtext.Numbers) error {
	cells, err := numtext.Cells(nil, text, MaxKernelSide)
	if err != nil {
		return err
	}
	if max(len(cells), k.Height) > MaxKernelSide {
		return errKernelSize
	}
	for _, cell := range cells {
		weight, err := numbers.Parse(cell, y)
		if err != nil {
			return err
		}
		k.Weights = append(k.Weights, weight)
	}
	if k.Width == 0 {
		k.Width = len(cells)
	}
	if len(cells) != k.Width || k.Width == 0 {
		return fmt.Errorf("the row has length %d, but the first has length %d; give every row the same length", len(cells), k.Width)
	}
	return nil
}
