package filter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/spelling"
)

// Parse reads a chain such as "blur sigma=2 | blur sigma=8,0 border=wrap linear".
//
// Steps are separated by |. Each is a name from the [Catalogue] and then
// name=value pairs; a switch needs no value, and a value with spaces goes in
// quotes. Parse opens no files; a [Parser] can.
func Parse(text string) (Chain, error) { return Parser{}.Parse(text) }

// Parser reads chains as [Parse] does, with more at hand.
type Parser struct {
	// Defaults holds name=value pairs for every step that has such a parameter and does not set it.
	Defaults []string
	Files    Files
}

// Parse reads one chain.
func (parser Parser) Parse(text string) (Chain, error) {
	steps, err := split(text)
	if err != nil {
		return nil, err
	}
	chain := make(Chain, len(steps))
	for i, words := range steps {
		if chain[i], err = parser.step(words); err != nil {
			return nil, err
		}
	}
	return chain, nil
}

var (
	// A quote matches alone only when it has no partner.
	tokenPattern  = regexp.MustCompile(`(?:[^\s|"']|"[^"]*"|'[^']*')+|\S`)
	quotedPattern = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
)

// split returns the words of each step, without their quotes.
func split(text string) ([][]string, error) {
	steps := [][]string{nil}
	for _, token := range tokenPattern.FindAllString(text, -1) {
		switch last := len(steps) - 1; token {
		case "|":
			steps = append(steps, nil)
		case `"`, "'":
			return nil, fmt.Errorf("%w: a %s in the chain is never closed", fault.ErrParameter, token)
		default:
			steps[last] = append(steps[last], quotedPattern.ReplaceAllString(token, "$1$2"))
		}
	}
	return steps, nil
}

func (parser Parser) step(words []string) (Filter, error) {
	if len(words) == 0 {
		return nil, fmt.Errorf("%w: the chain has an empty step; write steps such as 'blur sigma=2', with | between them", fault.ErrParameter)
	}
	entry, err := find(Catalogue(), func(e Entry) string { return e.Name }, words[0], "filter")
	if err != nil {
		return nil, err
	}
	params, build := entry.New()
	applies := func(pair string) bool {
		return slices.ContainsFunc(params, func(p Param) bool { return strings.HasPrefix(pair, p.Name+"=") })
	}
	pairs := slices.DeleteFunc(slices.Clone(parser.Defaults), func(pair string) bool { return !applies(pair) })
	for _, pair := range append(pairs, words[1:]...) {
		if err := setPair(params, pair); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return build(parser.Files)
}

func setPair(params []Param, pair string) error {
	name, value, hasValue := strings.Cut(pair, "=")
	p, err := find(params, func(p Param) string { return p.Name }, name, "parameter")
	if err != nil {
		return err
	}
	if !hasValue {
		if value = p.Implied; value == "" {
			return fmt.Errorf("%w: %s needs a value, as in %s=%s", fault.ErrParameter, name, name, cmp.Or(p.String(), strings.ToUpper(p.kind)))
		}
	}
	if p.Set(value) != nil {
		return p.refuse(strconv.Quote(value))
	}
	return nil
}

// find returns the item with the given name, or an error that lists the names there are.
func find[T Entry | Param](items []T, nameOf func(T) string, name, noun string) (T, error) {
	names := make([]string, len(items))
	for i, item := range items {
		if names[i] = nameOf(item); names[i] == spelling.American(name) {
			return item, nil
		}
	}
	var none T
	return none, fmt.Errorf("%w: there is no %s %q; choose from: %s", fault.ErrParameter, noun, name, cmp.Or(strings.Join(names, ", "), "none"))
}
