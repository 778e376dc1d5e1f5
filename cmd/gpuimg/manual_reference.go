//go:build manual

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/filter"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const referenceHead = `<!-- Written by "make generate" from the commands in cmd/gpuimg. Do not edit. -->
# Command reference

[Command line](command.md) explains chains, regions, batches and depth, and [Filters](filters.md) what each filter computes.

`

// flagRow is a flag as the reference states it.
type flagRow struct{ name, value, initial, help string }

// section is a part of the reference, with the flags that were first stated there.
type section struct {
	title string
	rows  []flagRow
}

func (s section) link() string {
	return fmt.Sprintf("[%s](#%s)", s.title, strings.ReplaceAll(s.title, " ", "-"))
}

// referencePage states each flag once, and refers to that place afterwards.
type referencePage struct {
	strings.Builder
	sections []section
}

func reference(root *cobra.Command) string {
	commands := slices.DeleteFunc(commandsUnder(root), func(c *cobra.Command) bool { return c.Parent().Name() == "completion" })
	var page referencePage
	page.WriteString(referenceHead + "| Command | Does |\n|---|---|\n")
	for _, cmd := range commands {
		fmt.Fprintf(&page, "| %s | %s |\n", section{title: title(cmd)}.link(), escape(cmd.Short))
	}

	var common, kernel pflag.FlagSet
	new(filterJob).addFlags(&common)
	for _, p := range filter.SharedParams() {
		addParam(&kernel, p)
	}
	page.WriteString("\n## Common flags\n\n" + filesHelp + "\n")
	page.addFlags("common flags", &common)
	page.WriteString("\n## Kernel flags\n")
	page.addFlags("kernel flags", &kernel)

	for _, cmd := range commands {
		page.addCommand(cmd)
	}
	return page.String()
}

func title(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "gpuimg ") }

func (p *referencePage) addCommand(cmd *cobra.Command) {
	fmt.Fprintf(p, "\n## %s\n\n    %s\n", title(cmd), strings.TrimSpace(cmd.Example))
	if _, operands, _ := strings.Cut(cmd.Use, "[flags] "); operands != "" && operands != "IN OUT" {
		fmt.Fprintf(p, "\nIts arguments are `%s`.\n", operands)
	}
	p.addFlags(title(cmd), cmd.Flags())
}

func (p *referencePage) addFlags(title string, flags *pflag.FlagSet) {
	rows := flagRows(flags)
	var others []string
	for i, earlier := range p.sections {
		var names []string
		rows = slices.DeleteFunc(rows, func(row flagRow) bool {
			stated := slices.Contains(earlier.rows, row)
			if stated {
				names = append(names, "`"+row.name+"`")
			}
			return stated
		})
		if isCommon := i == 0; isCommon && len(names) == len(earlier.rows) {
			others = append(others, "all "+earlier.link())
		} else if len(names) > 0 {
			others = append(others, strings.Join(names, ", ")+" as under "+earlier.link())
		}
	}
	p.addTable(rows)
	if len(others) > 0 {
		fmt.Fprintf(p, "\nIt takes %s.\n", strings.Join(others, ", and "))
	}
	p.sections = append(p.sections, section{title, rows})
}

func (p *referencePage) addTable(rows []flagRow) {
	if len(rows) > 0 {
		p.WriteString("\n| Flag | Default | Meaning |\n|---|---|---|\n")
	}
	for _, row := range rows {
		fmt.Fprintf(p, "| `%s` | %s | %s |\n", escape(strings.TrimSpace(row.name+" "+strings.ToUpper(row.value))), row.initial, escape(row.help))
	}
}

func flagRows(flags *pflag.FlagSet) []flagRow {
	var rows []flagRow
	flags.SortFlags = false
	flags.VisitAll(func(f *pflag.Flag) {
		row := flagRow{name: "--" + f.Name, initial: f.DefValue}
		if row.value, row.help = pflag.UnquoteUsage(f); f.NoOptDefVal != "" {
			row.value, row.initial = "", ""
		}
		if f.Shorthand != "" {
			row.help += "; also -" + f.Shorthand
		}
		rows = append(rows, row)
	})
	return rows
}

// escape keeps text from being read as Markdown in a table.
func escape(text string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace(text)
}
