package filter

// Catalogue lists the filters that have a name in [Parse] and a command of their own.
func Catalogue() []Entry {
	return []Entry{
		blurEntry,
	}
}

// Entry declares one filter.
type Entry struct {
	Name string
	// Summary is one line of help.
	Summary string
	// Example is typical flags for the filter's command.
	Example string
	// New returns the filter's parameters at their defaults, and a function that
	// returns the filter as they then stand.
	New func() (params []Param, build func() Filter)
}

// declare completes the entry of a filter that lists its own parameters.
func declare[F Filter, P interface {
	*F
	params() []Param
}](defaults F, e Entry) Entry {
	e.New = func() ([]Param, func() Filter) {
		f := defaults
		return P(&f).params(), func() Filter { return f }
	}
	return e
}
