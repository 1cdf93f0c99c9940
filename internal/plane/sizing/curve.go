package sizing

// curve gives bytes for a number of rows. It is straight between the files that were measured, and
// goes on at its last slope.
type curve struct{ rows, bytes []float64 }

func (c *curve) add(rows int, bytes int64) {
	c.rows, c.bytes = append(c.rows, float64(rows)), append(c.bytes, float64(bytes))
}

func (c *curve) at(rows float64) float64 {
	i := len(c.rows) - 1
	for i > 1 && rows < c.rows[i-1] {
		i--
	}
	return c.bytes[i-1] + (c.bytes[i]-c.bytes[i-1])*(rows-c.rows[i-1])/(c.rows[i]-c.rows[i-1])
}

// level is at for a figure that stops growing.
func (c *curve) level(rows float64) float64 { return c.at(min(rows, c.rows[len(c.rows)-1])) }

// chunkCurve is a column's size, compressed and not. dictionary is the part of stored that is no data
// page, and is empty in a sum.
type chunkCurve struct{ stored, raw, dictionary curve }

// sumOf adds up curves that were measured on the same files.
func sumOf(curves []curve) (sum curve) {
	for _, c := range curves {
		if sum.rows == nil {
			sum = curve{c.rows, make([]float64, len(c.rows))}
		}
		for i, bytes := range c.bytes {
			sum.bytes[i] += bytes
		}
	}
	return sum
}
