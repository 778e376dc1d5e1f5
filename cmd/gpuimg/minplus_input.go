package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/lazy"
	"github.com/gpuimg/gpuimg/internal/trace"
	"github.com/gpuimg/gpuimg/minplus"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// namedTrace is a trace and the name that its errors carry.
type namedTrace struct {
	*trace.Trace
	name string
}

func (j *curveJob) readTraces(cmd *cobra.Command) ([]namedTrace, error) {
	traces := make([]namedTrace, len(j.inPaths))
	for i, path := range j.inPaths {
		file, name, err := openFile(cmd, path)
		if err != nil {
			return nil, err
		}
		reading := j.reading
		if i > 0 {
			reading.Column, reading.ColumnFlag = j.gColumn, "--g-column"
		}
		t, err := trace.Read(file, reading)
		_ = file.Close()
		if err == nil {
			traces[i] = namedTrace{t, name}
			err = j.checkTrace(cmd, traces[i], i == 0)
		}
		if err != nil {
			return nil, fault.About(name, err)
		}
	}
	return traces, nil
}

func (j *curveJob) checkTrace(cmd *cobra.Command, t namedTrace, isF bool) error {
	// Moving a trace in time changes none of its bounds, but moving a service curve does.
	if t.Start != 0 && !isF {
		return fmt.Errorf("%w: its time starts at %g, but G starts at t = 0; add the missing rows, or give --ignore-time", fault.ErrUnsupported, t.Start)
	}
	if t.Start != 0 && !j.cumulate {
		j.note(cmd, fmt.Sprintf("%s: its first row, at time %.15g, is taken as t = 0", t.name, t.Start))
	}
	for _, caution := range t.Cautions {
		j.note(cmd, t.name+": "+caution)
	}
	if j.full {
		return nil
	}
	remedy := "correct it"
	if isF && !j.cumulate {
		remedy = "give --cumulate if these are counts per slot"
	}
	if j.operation != boundsOperation {
		remedy += ", or give --full for plain finite vectors"
	}
	return t.CheckRising(isF && j.cumulate, remedy)
}

// formula is the flags that describe G, exactly as they were written. Those not given are nil.
type formula struct{ rate, latency, burst *big.Rat }

func (f *formula) addFlags(flags *pflag.FlagSet) {
	flags.Var(flagOf(&f.rate, "number", "", parseAmount), "rate", "instead of G: a curve that rises by this much in each slot, such as 0.1 or 1/3")
	flags.Var(flagOf(&f.latency, "slots", "", parseAmount), "latency", "the time up to which that curve is 0")
	flags.Var(flagOf(&f.burst, "number", "", parseAmount), "burst", "the step with which it starts to rise, as a token bucket does")
}

// amountSyntax leaves out the other bases that big.Rat reads, such as the octal of 010/2.
var amountSyntax = lazy.Regexp(`^\+?([\d.]+(?:[eE][-+]?\d{1,4})?)(?:/(\d+))?$`)

func parseAmount(text string) (*big.Rat, error) {
	invalid := errors.New("give a number from 0 to 1e18, such as 1500, 0.1 or 1/3")
	m := amountSyntax().FindStringSubmatch(text)
	if m == nil {
		return nil, invalid
	}
	amount, ok := new(big.Rat).SetString(m[1])
	divisor, _ := new(big.Rat).SetString(cmp.Or(m[2], "1"))
	if !ok || divisor == nil || divisor.Sign() == 0 || amount.Quo(amount, divisor).Cmp(big.NewRat(minplus.MaxWhole, 1)) > 0 {
		return nil, invalid
	}
	if nearest, _ := amount.Float64(); amount.Sign() > 0 && nearest < 1e-300 {
		return nil, errors.New("the number is too small to compute with; give 0, or at least 1e-300")
	}
	return amount, nil
}

// parts returns the formula with a whole latency. What is left of a slot comes off the burst.
func (f formula) parts() (rate, burst *big.Rat, latency int) {
	burst = new(big.Rat)
	if f.rate == nil {
		return burst, burst, 0
	}
	if f.latency != nil {
		slots := new(big.Int).Quo(f.latency.Num(), f.latency.Denom())
		latency = int(slots.Int64())
		burst.SetInt(slots).Sub(burst, f.latency).Mul(burst, f.rate)
	}
	if f.burst != nil {
		burst.Add(burst, f.burst)
	}
	return f.rate, burst, latency
}

// commonScale returns the least number by which the traces and the formula are all
// whole, or 0 if the job runs in float64. Arrays of floats do unless a tie could decide a bound.
func (j *curveJob) commonScale(traces []namedTrace) int64 {
	if j.rate == nil && j.operation != boundsOperation && slices.ContainsFunc(traces, func(t namedTrace) bool { return t.Binary }) {
		return 0
	}
	rate, burst, _ := j.parts()
	denominators := []*big.Int{rate.Denom(), burst.Denom()}
	for _, t := range traces {
		d, ok := t.Denominator()
		if !ok {
			return 0
		}
		denominators = append(denominators, big.NewInt(d))
	}
	scale := big.NewInt(1)
	for _, d := range denominators {
		scale.Mul(scale, new(big.Int).Quo(d, new(big.Int).GCD(nil, nil, scale, d)))
	}
	if !scale.IsInt64() {
		return 0
	}
	return scale.Int64()
}

// arithmetic turns the job's numbers into values of T, of which scale make 1.
type arithmetic[T minplus.Number] struct {
	name   string
	scale  int64
	values func(*trace.Trace) ([]T, error)
	amount func(*big.Rat) T
}

func exactArithmetic(scale int64) arithmetic[int64] {
	return arithmetic[int64]{
		name: fmt.Sprintf("exact, in units of %s", big.NewRat(1, scale).RatString()), scale: scale,
		values: func(t *trace.Trace) ([]int64, error) { return t.Scaled(scale) },
		amount: func(r *big.Rat) int64 {
			if n := new(big.Rat).Mul(r, big.NewRat(scale, 1)).Num(); n.IsInt64() {
				return n.Int64()
			}
			if r.Sign() < 0 {
				return -math.MaxInt64
			}
			return math.MaxInt64 // for minplus to refuse as an overflow
		},
	}
}

func floatArithmetic() arithmetic[float64] {
	return arithmetic[float64]{
		name: "float64", scale: 1,
		values: (*trace.Trace).Summable,
		amount: func(r *big.Rat) float64 {
			nearest, _ := r.Float64()
			return nearest
		},
	}
}
