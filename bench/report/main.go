// Command report condenses the tables that bench prints for its surveys into survey.md and
// the chart survey.svg, in the current folder, and lists the cells that are slower than
// their peer, worst first. Each argument names a run and its file:
//
//	go run ../bench/report 'H100=gpu.md' '2 cores=cpu.md'
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

func main() {
	if err := report(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "report:", err)
		os.Exit(1)
	}
}

func report(arguments []string) error {
	if len(arguments) == 0 {
		return errors.New("give NAME=FILE for each run")
	}
	var runs []run
	for _, argument := range arguments {
		name, path, _ := strings.Cut(argument, "=")
		table, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("%s: %w", argument, err)
		}
		r, err := parse(name, string(table))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		runs = append(runs, r)
		for _, c := range r.slower() {
			fmt.Printf("%.2fx %s: %s, %s %s\n", c.ratio, name, c.work, c.picture, c.size)
		}
	}
	return errors.Join(os.WriteFile("survey.md", []byte(page(runs)), 0o644), os.WriteFile("survey.svg", []byte(chart(runs)), 0o644))
}
