// Package compact holds the compactors that several strategies share. Each is a stateless value
// that implements [formats.Compactor], with one field to an upstream option and no defaults.
package compact
