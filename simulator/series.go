package simulator

import (
	"encoding/json"
	"math"
)

// Series is a metric over time. NaN marks a moment without a value, such as a ratio while the
// table is empty, and is null in JSON.
type Series []float64

// MarshalJSON implements [json.Marshaler].
func (s Series) MarshalJSON() ([]byte, error) {
	values := make([]*float64, len(s))
	for i := range s {
		if !math.IsNaN(s[i]) {
			values[i] = &s[i]
		}
	}
	return json.Marshal(values)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Series) UnmarshalJSON(data []byte) error {
	var values []*float64
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*s = make(Series, len(values))
	for i, v := range values {
		(*s)[i] = math.NaN()
		if v != nil {
			(*s)[i] = *v
		}
	}
	return nil
}

func toSeries(all map[string][]float64) map[string]Series {
	converted := make(map[string]Series, len(all))
	for name, values := range all {
		converted[name] = values
	}
	return converted
}
