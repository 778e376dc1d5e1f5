package cuda

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
)

// What the embedded kernels need. Drivers for any CUDA 12 load their machine
// code; cards past sm_90 use the PTX, and no driver for those is older than it.
const (
	minMajor  = 8
	minDriver = 12000
)

// Info describes a card.
type Info struct {
	// Ordinal is the number that [Open] takes.
	Ordinal int
	Name    string
	// Major and Minor are the compute capability. [Open] needs 8.0 or later.
	Major, Minor int
	// Memory is the card's total memory in bytes.
	Memory int64
}

// List returns every card that the driver shows, without starting any. With no
// driver or no card, the error wraps [fault.ErrNoDevice].
func List() ([]Info, error) {
	c, err := startDriver()
	if err != nil {
		return nil, err
	}
	return c.cards()
}

func startDriver() (*caller, error) {
	d, err := openDriver()
	if err != nil {
		return nil, err
	}
	c := &caller{driver: d}
	c.call(cuInit, 0)
	return c, c.err
}

func (c *caller) cards() ([]Info, error) {
	cards := make([]Info, c.get(cuDeviceGetCount))
	for i := range cards {
		card := c.get(cuDeviceGet, uintptr(i))
		c.call(cuDeviceGetName, c.cString(""), uintptr(len(c.text)), card)
		cards[i] = Info{
			Ordinal: i,
			Name:    goString(&c.text[0]),
			Major:   c.attribute(card, attributeMajor),
			Minor:   c.attribute(card, attributeMinor),
			Memory:  int64(c.get(cuDeviceTotalMem, card)),
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	return cards, nil
}

func (c *caller) attribute(card, which uintptr) int {
	return int(c.get(cuDeviceGetAttribute, which, card))
}

// choose returns the card with that ordinal, if the kernels can run on it under that driver version.
func choose(cards []Info, ordinal, version int) (Info, error) {
	if ordinal < 0 || ordinal >= len(cards) {
		return Info{}, fmt.Errorf("%w: there is no GPU %d; this machine has %d, numbered from 0", fault.ErrNoDevice, ordinal, len(cards))
	}
	card := cards[ordinal]
	switch {
	case card.Major < minMajor:
		return Info{}, fmt.Errorf("%w: %s has compute capability %d.%d; %d.0 or later is needed",
			fault.ErrNoDevice, card.Name, card.Major, card.Minor, minMajor)
	case version < minDriver:
		return Info{}, fmt.Errorf("%w: the NVIDIA driver supports CUDA %d.%d; update it to one for CUDA %d or later",
			fault.ErrNoDevice, version/1000, version%1000/10, minDriver/1000)
	}
	return card, nil
}
