package main

import (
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

// choices returns the names that a flag takes, or nil if its value is not one of a list.
func choices(f *pflag.Flag) []string {
	if value, ok := f.Value.(interface{ Choices() []string }); ok {
		return value.Choices()
	}
	return nil
}
