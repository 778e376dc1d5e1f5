package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// offerChoices lets shells complete the values of the flags of cmd and of the commands under it.
func offerChoices(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		// The only errors are for a flag that is unknown or is offered twice.
		_ = cmd.RegisterFlagCompletionFunc(f.Name, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			if names := choices(f); len(names) > 0 {
				return names, cobra.ShellCompDirectiveNoFileComp
			}
			if f.Value.Type() == "folder" {
				return nil, cobra.ShellCompDirectiveFilterDirs
			}
			return nil, cobra.ShellCompDirectiveDefault
		})
	})
	for _, sub := range cmd.Commands() {
		offerChoices(sub)
	}
}

// choices returns the names that end a flag's help, as in "what follows F: open, held or window",
// less any that only stand for a value, as gpu:N does. It changes the flag's value.
func choices(f *pflag.Flag) []string {
	list := regexp.MustCompile(`: ((?:[\w:]+(?:, | or ))+[\w:]+)(?: \(.*\))?$`).FindStringSubmatch(f.Usage)
	if list == nil {
		return nil
	}
	names := strings.Split(strings.Replace(list[1], " or ", ", ", 1), ", ")
	return slices.DeleteFunc(names, func(name string) bool { return f.Value.Set(name) != nil })
}
