// Package calibration measures the engines' costs, on runs that serve nothing else. `make calibration`
// records the real engines, and derives the table in package engine from those recordings.
package calibration
