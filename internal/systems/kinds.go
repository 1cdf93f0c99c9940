package systems

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wabench/wabench/internal/text/suggest"
	"github.com/wabench/wabench/internal/text/units"
)

// kind parses an option's text into its value and its usual spelling.
type kind func(text string) (value any, canonical string, err error)

// count is a kind of int that fits Java's.
func count(least int64) kind { return countUpTo(least, math.MaxInt32) }

func countUpTo(least, most int64) kind {
	return func(text string) (any, string, error) {
		n, err := units.Count(text)
		if err == nil && (n < least || n > most) {
			err = fmt.Errorf("%s is not from %d to %d", text, least, most)
		}
		return int(n), strconv.FormatInt(n, 10), err
	}
}

// orMinusOne lets a kind of int be -1 too.
func orMinusOne(others kind) kind {
	return func(text string) (any, string, error) {
		if text == "-1" {
			return -1, text, nil
		}
		return others(text)
	}
}

// size is a kind of int64.
func size(least int64) kind {
	return func(text string) (any, string, error) {
		n, err := units.Size(text)
		if err == nil && n < least {
			err = fmt.Errorf("%s is less than %s", text, units.ExactSize(least))
		}
		return n, units.ExactSize(n), err
	}
}

// share is a kind of float64 above 0 and up to 1.
func share(text string) (any, string, error) {
	x, err := units.Share(text)
	if err == nil && x == 0 {
		err = fmt.Errorf("%s is not more than 0", text)
	}
	return x, units.ExactNumber(x), err
}

// factor is a kind of float64 above 1.
func factor(text string) (any, string, error) {
	x, err := units.Number(text)
	if err == nil && x <= 1 {
		err = fmt.Errorf("%s is not more than 1", text)
	}
	return x, units.ExactNumber(x), err
}

// duration is a kind of Duration. Paimon and Iceberg both read a bare number as milliseconds.
func duration(text string) (any, string, error) {
	if _, err := strconv.ParseUint(text, 10, 64); err == nil {
		text += " ms"
	}
	d, err := units.Duration(text)
	return d, units.ExactDuration(d), err
}

// period is a kind of Duration above zero.
func period(text string) (any, string, error) {
	d, canonical, err := duration(text)
	if err == nil && d == time.Duration(0) {
		err = fmt.Errorf("%s is not more than 0", text)
	}
	return d, canonical, err
}

// anyText is a kind of string, which the system reads further.
func anyText(text string) (any, string, error) { return text, text, nil }

// choice is a kind of string.
func choice(among ...string) kind {
	return func(text string) (any, string, error) {
		i := slices.IndexFunc(among, func(value string) bool { return strings.EqualFold(value, text) })
		if i < 0 {
			return nil, "", fmt.Errorf("unknown value %q%s", text, suggest.Hint(strings.ToLower(text), among))
		}
		return among[i], among[i], nil
	}
}

// flag is a kind of bool.
func flag(text string) (any, string, error) {
	_, value, err := choice("true", "false")(text)
	return value == "true", value, err
}
