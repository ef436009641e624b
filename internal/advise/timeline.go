package advise

// maxSlices bounds a timeline: when it is full, its slices become twice as long.
const maxSlices = 4096

// load is a number of unfinished tasks and of executors, or those over time.
type load struct{ tasks, executors float64 }

func (l *load) add(other load, weight float64) {
	l.tasks += other.tasks * weight
	l.executors += other.executors * weight
}

// timeline records the load from the first event to the last.
type timeline struct {
	start, now    int64
	current, peak load
	// sums holds load times milliseconds, for each slice of width milliseconds.
	sums  []load
	width int64
}

func (t *timeline) length() int64 { return t.now - t.start }

// advance moves the clock, which never goes back: events come a little out of
// order, and some have no time.
func (t *timeline) advance(to int64) {
	const farFuture = 1 << 50
	if to <= t.now || to > farFuture {
		return
	}
	if t.width == 0 {
		t.start, t.now, t.width = to, to, 1
	}
	for to-t.start > t.width*maxSlices {
		halved := make([]load, (len(t.sums)+1)/2, maxSlices)
		for i, sum := range t.sums {
			halved[i/2].add(sum, 1)
		}
		t.sums, t.width = halved, 2*t.width
	}
	for t.now < to {
		slice := t.length() / t.width
		if int(slice) == len(t.sums) {
			t.sums = append(t.sums, load{})
		}
		end := min(to, t.start+(slice+1)*t.width)
		t.sums[slice].add(t.current, float64(end-t.now))
		t.now = end
	}
}

func (t *timeline) addTasks(n int64) {
	t.current.tasks += float64(n)
	t.peak.tasks = max(t.peak.tasks, t.current.tasks)
}

func (t *timeline) hold(at int64, executors int) {
	t.advance(at)
	t.current.executors = float64(executors)
	t.peak.executors = max(t.peak.executors, t.current.executors)
}

// means cuts the timeline into at most n periods, and returns the mean load of
// each and their length in milliseconds. The last may be shorter.
func (t *timeline) means(n int) (means []load, period int64) {
	each := int(ceilDiv(int64(len(t.sums)), int64(n)))
	period = int64(each) * t.width
	for i, sum := range t.sums {
		if i%each == 0 {
			means = append(means, load{})
		}
		means[i/each].add(sum, 1/float64(min(period, t.length()-int64(i/each)*period)))
	}
	return means, period
}
