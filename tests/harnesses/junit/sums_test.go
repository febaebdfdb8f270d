package sums

import (
	"os"
	"testing"
)

func TestSteady(t *testing.T) {}

func TestBroken(t *testing.T) { t.Fail() }

func TestFlaky(t *testing.T) {
	t.Run("steady", func(t *testing.T) {})
	t.Run("once", func(t *testing.T) {
		if _, err := os.Stat("tried"); err != nil {
			os.WriteFile("tried", nil, 0o600)
			t.Fail()
		}
	})
}
