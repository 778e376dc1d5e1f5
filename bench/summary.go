package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// summary judges a survey: its geometric mean, and the rows that are slower than their fastest peer, worst first.
func summary(all []result) string {
	compared := slices.DeleteFunc(slices.Clone(all), func(r result) bool { return r.speedup("") == 0 })
	if len(compared) == 0 {
		return ""
	}
	slices.SortStableFunc(compared, func(a, b result) int { return cmp.Compare(a.speedup(""), b.speedup("")) })
	logs, slower, list := 0.0, 0, ""
	for _, r := range compared {
		logs += math.Log(r.speedup(""))
		if r.speedup("") < 1 {
			slower++
			list += fmt.Sprintf("- %s %s\n", ratio(r.speedup("")), r.row.name())
		}
	}
	mean := math.Exp(logs / float64(len(compared)))
	return fmt.Sprintf("\n%d of %d rows have a peer. %s. %s.\n\n%s", len(compared), len(all),
		verdict(mean >= 3, "A geometric mean of 3x", ratio(mean)), verdict(slower == 0, "None slower than its peer", fmt.Sprint(slower)), list)
}
