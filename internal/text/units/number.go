// Package units reads and prints quantities: counts, sizes, durations, shares and rates.
//
// The parsers take what people write, in any letter case, and refuse a form with two meanings
// rather than guess. Their results are finite and never negative, and their errors quote the
// value and show a good one. Sizes are binary. The Exact printers give text that parses back to
// the same value; the Format printers round, for people.
package units

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
)

// maxText bounds the work of the exact arithmetic.
const maxText = 100

var (
	errNoNumber = errors.New("it does not start with a number")
	errTooLarge = errors.New("it is too large")
	errTooSmall = errors.New("it is too small")

	numeral    = regexp.MustCompile(`^((?:\d{1,3}(?:[ '’]\d{3})+|\d+(?:_\d+)*)(?:[.,]\d+)*|\.\d+)(e[+-]?\d{1,3})?`)
	span       = regexp.MustCompile(`\d[a-z% ]*(?:[-–—~]|\.\.| to | or ) ?\d`)
	exponent   = regexp.MustCompile(`(\d)e[+-]`)
	commaGroup = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	pointGroup = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`)
	spacers    = strings.NewReplacer("_", "", " ", "", "'", "", "’", "")
)

// parse tidies text for read, and words its error for a kind of quantity.
func parse[T any](text, kind, example string, read func(string) (T, error)) (value T, err error) {
	tidy := strings.Join(strings.Fields(strings.ToLower(text)), " ")
	tidy = strings.TrimSuffix(strings.TrimLeft(tidy, "~≈+ "), "+")
	switch {
	case len(text) > maxText:
		text, err = text[:maxText/4]+"...", errors.New("it is too long")
	case tidy == "":
		err = errors.New("it is empty")
	case strings.HasPrefix(tidy, "-"), strings.HasPrefix(tidy, "−"):
		err = errors.New("it is negative")
	case span.MatchString(exponent.ReplaceAllString(tidy, "$1")):
		err = errors.New("it is a range, so pick one value")
	default:
		value, err = read(tidy)
	}
	if err != nil {
		var zero T
		return zero, fmt.Errorf("cannot read %q as %s: %w; write it like %s", text, kind, err, example)
	}
	return value, nil
}

// figure is a number as written. What a comma means in it depends on the unit that follows.
type figure struct{ digits, exponent string }

// cutFigure splits text after its leading number. A "+" for "or more" is dropped.
func cutFigure(text string) (f figure, rest string, err error) {
	m := numeral.FindStringSubmatch(text)
	if m == nil {
		return figure{}, "", errNoNumber
	}
	return figure{spacers.Replace(m[1]), m[2]}, strings.TrimLeft(text[len(m[0]):], "+ "), nil
}

// times returns the figure multiplied by scale, exactly. Whole says that it counts things which
// have no fractions, so that "1,500" can only be fifteen hundred.
func (f figure) times(scale int64, whole bool) (*big.Rat, error) {
	digits := f.digits
	marks := strings.Count(digits, ",") + strings.Count(digits, ".")
	switch {
	case commaGroup.MatchString(digits):
		if marks == 1 && !whole {
			return nil, f.ambiguous(",")
		}
		digits = strings.ReplaceAll(digits, ",", "")
	case marks > 1 && pointGroup.MatchString(digits):
		digits = strings.ReplaceAll(digits, ".", "")
	}
	r, ok := new(big.Rat).SetString(strings.Replace(digits, ",", ".", 1) + f.exponent)
	if !ok {
		return nil, fmt.Errorf("%q is not a number", f.digits)
	}
	return r.Mul(r, big.NewRat(scale, 1)), nil
}

func (f figure) ambiguous(mark string) error {
	fraction := strings.TrimRight(strings.Replace(f.digits, mark, ".", 1), "0")
	return fmt.Errorf("%s could be %s or %s, so use one of those",
		f.digits, strings.Replace(f.digits, mark, "", 1), strings.TrimSuffix(fraction, "."))
}

// integer returns the figure multiplied by scale. Without a multiplier it has to be whole.
func (f figure) integer(scale int64) (*big.Rat, error) {
	// Much of the world writes half a million as "500.000", which must not pass for 500.
	if scale == 1 && f.exponent == "" && len(f.digits) <= len("999.999") && pointGroup.MatchString(f.digits) &&
		!strings.Contains(f.digits, ",") {
		return nil, f.ambiguous(".")
	}
	r, err := f.times(scale, scale == 1)
	if err == nil && scale == 1 && !r.IsInt() {
		return nil, errNotWhole
	}
	return r, err
}

var errNotWhole = errors.New("it is not a whole number")

// toInt rounds to the nearest integer, but never to zero.
func toInt(r *big.Rat) (int64, error) {
	half := new(big.Rat).Add(r, big.NewRat(1, 2))
	n := new(big.Int).Quo(half.Num(), half.Denom())
	switch {
	case !n.IsInt64():
		return 0, errTooLarge
	case n.Sign() == 0 && r.Sign() != 0:
		return 0, errTooSmall
	}
	return n.Int64(), nil
}

func toFloat(r *big.Rat) (float64, error) {
	x, _ := r.Float64()
	switch {
	case math.IsInf(x, 0):
		return 0, errTooLarge
	case x == 0 && r.Sign() != 0:
		return 0, errTooSmall
	}
	return x, nil
}
