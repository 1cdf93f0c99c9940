// Package agreement holds only tests. They measure how far a simulation is from a run of the same
// scenario on real rows, and keep the tables in results, which docs/fidelity.md sums up.
package agreement
