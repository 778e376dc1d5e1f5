package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/spelling"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const filesHelp = "IN and OUT are PNG, JPEG, TIFF, GIF, BMP, WebP, PNM or .npy files, and may be the same; - is standard input or output.\n" +
	"With --out-dir there is no OUT, and IN is any number of files and folders."

// newFilterCommand derives a filter's command from its declaration.
func newFilterCommand(entry filter.Entry) *cobra.Command {
	params, build := entry.New()
	var j filterJob
	cmd := &cobra.Command{
		Use:     entry.Name + " [flags] IN OUT",
		Aliases: spelling.Aliases(entry.Name),
		Short:   entry.Summary,
		Long:    entry.Summary + ".\n\n" + filesHelp,
		Example: strings.TrimRight("  gpuimg "+entry.Name+" "+entry.Example, " ") + " in.png out.png",
		Args:    j.operands(),
		RunE: func(cmd *cobra.Command, args []string) error {
			f, err := build(j.files())
			if err != nil {
				return err
			}
			return j.run(cmd, f, args)
		},
	}
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(spelling.American(name))
	})
	for _, p := range params {
		addParam(cmd.Flags(), p)
	}
	j.addFlags(cmd.Flags())
	return cmd
}

func addParam(flags *pflag.FlagSet, p filter.Param) {
	flags.VarPF(p, p.Name, "", p.Help).NoOptDefVal = p.Implied
}

func newRunCommand(stepsHelp string) *cobra.Command {
	var j filterJob
	cmd := &cobra.Command{
		Use:     "run [flags] 'CHAIN' IN OUT",
		Short:   "Apply a chain of filters",
		Long:    "Apply a chain of filters.\n\n" + filesHelp + "\n\n" + stepsHelp,
		Example: "  gpuimg run 'gray | blur sigma=2 | edges method=canny' in.png out.png",
		Args:    j.operands("CHAIN"),
	}
	parse := addChainFlags(cmd.Flags(), &j.machine)
	j.addFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		chain, err := parse(args[0])
		if err != nil {
			return err
		}
		return j.run(cmd, chain, args[1:])
	}
	return cmd
}

// chainHelp lists every step with its parameters at their defaults.
func chainHelp() string {
	lines := []string{"A chain is steps separated by |. The steps, with their defaults:"}
	for _, entry := range filter.Catalogue() {
		line := "  " + entry.Name
		params, _ := entry.New()
		for _, p := range params {
			line += fmt.Sprintf(" %s=%s", p.Name, cmp.Or(p.String(), strings.ToUpper(p.Type())))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// addChainFlags adds the flags that set a parameter for a whole chain, and returns a parser that applies them.
func addChainFlags(flags *pflag.FlagSet, m *machine) func(text string) (filter.Chain, error) {
	shared := filter.SharedParams()
	for _, p := range shared {
		p.Help = "for steps that do not say, " + p.Help
		addParam(flags, p)
	}
	return func(text string) (filter.Chain, error) {
		var defaults []string
		for _, p := range shared {
			if flags.Changed(p.Name) {
				defaults = append(defaults, p.Name+"="+p.String())
			}
		}
		return filter.Parser{Defaults: defaults, Files: m.files()}.Parse(text)
	}
}
