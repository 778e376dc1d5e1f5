// Package spelling lets users type the names of filters, flags and values the
// British way. The names themselves are American, as in Go's image packages.
package spelling

var names = [...]struct{ american, british string }{
	{"center", "centre"},
	{"color", "colour"},
	{"gray", "grey"},
	{"normalize", "normalise"},
	{"renormalize", "renormalise"},
	{"sigma-color", "sigma-colour"},
}

// American returns the name that a word stands for: itself, unless it is British.
func American(word string) string {
	for _, n := range names {
		if n.british == word {
			return n.american
		}
	}
	return word
}

// Aliases returns the other spellings of a name.
func Aliases(name string) []string {
	for _, n := range names {
		if n.american == name {
			return []string{n.british}
		}
	}
	return nil
}
