//go:build manual

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// The tag keeps these commands, and the Markdown converter that they need, out of the product.
func init() {
	cobra.EnableCommandSorting = false // the catalogue keeps families together
	maintainerCommands = []*cobra.Command{{
		Use:   "reference FILE",
		Short: "Write the command reference as Markdown",
		Args:  operands("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return os.WriteFile(args[0], []byte(reference(cmd.Root())), 0o666)
		},
		Hidden: true,
	}, {
		Use:   "manual FOLDER",
		Short: "Write man pages and shell completions",
		Args:  operands("FOLDER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return errors.Join(writeCompletions(cmd.Root(), filepath.Join(args[0], "completions")), writeManPages(cmd.Root(), filepath.Join(args[0], "man", "man1")))
		},
		Hidden: true,
	}}
}

func writeCompletions(root *cobra.Command, folder string) error {
	return errors.Join(
		os.MkdirAll(folder, 0o777),
		root.GenBashCompletionFileV2(filepath.Join(folder, "gpuimg.bash"), true),
		root.GenZshCompletionFile(filepath.Join(folder, "_gpuimg")),
		root.GenFishCompletionFile(filepath.Join(folder, "gpuimg.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(folder, "gpuimg.ps1")),
	)
}

func writeManPages(root *cobra.Command, folder string) error {
	for _, cmd := range append(commandsUnder(root), root) {
		cmd.DisableAutoGenTag = true
		// The text is read as Markdown, in which a list of steps keeps its lines only as a code block.
		cmd.Long = strings.NewReplacer(":\n  ", ":\n\n    ", "\n  ", "\n    ").Replace(cmd.Long)
	}
	return errors.Join(os.MkdirAll(folder, 0o777), doc.GenManTree(root, &doc.GenManHeader{Source: "gpuimg", Manual: "gpuimg manual"}, folder))
}

// commandsUnder lists the commands that help shows, each before its own.
func commandsUnder(parent *cobra.Command) []*cobra.Command {
	var all []*cobra.Command
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			all = append(append(all, cmd), commandsUnder(cmd)...)
		}
	}
	return all
}
