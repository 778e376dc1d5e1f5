// Package sparse treats convolution as a sparse matrix times the image.
//
// A fixed kernel is a matrix whose rows are all one row, shifted, so that row is
// stored once, as a stencil. An [Operator] chooses the storage that is fastest
// on a device and adds the matching primitives to a graph.
package sparse

import "github.com/gpuimg/gpuimg/kernels"

// Operator is a linear map from an image to an image of the same size, applied to each channel.
type Operator interface {
	// Lower adds to g the primitives that multiply in by the operator, and returns the product.
	Lower(g *kernels.Graph, in kernels.Value, t Target) (kernels.Value, error)
}

// Target says where a product runs and how its pixels are loaded and stored.
type Target struct {
	Device kernels.Device
	kernels.Ends
}
