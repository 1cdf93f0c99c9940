package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/wabench/wabench/internal/text/suggest"
	"github.com/wabench/wabench/internal/text/units"
)

// parser reads and checks one value.
type parser[T any] func(text string) (T, error)

// Words that stand for a value which is no quantity.
const (
	wordNever     = "never"
	wordNative    = "native"
	wordNone      = "none"
	wordAuto      = "auto"
	wordUnlimited = "unlimited"
	wordAll       = "*"
)

var (
	interval = within(units.Duration, minInterval, maxDuration, units.ExactDuration)
	period   = within(units.Duration, 0, maxDuration, units.ExactDuration)
	exponent = within(units.Number, 0, maxExponent, units.ExactNumber)
)

// within bounds a quantity.
func within[T cmp.Ordered](parse parser[T], least, most T, show func(T) string) parser[T] {
	return func(text string) (T, error) {
		value, err := parse(text)
		switch {
		case err != nil:
		case value < least:
			err = fmt.Errorf("must be at least %s, not %s", show(least), show(value))
		case value > most:
			err = fmt.Errorf("must be at most %s, not %s", show(most), show(value))
		}
		return value, err
	}
}

// positive refuses zero.
func positive(parse parser[float64]) parser[float64] {
	return func(text string) (float64, error) {
		value, err := parse(text)
		if err == nil && value == 0 {
			err = errors.New("must be more than zero")
		}
		return value, err
	}
}

func count[T int | int64](least, most T) parser[T] {
	parse := within(units.Count, int64(least), int64(most), units.ExactCount)
	return func(text string) (T, error) {
		n, err := parse(text)
		return T(n), err
	}
}

// orWord lets a word stand for a special value.
func orWord[T any](word string, special T, parse parser[T]) parser[T] {
	return func(text string) (T, error) {
		if strings.EqualFold(strings.TrimSpace(text), word) {
			return special, nil
		}
		value, err := parse(text)
		if err != nil {
			err = fmt.Errorf("%w; %q is also allowed", err, word)
		}
		return value, err
	}
}

// pointer makes a value optional.
func pointer[T any](parse parser[T]) parser[*T] {
	return func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	}
}

// oneOf reads one of a few words, in any letter case.
func oneOf(choices ...string) parser[string] {
	return func(text string) (string, error) {
		word := strings.ToLower(strings.TrimSpace(text))
		if !slices.Contains(choices, word) {
			return "", fmt.Errorf("unknown value %.60q%s", text, suggest.Hint(word, choices))
		}
		return word, nil
	}
}

func anyText(text string) (string, error) { return text, nil }

func someText(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", errors.New("must not be empty")
	}
	return text, nil
}

func seed(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("must be a whole number that fits in 64 bits, not %.40q", text)
	}
	return n, nil
}

// rate reads rows or bytes a second.
func rate(text string) (units.Rate, error) {
	r, err := units.ParseRate(text)
	if err == nil && r.PerSecond > maxRate {
		err = fmt.Errorf("must be at most %s a second, not %q", units.FormatCount(maxRate), text)
	}
	return r, err
}

// rateOf reads a rate that has to be of bytes, or has not to be.
func rateOf(bytes bool, example string) parser[float64] {
	return func(text string) (float64, error) {
		r, err := rate(text)
		if err == nil && r.Bytes != bytes {
			err = fmt.Errorf("%q has the wrong unit; write it like %q", text, example)
		}
		return r.PerSecond, err
	}
}

// window reads a part of the table: a share, a count of rows or, if ages are allowed, a duration.
func window(ages bool) parser[Window] {
	return func(text string) (Window, error) {
		text = strings.TrimSpace(text)
		share, shareErr := units.Share(text)
		rows, rowsErr := units.Count(text)
		age, ageErr := units.Duration(text)
		isAge := ages && ageErr == nil
		switch {
		case rowsErr == nil && rows == 0, shareErr == nil && share == 0, isAge && age == 0:
			return Window{}, errors.New("must be more than zero")
		case rowsErr == nil && shareErr == nil && text != "1":
			return Window{}, fmt.Errorf(`%q could be one row or all of them; write 1 or "100%%"`, text)
		case rowsErr == nil && isAge && !strings.HasSuffix(text, "M"):
			return Window{}, fmt.Errorf("%q could be rows or a time; write %q or %q",
				text, units.ExactCount(rows), units.ExactDuration(age))
		case rowsErr == nil:
			return Window{Rows: rows}, nil
		case shareErr == nil:
			return Window{Share: share}, nil
		case isAge:
			age, err := period(text)
			return Window{Age: age}, err
		case strings.HasSuffix(text, "%"):
			return Window{}, shareErr
		case ages:
			return Window{}, fmt.Errorf(`cannot read %.40q; write a share ("5%%"), rows ("100k") or a time ("10 min")`, text)
		}
		return Window{}, fmt.Errorf(`cannot read %.40q; write a share ("5%%") or rows ("100k")`, text)
	}
}

func retention(text string) (time.Duration, error) {
	if strings.EqualFold(text, wordNever) || strings.EqualFold(text, "forever") {
		return 0, errors.New(`to keep every snapshot, set expire_every = "never"`)
	}
	return orWord(wordNative, Native, period)(text)
}

// plainName reads a name that can be printed on one line.
func plainName(text string) (string, error) {
	name, err := someText(text)
	switch {
	case err != nil:
	case len(name) > maxNameBytes:
		err = fmt.Errorf("is longer than the limit of %d bytes", maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		err = fmt.Errorf("%q holds a character that cannot be printed", name)
	}
	return name, err
}

var deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// folderName reads a name that is one plain folder on Linux, macOS and Windows.
func folderName(text string) (string, error) {
	name, err := plainName(text)
	if err == nil && (strings.ContainsAny(name, `/\<>:"|?*`) || strings.Trim(name, ".") != name || deviceName.MatchString(name)) {
		err = fmt.Errorf(`%q cannot name a folder; avoid / \ < > : " | ? *, a dot at either end, and device names`, name)
	}
	return name, err
}

// matching narrows a name to a pattern, which rule puts in words.
func matching(parse parser[string], pattern, rule string) parser[string] {
	re := regexp.MustCompile("^" + pattern + "$")
	return func(text string) (string, error) {
		name, err := parse(text)
		if err == nil && !re.MatchString(name) {
			err = fmt.Errorf("%q must start with a letter and hold only %s", name, rule)
		}
		return name, err
	}
}

var (
	identifier = matching(plainName, `[A-Za-z]\w*`, "letters, digits and _")
	label      = matching(folderName, `[A-Za-z][\w.-]*`, "letters, digits, _, . and -")
)
