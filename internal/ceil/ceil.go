// Package ceil rounds counts up. A count is not negative, and a step is positive.
package ceil

// Div returns how many steps cover n.
func Div(n, step int) int { return (n + step - 1) / step }

// To returns the least multiple of step that is at least n.
func To(n, step int) int { return Div(n, step) * step }
