package formatstest

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
)

// Number reads an integer, which may end in K or M for binary multiples.
func Number(tb testing.TB, text string) int64 {
	tb.Helper()
	shift := 0
	if digits, ok := strings.CutSuffix(text, "K"); ok {
		text, shift = digits, 10
	} else if digits, ok := strings.CutSuffix(text, "M"); ok {
		text, shift = digits, 20
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		tb.Fatal(err)
	}
	return n << shift
}

// Configure sets the fields of the struct that target points to from a command's Field=value
// arguments. Any other argument fails the test, unless it is listed in others.
func Configure(tb testing.TB, d *datadriven.TestData, target any, others ...string) {
	tb.Helper()
	for _, arg := range d.CmdArgs {
		if slices.Contains(others, arg.Key) {
			continue
		}
		field := reflect.ValueOf(target).Elem().FieldByName(arg.Key)
		if !field.IsValid() || len(arg.Vals) != 1 {
			d.Fatalf(tb, "%T has no option %s", target, arg)
		}
		var value any
		var err error
		switch text := arg.Vals[0]; field.Interface().(type) {
		case bool:
			value, err = strconv.ParseBool(text)
		case float64:
			value, err = strconv.ParseFloat(text, 64)
		case time.Duration:
			value, err = time.ParseDuration(text)
		default:
			value = Number(tb, text)
		}
		if err != nil {
			d.Fatalf(tb, "%s: %v", arg.Key, err)
		}
		field.Set(reflect.ValueOf(value).Convert(field.Type()))
	}
}
