package main

import (
	"fmt"
	"slices"
	"strings"
)

const introduction = `# Survey

Every filter on every kind of picture and size. [Performance](performance.md#the-survey) gives the method, and
` + "`bench/report`" + ` writes this page. A cell is gpuimg's time in ms and then, if a peer does that work, the fastest peer's
time over gpuimg's. Ratios below 1 are bold.

| Run | Size | Cells with a peer | Geometric mean | Slower than the peer | Least |
|---|---|--:|--:|--:|--:|
`

func page(runs []run) string {
	var summary, tables strings.Builder
	for _, r := range runs {
		summary.WriteString(summaryLine(r.name, "all", r))
		fmt.Fprintf(&tables, "\n## %s\n", r.name)
		for _, part := range r.bySize() {
			summary.WriteString(summaryLine("", part.name, part))
			tables.WriteString("\n" + matrix(part))
		}
	}
	return introduction + summary.String() + tables.String()
}

func summaryLine(name, size string, r run) string {
	ratios := r.ratios()
	if ratios == nil {
		return ""
	}
	return fmt.Sprintf("| %s | %s | %d | %.2fx | %d | %.2fx |\n", name, size, len(ratios), geometricMean(ratios), len(r.slower()), ratios[0])
}

func matrix(r run) string {
	pictures := r.distinct(func(c cell) string { return c.picture })
	lines := []string{"| " + r.name + " | " + strings.Join(pictures, " | ") + " |", "|---|" + strings.Repeat("--:|", len(pictures))}
	for _, work := range r.distinct(func(c cell) string { return c.work }) {
		texts := make([]string, len(pictures))
		for _, c := range r.cells {
			if c.work == work {
				texts[slices.Index(pictures, c.picture)] = c.String()
			}
		}
		lines = append(lines, "| "+work+" | "+strings.Join(texts, " | ")+" |")
	}
	return strings.Join(lines, "\n") + "\n"
}

func (c cell) String() string {
	switch {
	case c.ratio == 0:
		return c.time
	case c.ratio < 1:
		return fmt.Sprintf("%s, **%.2fx**", c.time, c.ratio)
	}
	return fmt.Sprintf("%s, %.1fx", c.time, c.ratio)
}
