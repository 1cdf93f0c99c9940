// Package fidelity holds the tests that compare the lab with the real engines: against their
// recorded counts in `make test`, and live in `make fidelity`, which also writes docs/fidelity.md.
package fidelity
