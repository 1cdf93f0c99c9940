// Package shortcuts holds the tests that compare a simulated month with its short cuts and without.
// `make shortcuts` rewrites their results.
package shortcuts
