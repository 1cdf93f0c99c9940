// Package fidelity holds the tests that compare the lab with the real engines: against their
// recorded counts in `make slow`, and live in `make fidelity`, which also rewrites the tables in results.
package fidelity
