package filter

import (
	"image/color"
	"reflect"
	"slices"
	"sync"

	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// Limits on what [Apply] remembers.
const (
	recentPrograms = 8
	recentBytes    = 2 << 20
	// recentValues counts the numbers and other parts of a filter.
	recentValues = 1024
)

// occasion is all but the filter that a program for the CPU depends on.
type occasion struct {
	device               cpu.Device
	format               raster.Format
	maxMemory, maxPixels int64
}

type remembered struct {
	occasion
	filter  Filter
	program *Program
}

// recent holds the latest programs of Apply, newest first, because planning takes longer than
// filtering a thumbnail. In a pool they need no lock, and go once they are no longer used.
var recent = sync.Pool{New: func() any { return new([recentPrograms]remembered) }}

// recall returns a program that may be shared. Those of the CPU need no closing.
func recall(dev *cpu.Device, format raster.Format, f Filter, s settings) (*Program, error) {
	list, now := recent.Get().(*[recentPrograms]remembered), occasion{*dev, format, s.budget.limit, s.maxPixels}
	defer recent.Put(list)
	for i := range list {
		if r := &list[i]; r.occasion == now && reflect.DeepEqual(r.filter, f) {
			return r.program, nil
		}
	}
	// The caller may change its filter's slices afterwards.
	own, room := f, recentValues
	isPure := detach(reflect.ValueOf(&own).Elem(), &room)
	p, err := compileWith(dev, format, own, s)
	if err == nil && isPure && p.budget.used+p.device.HostBytes(1) <= recentBytes {
		copy(list[1:], list[:])
		list[0] = remembered{now, own, p}
	}
	return p, err
}

// purePackages holds types whose methods depend on their values alone.
var purePackages = []string{reflect.TypeFor[Chain]().PkgPath(), reflect.TypeFor[sparse.Algo]().PkgPath(), reflect.TypeFor[color.Gray]().PkgPath()}

// detach replaces all that v refers to with a copy. It reports false, leaving an equal value,
// if that is more than room values, or holds a function or a method from outside purePackages.
func detach(v reflect.Value, room *int) bool {
	if *room--; *room < 0 {
		return false
	}
	switch v.Kind() {
	case reflect.Struct:
		return everyPart(v.NumField(), v.Field, room)
	case reflect.Array:
		return everyPart(v.Len(), v.Index, room)
	case reflect.Slice, reflect.Pointer, reflect.Interface:
		return v.IsNil() || v.CanSet() && detachTarget(v, room)
	case reflect.Func, reflect.Map, reflect.Chan, reflect.UnsafePointer:
		return v.IsZero()
	default:
		return true
	}
}

func detachTarget(v reflect.Value, room *int) bool {
	if v.Kind() == reflect.Slice {
		if v.Len() > *room {
			return false
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		return everyPart(v.Len(), v.Index, room)
	}
	if v.Kind() == reflect.Interface && !slices.Contains(purePackages, v.Elem().Type().PkgPath()) {
		return false
	}
	target := reflect.New(v.Elem().Type())
	if target.Elem().Set(v.Elem()); !detach(target.Elem(), room) {
		return false
	}
	if v.Kind() == reflect.Interface {
		target = target.Elem()
	}
	v.Set(target)
	return true
}

func everyPart(n int, part func(i int) reflect.Value, room *int) bool {
	for i := range n {
		if !detach(part(i), room) {
			return false
		}
	}
	return true
}
