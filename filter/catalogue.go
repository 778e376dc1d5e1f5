package filter

// Catalogue lists the filters that have a name in [Parse] and a command of their own.
func Catalogue() []Entry {
	return []Entry{
		blurEntry,
		boxEntry,
		medianEntry,
		bilateralEntry,
		guidedEntry,
		lensEntry,
		motionEntry,
		pixelateEntry,
		fillEntry,
		sharpenEntry,
		convolveEntry,
		spmvEntry,
		frequencyEntry,
		spectrumEntry,
		deblurEntry,
		matchEntry,
		edgesEntry,
		thresholdEntry,
		erodeEntry,
		dilateEntry,
		openEntry,
		closeEntry,
		topHatEntry,
		bottomHatEntry,
		outlineEntry,
		distanceEntry,
		sdfEntry,
		resizeEntry,
		cropEntry,
		rotateEntry,
		grayEntry,
		invertEntry,
		normalizeEntry,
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
	// loads any files that they then name and returns the filter.
	New func() (params []Param, build func(Files) (Filter, error))
}

// declare completes the entry of a filter that lists its own parameters.
func declare[F Filter, P interface {
	*F
	params() []Param
}](defaults F, e Entry) Entry {
	e.New = func() ([]Param, func(Files) (Filter, error)) {
		f := defaults
		params := P(&f).params()
		return params, func(files Files) (Filter, error) {
			for _, p := range params {
				if p.load != nil {
					if err := p.load(files); err != nil {
						return nil, err
					}
				}
			}
			return f, validate(params)
		}
	}
	return e
}
