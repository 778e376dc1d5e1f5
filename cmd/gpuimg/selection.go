package main

import (
	"errors"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/spf13/pflag"
)

// selection is the flags that keep a filter to part of the image.
type selection struct {
	regions rectangles
	mask    string
	feather int
}

func (s *selection) addFlags(flags *pflag.FlagSet) {
	flags.Var(&s.regions, "region", "filter only this rectangle of the upright picture; may be repeated")
	flags.Var(flagOf(&s.mask, "file", "", parsePath), "mask", "filter only where this image is white or, if it has transparency, opaque")
	flags.Var(flagOf(&s.feather, "int", "", whole(0, filter.MaxFeather)), "feather", "fade the filter out over so many pixels beyond the regions and the mask")
}

// restrict returns f, kept to what the flags select.
func (s *selection) restrict(f filter.Filter, files filter.Files) (filter.Filter, error) {
	within := filter.Within{Filter: f, Regions: s.regions, Feather: s.feather}
	switch {
	case s.mask != "":
		var err error
		within.Mask, err = files.Image(s.mask)
		return within, err
	case s.regions != nil:
		return within, nil
	case s.feather != 0:
		return nil, badUsage{errors.New("--feather needs a --region or a --mask")}
	}
	return f, nil
}
