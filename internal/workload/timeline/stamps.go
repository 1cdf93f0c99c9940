package timeline

import "time"

// Stamps gives a table's writes times that all differ, for a format that names them by their time.
type Stamps struct {
	Now  func() time.Duration
	last int64
}

// Next is in milliseconds since 1970, and later than all before it.
func (s *Stamps) Next() int64 {
	s.last = max(s.last+1, Epoch.Add(s.Now()).UnixMilli())
	return s.last
}
