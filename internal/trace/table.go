package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/lazy"
	"github.com/gpuimg/gpuimg/internal/numtext"
)

// table is the meaning of each column, and the times seen so far.
type table struct {
	columns, value int
	time           int // -1 for none
	// guessed says that nothing but its steps makes that column the time.
	guessed     bool
	rows        int
	start, last float64
	flag        string // the one that chooses a column
}

// columnNames returns the names in a heading, or nil if it does not have that many.
func columnNames(heading string, columns int) []string {
	names := strings.Fields(heading)
	if i := strings.IndexAny(heading, ",;\t"); i >= 0 {
		names = strings.Split(strings.TrimRight(heading, ",;\t"), heading[i:i+1])
	}
	if len(names) != columns {
		return nil
	}
	for i, name := range names {
		names[i] = strings.Trim(name, ` "'`)
	}
	return names
}

var timeName = lazy.Regexp(`(?i)^(t|time|timestamp|date|datetime|slot|step|index|seconds?|)( ?[(\[].*|_[mun]?s)?$`)

func newTable(columns int, names []string, o Options) (table, error) {
	t := table{columns: columns, time: slices.IndexFunc(names, timeName().MatchString), flag: o.columnFlag()}
	switch {
	case o.Column != "":
		var err error
		if t.value, err = o.findColumn(columns, names); err != nil {
			return t, err
		}
		if t.time == t.value {
			others := slices.Clone(names)
			others[t.value] = "value"
			t.time = slices.IndexFunc(others, timeName().MatchString)
		}
	case columns == 1:
		t.time = -1
	case columns == 2 && t.time >= 0:
		t.value = 1 - t.time
	case columns == 2:
		t.time, t.value, t.guessed = 0, 1, true
	default:
		return t, fmt.Errorf("%w: several columns could hold the values; choose with %s %s", fault.ErrUnsupported, t.flag, choices(columns, names))
	}
	if o.IgnoreTime {
		t.time = -1
	}
	return t, nil
}

func (o Options) columnFlag() string { return cmp.Or(o.ColumnFlag, "--column") }

// findColumn returns the index of o.Column.
func (o Options) findColumn(columns int, names []string) (int, error) {
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, o.Column) })
	if number, err := strconv.Atoi(o.Column); err == nil && i < 0 {
		i = number - 1
	}
	if i < 0 || i >= columns {
		return 0, fmt.Errorf("%w: there is no column %q; give %s %s", fault.ErrParameter, o.Column, o.columnFlag(), choices(columns, names))
	}
	return i, nil
}

func choices(columns int, names []string) string {
	if columns == 1 && names == nil {
		return "1, or leave it out"
	}
	if names == nil {
		return fmt.Sprintf("1 to %d", columns)
	}
	return fmt.Sprintf("1 to %d, or one of %.200s", columns, strings.Join(names, ", "))
}

const commaAdvice = "give --decimal-comma if commas are decimal marks"

// check returns an error unless a row has the table's columns, and comes one slot after the last.
func (t *table) check(cells [][]byte, numbers *numtext.Numbers, line int) error {
	if len(cells) != t.columns {
		return fmt.Errorf("the row has %d cells, but the first has %d; give each row the same columns, or %s", len(cells), t.columns, commaAdvice)
	}
	if cell := cells[t.value]; t.guessed && len(cell) > 1 && cell[0] == '0' && isInteger(cell) {
		return fmt.Errorf("%q and %q may be one number or two; write no thousands separators, %s, or give %s 2", cells[0], cell, commaAdvice, t.flag)
	}
	if t.time < 0 {
		return nil
	}
	now, err := numbers.Parse(cells[t.time], line)
	if err != nil {
		return fmt.Errorf("%w: the time %.40q is not a number of slots or seconds; correct it, or give --ignore-time to make each row a slot", fault.ErrUnsupported, cells[t.time])
	}
	if t.rows++; t.rows == 1 {
		t.start, t.last = now, now
		return nil
	}
	step := now - t.last
	t.last = now
	switch {
	case math.Abs(step-1) < 1e-6:
		return nil
	case t.guessed:
		return fmt.Errorf("%w: column 1 steps by %.6g, so it is not a time in slots; choose the values with %s 1 or 2, or %s", fault.ErrUnsupported, step, t.flag, commaAdvice)
	case t.rows == 2:
		return fmt.Errorf("%w: the time steps by %.6g, not 1; give --ignore-time to make each row a slot, and count rates and delays in rows", fault.ErrUnsupported, step)
	}
	return fmt.Errorf("%w: the time steps are uneven, 1 and then %.6g; give a row for every slot, or --ignore-time to make each row a slot", fault.ErrUnsupported, step)
}

var stamp = lazy.Regexp(`^"?(?:(\d{4}-\d\d-\d\d)[T ])?(\d\d?:\d\d)(:\d\d(?:\.\d+)?)?(Z|[-+]\d\d:\d\d)?"?`)

// stampAsSeconds rewrites a row that starts with a time of day, perhaps after an ISO date, to start with a number.
func stampAsSeconds(row []byte) []byte {
	const longest = len(`"2006-01-02T15:`)
	if !slices.Contains(row[:min(len(row), longest)], ':') {
		return row
	}
	m := stamp().FindSubmatch(row)
	if m == nil || m[1] == nil && m[3] == nil { // 12:00 alone may be hours or minutes
		return row
	}
	when, err := time.Parse(time.RFC3339, cmp.Or(string(m[1]), "1970-01-01")+"T"+string(m[2])+cmp.Or(string(m[3]), ":00")+cmp.Or(string(m[4]), "Z"))
	if err != nil {
		return row
	}
	// A fraction has no decimal mark to disagree with that of the values.
	return append(fmt.Appendf(nil, "%d/1000", when.UnixMilli()), row[len(m[0]):]...)
}
