package paramtext

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// DefaultLayout is how run.date is spelt.
const DefaultLayout = "YYYY-MM-DD"

// Shift is a move through the calendar. A move by months that lands past the
// end of a month stops at its last day.
type Shift struct {
	Months, Days int
}

// ParseShift reads "-1d", "2w", "-1mo" or "1y". The empty string moves nothing.
func ParseShift(text string) (Shift, error) {
	if text == "" || text == "0" {
		return Shift{}, nil
	}
	digits := strings.TrimRight(text, "dwmoy")
	if n, err := strconv.Atoi(digits); err == nil && n > -100_000 && n < 100_000 {
		switch text[len(digits):] {
		case "d":
			return Shift{Days: n}, nil
		case "w":
			return Shift{Days: 7 * n}, nil
		case "mo":
			return Shift{Months: n}, nil
		case "y":
			return Shift{Months: 12 * n}, nil
		}
	}
	return Shift{}, fmt.Errorf(`%q is not a shift such as "-1d", "2w", "-1mo" or "1y"`, text)
}

// ShiftDate moves a YYYY-MM-DD day and spells it by layout, in which YYYY, YY,
// MM and DD stand for its parts and all else is literal.
func ShiftDate(day, shift, layout string) (string, error) {
	by, err := ParseShift(shift)
	if err != nil {
		return "", err
	}
	if !strings.Contains(layout, "YY") && !strings.Contains(layout, "MM") && !strings.Contains(layout, "DD") ||
		strings.Contains(layout, "yy") || strings.Contains(layout, "dd") && !strings.Contains(layout, "DD") {
		return "", fmt.Errorf(`%q is not a date layout: write YYYY, YY, MM and DD in capitals, as in "YYYYMMDD"`, layout)
	}
	t, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return "", fmt.Errorf("%q is not a day written as %s", day, DefaultLayout)
	}
	first := time.Date(t.Year(), t.Month()+time.Month(by.Months), 1, 0, 0, 0, 0, time.UTC)
	t = first.AddDate(0, 0, min(t.Day(), first.AddDate(0, 1, -1).Day())-1+by.Days)
	parts := strings.NewReplacer("YYYY", t.Format("2006"), "YY", t.Format("06"), "MM", t.Format("01"), "DD", t.Format("02"))
	return parts.Replace(layout), nil
}
