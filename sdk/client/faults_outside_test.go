//go:build outside

package client_test

import "testing"

func TestAThousandRunsWithFaults(t *testing.T) { faultTest(t, 1000, 1000) }
