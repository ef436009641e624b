package graph

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
)

// maxLanes is the most lines side by side that the eye can follow. A stage
// that needs more names each job's prerequisites instead.
const maxLanes = 16

func writeText(w *bufio.Writer, diagrams []*diagram) {
	for i, d := range diagrams {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s: %s\n", d.heading[0], strings.Join(d.heading[1:], "\n"))
		for _, g := range d.groups {
			writeTextGroup(w, g)
		}
	}
}

func writeTextGroup(w *bufio.Writer, g *group) {
	fmt.Fprintf(w, "\n┌ %s\n│ %s\n", g.heading[0], strings.Join(g.heading[1:], " · "))
	if len(g.after) > 0 {
		var names []string
		for _, before := range g.after {
			names = append(names, before.heading[0])
		}
		fmt.Fprintf(w, "│ starts after %s\n", some(names))
	}
	fmt.Fprintln(w, "│")
	rows := rails(g.prerequisites())
	var railWidth, labelWidth, detailWidth int
	for _, row := range rows {
		railWidth = max(railWidth, columns(row.line))
	}
	for _, n := range g.nodes {
		labelWidth, detailWidth = max(labelWidth, columns(n.label)), max(detailWidth, columns(n.detail()))
	}
	for i, n := range g.nodes {
		row, named := rail{line: "●"}, n.after
		if rows != nil {
			row, named = rows[i], slices.DeleteFunc(slices.Clone(named), func(before *node) bool { return before.group == g })
		}
		if row.above != "" {
			fmt.Fprintf(w, "│  %s\n", row.above)
		}
		fmt.Fprintf(w, "│  %s  %s  ", pad(row.line, railWidth), pad(n.label, labelWidth))
		if len(named) == 0 {
			fmt.Fprintln(w, n.detail())
		} else {
			fmt.Fprintf(w, "%s  after %s\n", pad(n.detail(), detailWidth), some(labels(named)))
		}
	}
	fmt.Fprintln(w, "└")
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-columns(text)))
}

// rail is the drawing to the left of one job.
type rail struct {
	// above joins the job to the one on the line before, when it follows that.
	above, line string
}

// rails draws a graph as a version history is drawn: a line runs down from
// each node, in a lane of its own, and each follower branches off it. It
// returns nil if that takes more than maxLanes.
func rails(after [][]int) []rail {
	const free = -1
	waiting := make([]int, len(after))
	for _, before := range slices.Concat(after...) {
		waiting[before]++
	}
	laneOf, rows := make([]int, len(after)), make([]rail, len(after))
	var lanes []int
	for n, prerequisites := range after {
		cells := make([]rune, len(lanes), len(lanes)+1)
		for i, owner := range lanes {
			if cells[i] = ' '; owner != free {
				cells[i] = '│'
			}
		}
		own, joined := free, []int{}
		for _, before := range prerequisites {
			lane := laneOf[before]
			joined = append(joined, lane)
			if waiting[before]--; waiting[before] == 0 {
				if lanes[lane] = free; own == free || lane < own {
					own = lane
				}
			}
		}
		if own == free {
			own = slices.Index(lanes, free)
		} else if laneOf[n-1] == own {
			rows[n].above = spaced(cells, 0, 0)
		}
		if own == free {
			own, lanes, cells = len(lanes), append(lanes, free), append(cells, ' ')
		}
		if len(lanes) > maxLanes {
			return nil
		}
		joined = append(joined, own)
		left, right := slices.Min(joined), slices.Max(joined)
		for _, lane := range joined {
			cells[lane] = junction(lane == left, lane == right, lanes[lane] == free)
		}
		if cells[own], laneOf[n] = '●', own; waiting[n] > 0 {
			lanes[own] = n
		}
		rows[n].line = spaced(cells, left, right)
	}
	return rows
}

func junction(leftmost, rightmost, ends bool) rune {
	shapes := []rune("├┤┼")
	if ends {
		shapes = []rune("╰╯┴")
	}
	switch {
	case leftmost:
		return shapes[0]
	case rightmost:
		return shapes[1]
	}
	return shapes[2]
}

// spaced sets the cells apart, with a line from left to right that passes
// behind the lanes that it does not join.
func spaced(cells []rune, left, right int) string {
	var b strings.Builder
	for i, cell := range cells {
		gap := ' '
		if left <= i && i < right {
			if gap = '─'; cell == ' ' {
				cell = gap
			}
		}
		b.WriteRune(cell)
		b.WriteRune(gap)
	}
	return strings.TrimRight(b.String(), " ")
}
