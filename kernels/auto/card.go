package auto

import (
	"context"
	"fmt"
	"sync"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/kernels/cuda"
)

var errClosed = fmt.Errorf("%w: the device is closed", fault.ErrNoDevice)

// gpuDevice is what this package needs of a GPU.
type gpuDevice interface {
	Name() string
	Compile(*kernels.Graph) (kernels.Program, error)
	Close() error
}

func opener(options []cuda.Option) func() (gpuDevice, error) {
	return func() (gpuDevice, error) { return cuda.Open(0, options...) }
}

// card is the life of the GPU, from before its start until it fails or is closed.
type card struct {
	// start begins to open the GPU in the background, the first time that it is called.
	start func()
	// known is done once the GPU is open, or never will be.
	known    context.Context
	announce context.CancelFunc

	mu sync.Mutex
	// gpu is set at most once. Once err is set, the GPU is out of use for good.
	gpu gpuDevice
	err error
}

func (c *card) init(open func() (gpuDevice, error)) {
	c.known, c.announce = context.WithCancel(context.Background())
	c.start = sync.OnceFunc(func() { go c.opened(open) })
}

func (c *card) opened(open func() (gpuDevice, error)) {
	defer c.announce()
	gpu, err := open()
	if err != nil {
		c.retire(err)
	} else if !c.adopt(gpu) {
		_ = gpu.Close() // whoever closed the device has gone
	}
}

func (c *card) adopt(gpu gpuDevice) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.gpu = gpu
	}
	return c.err == nil
}

// state returns the GPU, or the reason why it is out of use. Before the end of its start it returns neither.
func (c *card) state() (gpuDevice, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return nil, c.err
	}
	return c.gpu, nil
}

// wait returns once the start is over, with the reason if the GPU is out of use.
func (c *card) wait(ctx context.Context) error {
	select {
	case <-c.known.Done():
		_, err := c.state()
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// retire takes the GPU out of use, and returns it if it was ever open.
func (c *card) retire(reason error) gpuDevice {
	defer c.announce()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = reason
	}
	return c.gpu
}

func (c *card) close() error {
	_, failure := c.state()
	gpu := c.retire(errClosed)
	if gpu == nil {
		return nil
	}
	// A GPU that has failed fails to close too, and its work was done elsewhere.
	if err := gpu.Close(); failure == nil {
		return err
	}
	return nil
}
