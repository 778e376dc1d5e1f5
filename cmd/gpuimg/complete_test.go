package main

import (
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// offered returns what a shell is told after a command line: the values, and then cobra's directive.
func offered(t *testing.T, line string) string {
	t.Helper()
	return strings.Join(strings.Fields(succeed(t, cobra.ShellCompRequestCmd+" "+line, "").stdout), " ")
}

func TestShellsAreOfferedAFlagsChoices(t *testing.T) {
	const noFiles, files, folders = " :4", ":0", ":16"
	for line, want := range map[string]string{
		"blur --border":         strings.Join(kernels.BorderNames(), " ") + noFiles,
		"deblur --method":       "wiener rl" + noFiles,
		"run --device":          "auto cpu gpu" + noFiles,
		"box --depth":           "1 8 16 float" + noFiles,
		"minplus conv --format": "csv npy" + noFiles,
		"blur --mask":           files,
		"blur --out-dir":        folders,
	} {
		if got := offered(t, line); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestEveryFlagThatTakesANameHasChoices(t *testing.T) {
	for _, cmd := range newRoot(nil).Commands() {
		for _, c := range append(cmd.Commands(), cmd) {
			c.Flags().VisitAll(func(f *pflag.Flag) {
				if f.Value.Type() == "name" && len(choices(f)) < 2 {
					t.Errorf("%s --%s: it offers %q", c.Name(), f.Name, choices(f))
				}
				for _, name := range choices(f) {
					if err := f.Value.Set(name); err != nil || !strings.Contains(f.Usage, name) {
						t.Errorf("%s --%s offers %s: %v; its help is %q", c.Name(), f.Name, name, err, f.Usage)
					}
				}
			})
		}
	}
}
