package metrics

// Operators are the comparisons that a check can make of a figure with its limit.
var Operators = map[string]func(value, limit float64) bool{
	"<":  func(v, l float64) bool { return v < l },
	"<=": func(v, l float64) bool { return v <= l },
	">":  func(v, l float64) bool { return v > l },
	">=": func(v, l float64) bool { return v >= l },
	"==": func(v, l float64) bool { return v == l },
	"!=": func(v, l float64) bool { return v != l },
}
