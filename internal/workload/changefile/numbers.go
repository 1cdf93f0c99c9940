package changefile

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/storage/rows"
	"github.com/wabench/wabench/internal/storage/terms"
)

// grouped matches a number with marks between its thousands, under each decimal sign.
var grouped = map[string]*regexp.Regexp{
	terms.Point: regexp.MustCompile(`^-?[1-9]\d{0,2}([,' \x{a0}\x{202f}]\d{3})+(\.\d+)?$`),
	terms.Comma: regexp.MustCompile(`^-?[1-9]\d{0,2}([.' \x{a0}\x{202f}]\d{3})+(,\d+)?$`),
}

var ungrouped = strings.NewReplacer("'", "", " ", "", "\u00a0", "", "\u202f", "")

// number is a value with the narrowest type that holds it.
type number struct {
	typ rows.Type
	// whole is exact for an Int or a BigInt.
	whole int64
	value float64
}

// width orders the types of numbers. A BigInt and a Decimal together need a Double.
var width = map[rows.Type]int{rows.Int: 0, rows.Decimal: 1, rows.BigInt: 1, rows.Double: 2}

func wider(a, b rows.Type) rows.Type {
	switch {
	case a == b || width[a] > width[b]:
		return a
	case width[a] < width[b]:
		return b
	}
	return rows.Double
}

// decimalUnit is one in a Decimal, and decimalLimit the least that is too large for it.
var decimalUnit, decimalLimit = math.Pow10(rows.DecimalScale), math.Pow10(rows.DecimalPrecision - rows.DecimalScale)

// parseNumber refuses a leading zero or plus, and more digits than 64 bits hold: those are codes.
func parseNumber(text, sign string) (n number, ok bool) {
	bare := strings.TrimPrefix(text, "-")
	if bare == "" || (bare[0] < '0' || bare[0] > '9') && bare[0] != '.' || len(bare) > 1 && bare[0] == '0' && bare[1] >= '0' && bare[1] <= '9' || strings.ContainsAny(bare, "_xX") {
		return n, false
	}
	other := ","
	if sign == terms.Comma {
		other = "."
	}
	if strings.ContainsAny(text, other+"' \u00a0\u202f") {
		if !grouped[sign].MatchString(text) {
			return n, false
		}
		text = ungrouped.Replace(strings.ReplaceAll(text, other, ""))
	}
	text = strings.Replace(text, ",", ".", 1)
	head, fraction, _ := strings.Cut(text, ".")
	if strings.Trim(fraction, "0") == "" && !strings.ContainsAny(head, "eE") {
		whole, err := strconv.ParseInt(head, 10, 64)
		if n = (number{rows.BigInt, whole, float64(whole)}); whole == int64(int32(whole)) {
			n.typ = rows.Int
		}
		return n, err == nil
	}
	value, err := strconv.ParseFloat(text, 64)
	switch n = (number{rows.Double, int64(value), value}); {
	case value == math.Trunc(value) && math.Abs(value) <= math.MaxInt32:
		n.typ = rows.Int
	case math.Abs(value) < decimalLimit && math.Round(value*decimalUnit)/decimalUnit == value:
		n.typ = rows.Decimal
	}
	return n, err == nil
}
