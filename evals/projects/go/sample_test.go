package sample

import "testing"

func TestDouble(t *testing.T) {
	if Double(2) != 4 {
		t.Fatal("twice two is not four")
	}
}
