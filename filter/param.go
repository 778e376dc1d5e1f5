package filter

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/spelling"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

// Param is one parameter of a filter, bound to the field that holds it. It is a
// flag.Value, and a pflag.Value.
type Param struct {
	Name string
	// Help says what the parameter means and which values it takes.
	Help string
	// Implied is the value when the name stands alone, or "" if it needs one.
	Implied string

	kind    string // the form of a value, in a word
	accepts string // the values that are allowed, to follow "give"
	choices []string
	show    func() string
	parse   func(text string) bool
	valid   func() bool
	load    func(Files) error // nil unless the value may name a file
}

// String returns the current value as Set would take it.
func (p Param) String() string { return p.show() }

// Type names the form of a value, for help texts.
func (p Param) Type() string { return p.kind }

// Choices returns the names that the value may be, or nil if it is not one of a list.
func (p Param) Choices() []string { return slices.Clone(p.choices) }

// Set changes the value. Its error says which values are allowed.
func (p Param) Set(text string) error {
	if !p.parse(strings.TrimSpace(text)) || !p.valid() {
		return errors.New("give " + p.accepts)
	}
	return nil
}

func (p Param) refuse(value string) error {
	return fmt.Errorf("%w: %s is %s; give %s", fault.ErrParameter, p.Name, value, p.accepts)
}

func validate(params []Param) error {
	for _, p := range params {
		if !p.valid() {
			return p.refuse(cmp.Or(p.show(), "not set"))
		}
	}
	return nil
}

// where narrows the values that p takes.
func (p Param) where(holds func() bool, condition string) Param {
	valid := p.valid
	p.valid = func() bool { return valid() && holds() }
	p.Help, p.accepts = p.Help+" "+condition, p.accepts+" "+condition
	return p
}

// orDefault lets a number's field be zero, which then shows as the default that it stands for.
func (p Param) orDefault(value float64) Param {
	show, parse, valid := p.show, p.parse, p.valid
	p.show = func() string {
		if show() == "0" {
			return showNumber(value)
		}
		return show()
	}
	p.parse = func(text string) bool { return parse(text) && valid() }
	p.valid = func() bool { return show() == "0" || valid() }
	return p
}

// interval is the numbers from low to high, inclusive.
type interval struct{ low, high float64 }

func (r interval) holds(v float64) bool { return r.low <= v && v <= r.high }

// numeric is the types of a parameter that is a number.
type numeric interface{ int | float64 }

func showNumber[T numeric](v T) string { return fmt.Sprint(v) }

func parseNumber[T numeric](text string, into *T) bool {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	*into = T(v)
	return err == nil && float64(*into) == v
}

// largestLevel bounds a parameter that is a sample value, so that its square fits in float32.
const largestLevel = 1e18

func number[T numeric](name string, v *T, r interval, help string) Param {
	kind, noun := "number", "a number "
	if isWhole := T(1)/2 == 0; isWhole {
		kind, noun = "int", "a whole number "
	}
	limits := "from " + showNumber(T(r.low)) + " to " + showNumber(T(r.high))
	return Param{
		Name: name, Help: help + ", " + limits,
		kind: kind, accepts: noun + limits,
		show:  func() string { return showNumber(*v) },
		parse: func(text string) bool { return parseNumber(text, v) },
		valid: func() bool { return r.holds(float64(*v)) },
	}
}

// numberOrAuto declares a number that may be [Automatic], written "auto".
func numberOrAuto(name string, v *float64, r interval, help string) Param {
	p := number(name, v, r, help)
	p.Help, p.accepts = help+", or auto", p.accepts+", or auto"
	p.show = func() string {
		if *v == Automatic {
			return "auto"
		}
		return showNumber(*v)
	}
	p.parse = func(text string) bool {
		*v = Automatic
		return text == "auto" || parseNumber(text, v) && r.holds(*v)
	}
	p.valid = func() bool { return *v == Automatic || r.holds(*v) }
	return p
}

// optional declares a number that may be nil, for which the word absent stands.
func optional(v **float64, absent string, declare func(*float64) Param) Param {
	given := new(float64)
	if *v != nil {
		*given = **v
	}
	p := declare(given)
	show, parse := p.show, p.parse
	p.show = func() string {
		if *v == nil {
			return absent
		}
		return show()
	}
	p.parse = func(text string) bool {
		if *v = nil; text == absent {
			return true
		}
		*v = given
		return parse(text)
	}
	return p
}

// position declares a point written x,y. The word absent stands for nil.
func position(name string, v **image.Point, absent, help string) Param {
	return Param{
		Name: name, Help: help,
		kind: "x,y", accepts: "two whole numbers as x,y, or " + absent,
		show: func() string {
			if *v == nil {
				return absent
			}
			return fmt.Sprintf("%d,%d", (*v).X, (*v).Y)
		},
		parse: func(text string) bool {
			if *v = nil; spelling.American(text) == absent {
				return true
			}
			*v = new(image.Point)
			x, y, _ := strings.Cut(text, ",")
			return parseNumber(x, &(*v).X) && parseNumber(y, &(*v).Y)
		},
		valid: func() bool { return true },
	}
}

// perAxis declares a number that is given once for both axes, or as x,y.
func perAxis[T numeric](name string, both, x, y *T, r interval, help string) Param {
	p := number(name, both, r, help)
	p.Help, p.accepts = p.Help+"; x,y gives one for each axis", p.accepts+", or else x,y for two axes"
	p.show = func() string {
		switch pair := showNumber(*x) + "," + showNumber(*y); {
		case *x == 0 && *y == 0:
			return showNumber(*both)
		case *both == 0:
			return pair
		default:
			return showNumber(*both) + " and also " + pair
		}
	}
	p.parse = func(text string) bool {
		*both, *x, *y = 0, 0, 0
		if first, second, isPair := strings.Cut(text, ","); isPair {
			return parseNumber(first, x) && parseNumber(second, y)
		}
		return parseNumber(text, both)
	}
	p.valid = func() bool {
		return r.holds(float64(*both)) && r.holds(float64(*x)) && r.holds(float64(*y)) && (*both == 0 || *x == 0 && *y == 0)
	}
	return p
}

// choice declares one of a list of names, stored as its index.
func choice[T ~uint8](name string, v *T, names []string, help string) Param {
	list := strings.Join(names, ", ")
	return Param{
		Name: name, Help: help + ": " + list,
		kind: "name", accepts: "one of " + list, choices: names,
		show: func() string {
			if int(*v) < len(names) {
				return names[*v]
			}
			return strconv.Itoa(int(*v))
		},
		parse: func(text string) bool {
			i := slices.Index(names, spelling.American(strings.ToLower(text)))
			*v = T(i)
			return i >= 0
		},
		valid: func() bool { return int(*v) < len(names) },
	}
}

// toggle declares a switch that its name alone turns on.
func toggle(name string, v *bool, help string) Param {
	return Param{
		Name: name, Help: help, Implied: "true",
		kind: "bool", accepts: "true or false",
		show: func() string { return strconv.FormatBool(*v) },
		parse: func(text string) bool {
			var err error
			*v, err = strconv.ParseBool(text)
			return err == nil
		},
		valid: func() bool { return true },
	}
}

func borderParam(b *kernels.Border) Param {
	return choice("border", b, kernels.BorderNames(), "what lies outside the image")
}

func algoParam(a *sparse.Algo) Param {
	return choice("algo", a, sparse.AlgoNames(), "how to multiply by the kernel")
}

func linearParam(v *bool) Param {
	return toggle("linear", v, "blur in linear light instead of sRGB values")
}

func angleParam(v *float64, help string) Param {
	return number("angle", v, interval{-360, 360}, help+", in degrees anticlockwise")
}

// SharedParams returns the parameters that mean the same in every filter that
// has them, bound to values of their own. They suit the defaults of a [Parser].
func SharedParams() []Param {
	return []Param{borderParam(new(kernels.Border)), algoParam(new(sparse.Algo))}
}
