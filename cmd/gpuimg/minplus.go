package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/gpuimg/gpuimg/internal/trace"
	"github.com/gpuimg/gpuimg/minplus"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// curveOperation is a subcommand of minplus.
type curveOperation string

const (
	convOperation     curveOperation = "conv"
	deconvOperation   curveOperation = "deconv"
	envelopeOperation curveOperation = "envelope"
	boundsOperation   curveOperation = "bounds"
)

// curveJob is one run of a minplus subcommand.
type curveJob struct {
	machine
	reporting
	formula
	operation             curveOperation
	reading               trace.Options
	fTail, gTail          minplus.Tail
	cumulate, full, force bool
	format, plotPath      string
	gColumn               string
	// inPaths are F and, if it is a file, G.
	inPaths []string
	outPath string
}

func newMinplusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "minplus",
		Short: "Convolve traces in min-plus algebra, and bound backlog and delay",
		Long: "Min-plus convolution and deconvolution of cumulative traces, and the bounds of network calculus.\n\n" +
			"A trace has one number for each slot t = 0, 1, 2 and so on, as text, CSV or a 1-D .npy array.",
		Example: "  gpuimg minplus bounds --rate 1500 --latency 3 trace.csv",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newCurveCommand(convOperation, "F G [OUT]", "Write the least f(s) + g(t-s): the departures of arrivals F from a server G", "--rate 1500 --latency 3 trace.csv out.csv"),
		newCurveCommand(deconvOperation, "F G [OUT]", "Write the greatest f(t+u) - g(u): for an envelope F, that of what leaves a server G", "trace.csv service.csv out.npy"),
		newCurveCommand(envelopeOperation, "F [OUT]", "Write the most that a trace grows in any t slots", "--plot envelope.png trace.csv out.csv"),
		newCurveCommand(boundsOperation, "F G", "Print the worst backlog and delay of arrivals F at a server G", "--rate 1500 --latency 3 trace.csv"),
	)
	return cmd
}

func newCurveCommand(operation curveOperation, usage, short, example string) *cobra.Command {
	j := curveJob{operation: operation, fTail: minplus.Held}
	cmd := &cobra.Command{
		Use:     fmt.Sprintf("%s [flags] %s", operation, usage),
		Short:   short,
		Long:    short + ".\n\nA tail says what follows a curve's last sample: unknown values (open), that sample (held) or infinity (window).",
		Example: fmt.Sprintf("  gpuimg minplus %s %s", operation, example),
		Args:    j.takeOperands,
		RunE:    func(cmd *cobra.Command, _ []string) error { return j.run(cmd) },
	}
	if operation != envelopeOperation {
		cmd.Long += "\nWith --rate, leave out G."
	}
	j.addFlags(cmd.Flags())
	return cmd
}

func (j *curveJob) addFlags(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.BoolVar(&j.cumulate, "cumulate", false, "F holds counts per slot: use their running total, which is 0 at t = 0")
	flags.StringVar(&j.reading.Column, "column", "", "F's column of values, by name or from 1, where a file has several")
	flags.BoolVar(&j.reading.IgnoreTime, "ignore-time", false, "make each row a slot, whatever its time column says")
	flags.BoolVar(&j.reading.DecimalComma, "decimal-comma", false, "read 2,5 as one number even where it stands alone on its line")
	flags.Var(choiceOf(&j.fTail, "held", parseTail, tailNames...), "f-tail", "what follows F: open, held or window")
	if j.operation != envelopeOperation {
		flags.StringVar(&j.gColumn, "g-column", "", "G's column of values, by name or from 1")
		flags.Var(choiceOf(&j.gTail, "open", parseTail, tailNames...), "g-tail", "what follows G: open, held or window")
		j.formula.addFlags(flags)
	}
	if j.operation == boundsOperation {
		flags.BoolVar(&j.json, "json", false, "print the bounds as JSON")
	} else {
		flags.BoolVar(&j.full, "full", false, "write the result of plain finite vectors, also where it is not exact")
		flags.Var(choiceOf(&j.format, "", parseCurveFormat, "csv", "npy"), "format", "output format: csv or npy (default by OUT's extension, or csv)")
	}
	flags.StringVar(&j.plotPath, "plot", "", "draw the curves in a .png or .svg file")
	flags.BoolVar(&j.force, "force", false, "let the output replace a trace")
	flags.BoolVar(&j.explain, "explain", false, "print the device, the arithmetic and the method")
	flags.BoolVarP(&j.quiet, "quiet", "q", false, "print no notes and no progress bar")
	j.addDeviceFlags(flags)
}

var tailNames = []string{"open", "held", "window"}

func parseTail(text string) (minplus.Tail, error) {
	for _, tail := range []minplus.Tail{minplus.Open, minplus.Held, minplus.Window} {
		if text == tail.String() {
			return tail, nil
		}
	}
	return 0, errors.New("give open, held or window")
}

func (j *curveJob) takeOperands(cmd *cobra.Command, args []string) error {
	names := []string{"F"}
	switch {
	case j.rate == nil && (j.latency != nil || j.burst != nil):
		return errors.New("--latency and --burst need --rate")
	case j.rate != nil && cmd.Flags().Changed("g-tail"):
		return errors.New("--rate gives a curve that is known for every t, so leave out --g-tail")
	case j.rate != nil && j.gColumn != "":
		return errors.New("--rate takes the place of G, so leave out --g-column")
	case j.rate == nil && j.operation != envelopeOperation && len(args) == 1:
		return fmt.Errorf("%s needs G, or --rate", j.operation)
	case j.rate == nil && j.operation != envelopeOperation:
		names = append(names, "G")
	}
	inputs := len(names)
	if j.outPath = standardStream; len(args) > inputs && j.operation != boundsOperation {
		names, j.outPath = append(names, "OUT"), args[inputs]
	}
	if err := operands(names...)(cmd, args); err != nil {
		return err
	}
	if j.inPaths = args[:inputs]; slices.Equal(j.inPaths, []string{standardStream, standardStream}) {
		return errors.New("only one of F and G can be standard input")
	}
	return j.checkFormats()
}

func (j *curveJob) run(cmd *cobra.Command) error {
	if err := j.protectTraces(); err != nil {
		return err
	}
	if err := cmp.Or(checkWritable(j.outPath), checkWritable(j.plotPath)); err != nil {
		return err
	}
	defer limitCores(j.threads)()
	traces, err := j.readTraces(cmd)
	if err != nil {
		return err
	}
	dev, release, err := j.open()
	if err != nil {
		return err
	}
	defer func() { _ = release() }()
	err = j.calculate(cmd, dev, traces)
	if errors.Is(err, minplus.ErrNoExactRange) {
		return fmt.Errorf("%w; change --f-tail or --g-tail, or give --full for the result of plain finite vectors", err)
	}
	return err
}

// limitCores applies --threads to the passes that package minplus makes outside the device.
func limitCores(threads int) (restore func()) {
	before := runtime.GOMAXPROCS(0)
	if threads <= 0 || threads >= before {
		return func() {}
	}
	runtime.GOMAXPROCS(threads)
	return func() { runtime.GOMAXPROCS(before) }
}
