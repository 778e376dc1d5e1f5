package kernels

import "github.com/gpuimg/gpuimg/raster"

// Given is an image that is part of the graph, such as a guide. Its node has no
// inputs. A device may copy it when it compiles the graph, so it must not change.
type Given struct{ Image *raster.Image }

// String describes the primitive in a few words.
func (Given) String() string { return "given image" }

// Reads returns no rows.
func (Given) Reads(Span, int) Span { return Span{} }

func (g Given) output(raster.Format, ...raster.Format) (raster.Format, error) {
	if err := g.Image.Validate(); err != nil {
		return raster.Format{}, err
	}
	return g.Image.Format, nil
}

func (Given) work(raster.Format) float64 { return 0 }

// AddImage appends a [Given] node, and returns it.
func (g *Graph) AddImage(m *raster.Image) (Value, error) { return g.add(Given{m}, nil) }
