package units

import (
	"errors"
	"math/big"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// Count reads a whole number of things, such as "600K", "1.5M", "100_000_000" or "20K+ rows".
func Count(text string) (int64, error) {
	return parse(text, "a count", `5000 or "1.5M"`, func(text string) (int64, error) {
		f, suffix, err := cutFigure(text)
		if err != nil {
			return 0, err
		}
		factor, err := multiplier(suffix)
		if err != nil {
			return 0, err
		}
		r, err := f.integer(factor)
		if err != nil {
			return 0, err
		}
		if !r.IsInt() {
			return 0, errNotWhole
		}
		return toInt(r)
	})
}

// Number reads a number that may have a fraction and the suffixes of a [Count].
func Number(text string) (float64, error) {
	return parse(text, "a number", `0.5 or "20k"`, func(text string) (float64, error) {
		f, suffix, err := cutFigure(text)
		if err != nil {
			return 0, err
		}
		factor, err := multiplier(suffix)
		if err != nil {
			return 0, err
		}
		r, err := f.times(factor, factor == 1 && suffix != "")
		if err != nil {
			return 0, err
		}
		return toFloat(r)
	})
}

// Size reads a number of bytes, such as "128 mb", "1.5GB" or "536870912", to the nearest byte.
// Every unit is binary, and "Gb" means bytes too.
func Size(text string) (int64, error) {
	return parse(text, "a size", `"128 MB"`, func(text string) (int64, error) {
		f, suffix, err := cutFigure(text)
		if err != nil {
			return 0, err
		}
		factor := int64(1)
		if suffix != "" {
			if factor, err = sizes.factor(suffix); err != nil {
				return 0, err
			}
		}
		r, err := f.integer(factor)
		if err != nil {
			return 0, err
		}
		return toInt(r)
	})
}

// Duration reads a length of time, such as "7d", "1 min" or "1h30m". Only zero needs no unit,
// since systems disagree on whether a bare number is seconds or milliseconds.
func Duration(text string) (time.Duration, error) {
	return parse(text, "a duration", `"30 s", "5 min" or "7 d"`, readDuration)
}

func readDuration(text string) (time.Duration, error) {
	total := new(big.Rat)
	for text != "" {
		f, rest, err := cutFigure(text)
		if err != nil {
			return 0, err
		}
		text = strings.TrimLeftFunc(rest, unicode.IsLetter)
		factor := int64(1)
		if spelling := strings.TrimSuffix(rest, text); spelling != "" {
			if factor, err = durations.factor(spelling); err != nil {
				return 0, err
			}
		} else if text != "" || strings.Trim(f.digits, "0.") != "" {
			return 0, errors.New("it needs a unit")
		}
		part, err := f.times(factor, false)
		if err != nil {
			return 0, err
		}
		total.Add(total, part)
		text = strings.TrimPrefix(text, " ")
	}
	n, err := toInt(total)
	return time.Duration(n), err
}

// Share reads a part of a whole, written "5%" or 0.05, as a number from 0 to 1.
func Share(text string) (float64, error) {
	return parse(text, "a share", `"5%" or 0.05`, func(text string) (float64, error) {
		f, suffix, err := cutFigure(text)
		if err != nil {
			return 0, err
		}
		r, err := f.times(1, false)
		if err != nil {
			return 0, err
		}
		switch suffix {
		case "":
		case "%", "％", "percent":
			r.Quo(r, big.NewRat(100, 1))
		default:
			return 0, errors.New("only % can follow the number")
		}
		if r.Cmp(big.NewRat(1, 1)) > 0 {
			return 0, errors.New("it is more than the whole, which is 1 or 100%")
		}
		return toFloat(r)
	})
}

// Rate is a flow of rows, or of bytes.
type Rate struct {
	PerSecond float64
	Bytes     bool
}

var per = regexp.MustCompile(` ?/ ?| (?:per|an?|each|every) `)

// ParseRate reads a flow such as "5k/s", "4000 records /min", "10,000 events a day" or
// "2 GB/day". A bare count is rows a second. "5M/s" is rows, and "5 MB/s" is bytes.
func ParseRate(text string) (Rate, error) {
	return parse(text, "a rate", `"5k/s" or "2 GB/day"`, func(text string) (Rate, error) {
		parts := per.Split(text, 2)
		amount, bytes, err := readAmount(parts[0])
		if err != nil {
			return Rate{}, err
		}
		period := time.Second
		if len(parts) == 2 {
			if period, err = readPeriod(parts[1]); err != nil {
				return Rate{}, err
			}
		} else if bytes {
			return Rate{}, errors.New("it does not say in what time")
		}
		perSecond, err := toFloat(amount.Mul(amount, big.NewRat(int64(time.Second), int64(period))))
		return Rate{perSecond, bytes}, err
	})
}

// readAmount reads the rows or bytes above the line of a rate.
func readAmount(text string) (amount *big.Rat, bytes bool, err error) {
	f, suffix, err := cutFigure(text)
	if err != nil {
		return nil, false, err
	}
	suffix = strings.TrimSuffix(suffix, "+")
	switch suffix {
	case "b":
		return nil, false, errors.New(`"B" could be billions or bytes, so use "bn" or "bytes"`)
	case "t":
		return nil, false, errors.New(`"T" could be trillions or terabytes, so use "tn" or "TB"`)
	}
	factor, err := multiplier(suffix)
	if err != nil {
		size, sizeErr := sizes.factor(suffix)
		if sizeErr != nil {
			return nil, false, err
		}
		factor, bytes = size, true
	}
	amount, err = f.times(factor, factor == 1)
	return amount, bytes, err
}

// readPeriod reads the time below the line of a rate: "min" or "5 min".
func readPeriod(text string) (time.Duration, error) {
	if !numeral.MatchString(text) {
		factor, err := durations.factor(text)
		return time.Duration(factor), err
	}
	period, err := readDuration(text)
	if err == nil && period == 0 {
		return 0, errors.New("its time is zero")
	}
	return period, err
}
