package main

import (
	"strings"
	"testing"
	"time"
)

func TestPipedProgressIsALineNowAndThen(t *testing.T) {
	var out strings.Builder
	p := progress{label: "orders", to: &out}
	for second := range 301 {
		p.line(time.Duration(second)*time.Second, second, 300)
	}
	want := "orders: 10% after 30 s, about 5 min left\norders: 20% after 1 min, about 4 min left\n" +
		"orders: 40% after 2 min, about 3 min left\norders: 80% after 4 min, about 1 min left\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", out.String(), want)
	}
}
