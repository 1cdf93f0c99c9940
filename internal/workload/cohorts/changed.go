package cohorts

// Changed counts the keys that differ between the table before some batches and after them. The
// zero value has seen none.
type Changed struct {
	keys *Profile
	// The rows from this age on are newer than the first batch.
	firstNew         float64
	changes, altered int64
}

// Add takes in the next whole batch, of whose changes so many were not no-ops.
func (c *Changed) Add(b *Changes, altered int64) {
	if c.changes == 0 {
		c.firstNew = b.firstNew
	}
	c.keys, _ = Stack([]Layer{{b.fresh, 1, 1}, {b.old, 1, 1}, {c.keys, 1, 1}}, AllAges)
	c.changes, c.altered = c.changes+b.Len(), c.altered+altered
}

// Keys leaves out those that came and went, and those that only no-ops have touched.
func (c *Changed) Keys() float64 {
	old, fresh := c.keys.claimsWithin(Ages{-1, c.firstNew}), c.keys.claimsWithin(Ages{c.firstNew, AllAges.To})
	certain := old[1].Mean + fresh[0].Mean
	others := float64(c.changes) - certain - 2*fresh[1].Mean
	if others <= 0 {
		return certain
	}
	// No-ops are as likely as other updates to be a key's only ones.
	return certain + old[0].Mean*max(1-float64(c.changes-c.altered)/others*old[0].Mean/others, 0)
}
