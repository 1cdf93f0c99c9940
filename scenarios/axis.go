package scenarios

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/text/units"
)

// setAxis does --set sweep.PATH=VALUES. It takes the place of an axis with the same keys.
func (o override) setAxis(root *node, path, text string) {
	values := o.value
	if values.kind != listKind {
		var err error
		if values, err = commaList(text, values); err != nil {
			o.failf("%v", err)
			return
		}
	}
	if root.child(sweepKey) == nil {
		root.add(sweepKey, &node{kind: tableKind, at: o.at})
	}
	own := new(decoder).targets(root, path, o.at)
	for _, axis := range slices.Clone(axesOf(root)) {
		other := new(decoder).targets(root, axis.key, o.at)
		if strings.EqualFold(axis.key, path) || len(own) > 0 && slices.EqualFunc(own, other, slices.Equal) {
			root.child(sweepKey).remove(axis.key)
		}
	}
	root.child(sweepKey).add(path, values.placed(o.at))
}

// pin takes out of the sweep the axes that a plain override is about to settle.
func (o override) pin(root *node) {
	for _, axis := range slices.Clone(axesOf(root)) {
		own, swept := new(decoder).targets(root, o.path, o.at), new(decoder).targets(root, axis.key, o.at)
		switch {
		case len(swept) > 0 && countWithin(swept, own) == len(swept):
			root.child(sweepKey).remove(axis.key)
		case overlap(own, swept):
			o.failf("this is only part of what the sweep varies; pin all of %s, or sweep a narrower path", axis.key)
		}
	}
}

var (
	commaInNumber = regexp.MustCompile(`\d,\d`)
	smallIntegers = regexp.MustCompile(`^\d{1,2}(, *\d{1,2})*$`)
	leadingZero   = regexp.MustCompile(`,0\d`)
)

// commaList reads values that are not a TOML list: 64MB,128MB, or [1 min, 5 min] from a shell that
// took the quotes. whole is the text as one value.
func commaList(text string, whole *node) (*node, error) {
	if whole.kind == tableKind {
		return listNode([]*node{whole}, (*node).clone), nil
	}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	} else if whole.kind == textKind {
		text = whole.text // without any quotes around it all
	}
	if strings.TrimSpace(text) == "" {
		return &node{kind: listKind}, nil
	}
	items := strings.Split(text, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	switch {
	case strings.ContainsAny(text, "{}[]") || slices.Contains(items, ""):
		return nil, errors.New(`write the values as a,b or as a TOML list, like ["1 min", "5 min"]`)
	case commaInNumber.MatchString(text) && !smallIntegers.MatchString(text) && (leadingZero.MatchString(text) || !rising(items)):
		return nil, errors.New(`a comma here could be part of a number; put a space after each comma between values, and none inside a value`)
	}
	return listNode(items, overrideValue), nil
}

// rising holds for 100,200,400, and not for the pieces of 1,500,2,500.
func rising(items []string) bool {
	numbers := readAll(items, units.Number)
	return numbers != nil && slices.IsSorted(numbers)
}

// describeAxis takes each value as the resolved scenario has it, where "5m" is no longer either
// minutes or millions, and "60 s" is "1 min".
func (d *decoder) describeAxis(axis *node, understood []*node, isOption bool) Axis {
	a := Axis{Path: axis.key, Values: valuesOf(axis)}
	texts := slices.Clone(a.Values)
	for i, n := range understood {
		if n != nil && n.scalar() {
			texts[i] = n.text
		} else if n != nil {
			texts[i] = inline(n)
		}
	}
	a.Numbers, a.Unit = quantities(texts, isOption)
	for i, value := range axis.children {
		first := slices.IndexFunc(texts, func(text string) bool { return strings.EqualFold(text, texts[i]) })
		if a.Numbers != nil {
			first = slices.Index(a.Numbers, a.Numbers[i])
		}
		if first < i {
			d.errs = append(d.errs, value.at.errorf(sweepKey+"."+axis.key, "%q repeats the value %q", a.Values[i], a.Values[first]))
		}
	}
	return a
}

// quantities reads texts as numbers of one unit, if they all are.
func quantities(texts []string, isOption bool) (numbers []float64, unit string) {
	sizes := readAll(texts, func(text string) (float64, error) {
		bytes, err := units.Size(text)
		return float64(bytes), err
	})
	seconds := readAll(texts, func(text string) (float64, error) {
		d, err := units.Duration(text)
		return d.Seconds(), err
	})
	type reading struct {
		numbers []float64
		unit    string
	}
	readings := []reading{
		{readAll(texts, units.Number), metrics.Count},
		{sizes, metrics.Bytes},
		{seconds, metrics.Seconds},
		{readAll(texts, units.Share), "share"},
		{readAll(texts, rateOf(false, "")), "rows/s"},
		{readAll(texts, rateOf(true, "")), "bytes/s"},
	}
	// An option's value stays as it was written, and only its system knows what "5m" is.
	if isOption && slices.ContainsFunc(texts, hasUnit) {
		if readings = readings[1:3]; sizes != nil && seconds != nil {
			return nil, ""
		}
	}
	for _, reading := range readings {
		if reading.numbers != nil {
			return reading.numbers, reading.unit
		}
	}
	return nil, ""
}

func hasUnit(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// readAll returns nil unless every text can be read.
func readAll(texts []string, parse parser[float64]) (numbers []float64) {
	for _, text := range texts {
		x, err := parse(text)
		if err != nil {
			return nil
		}
		numbers = append(numbers, x)
	}
	return numbers
}
