// Package published compares the lab with experiments that others ran on clusters. They had other
// hardware and older releases, so it is their ratios that count, and not their seconds.
package published
