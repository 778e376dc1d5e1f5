// Command gpuimg filters images, on an NVIDIA GPU where that is faster and with
// SIMD elsewhere.
//
//	gpuimg blur --sigma 4 in.png out.png
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/spf13/cobra"
)

const (
	exitFailed   = 1
	exitBadUsage = 2
)

// badUsage marks an error as the command line's fault, whatever its own kind.
type badUsage struct{ error }

func (badUsage) Is(target error) bool { return target == fault.ErrParameter }

// cleanUpTime is how long an interrupted command may take to stop. One that is
// blocked on a pipe never would, and it needs only to remove its temporary file.
const cleanUpTime = 300 * time.Millisecond

func main() {
	// A signal that the parent ignores, as nohup does, stays ignored.
	signals := append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
	ctx, _ := signal.NotifyContext(context.Background(), signals...)
	putOffCollection()
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// putOffCollection lets the heap reach 32 MiB before the first collection, so that most commands end without one.
func putOffCollection() {
	const percent = 800 // of the least goal, which is 4 MiB
	if usual := debug.SetGCPercent(percent); usual < 0 || usual > percent {
		debug.SetGCPercent(usual)
	} else {
		runtime.AddCleanup(new(*byte), func(usual int) { debug.SetGCPercent(usual) }, usual)
	}
}

// execute runs one command line and returns the exit status.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootFor(args, stdout)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetErr(stderr)
	done := make(chan error, 1)
	go func() { done <- executeRoot(ctx, root) }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(cleanUpTime):
			err = ctx.Err()
		}
	}

	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	if printError(stderr, err); errors.Is(err, fault.ErrParameter) {
		return exitBadUsage
	}
	return exitFailed
}

// printError writes one line, with the flag that lifts a limit.
func printError(stderr io.Writer, err error) {
	switch {
	case errors.Is(err, fault.ErrPixelLimit):
		err = fmt.Errorf("%w; raise --max-pixels", err)
	case errors.Is(err, fault.ErrMemoryLimit):
		err = fmt.Errorf("%w; raise --max-memory", err)
	}
	_, _ = fmt.Fprintln(stderr, "gpuimg:", strings.ReplaceAll(err.Error(), "\n", "; "))
}

// executeRoot marks every error that comes before a command starts as bad usage.
func executeRoot(ctx context.Context, root *cobra.Command) error {
	started := false
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		if started = true; cmd.Name() == cobra.ShellCompRequestCmd {
			offerChoices(root)
		}
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		return badUsage{fmt.Errorf("%s (see '%s --help')", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath())}
	}
	return err
}

// maintainerCommands is filled under the build tag manual.
var maintainerCommands []*cobra.Command

func newBareRoot(stdout io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:           "gpuimg",
		Short:         "Filter images, on an NVIDIA GPU where that is faster and with SIMD elsewhere",
		Example:       "  gpuimg blur --sigma 4 in.png out.png",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(stdout)
	return root
}

// rootFor leaves out the other commands where args name a filter or a chain and ask for no
// help, since declaring them all takes longer than filtering a thumbnail.
func rootFor(args []string, stdout io.Writer) *cobra.Command {
	mayAskHelp := func(arg string) bool {
		return strings.HasPrefix(arg, "--help") || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "h")
	}
	if len(args) == 0 || slices.ContainsFunc(args, mayAskHelp) {
		return newRoot(stdout)
	}
	root, catalogue := newBareRoot(stdout), filter.Catalogue()
	if i := slices.IndexFunc(catalogue, func(e filter.Entry) bool { return e.Name == args[0] }); i >= 0 {
		root.AddCommand(newEntryCommand(catalogue[i]))
	} else if args[0] == "run" {
		root.AddCommand(newRunCommand(""))
	} else {
		return newRoot(stdout)
	}
	return root
}

func newEntryCommand(entry filter.Entry) *cobra.Command {
	if entry.Name == "match" {
		return newMatchCommand(entry)
	}
	return newFilterCommand(entry)
}

func newRoot(stdout io.Writer) *cobra.Command {
	root, steps := newBareRoot(stdout), chainHelp()
	const filters, tools = "filters", "tools"
	root.AddGroup(&cobra.Group{ID: filters, Title: "Filters:"}, &cobra.Group{ID: tools, Title: "Tools:"})
	root.SetHelpCommandGroupID(tools)
	root.SetCompletionCommandGroupID(tools)
	add := func(group string, commands ...*cobra.Command) {
		for _, c := range commands {
			c.GroupID, c.Flags().SortFlags = group, false
			root.AddCommand(c)
		}
	}
	for _, entry := range filter.Catalogue() {
		add(filters, newEntryCommand(entry))
	}
	add(filters, newRunCommand(steps), newSatCommand())
	add(tools, newInfoCommand(), newMinplusCommand(), newBenchCommand(steps), newDevicesCommand(), newVersionCommand())
	add(tools, maintainerCommands...)

	// Left as cobra makes them, completion and help answer an unknown name with status 0.
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  source <(gpuimg completion bash)"
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, args []string) error {
		_, _, err := root.Find(args)
		return err
	}
	return root
}

// inAndMaybeOut accepts IN, and OUT if there is one.
func inAndMaybeOut(cmd *cobra.Command, args []string) error {
	return operands([]string{"IN", "OUT"}[:min(max(len(args), 1), 2)]...)(cmd, args)
}

// operands accepts exactly the named arguments.
func operands(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return fmt.Errorf("%s takes %d arguments (%s), not %d", cmd.Name(), len(names), strings.Join(names, " "), len(args))
		}
		return nil
	}
}
