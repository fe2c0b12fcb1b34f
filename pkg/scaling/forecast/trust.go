package forecast

const (
	// A pattern's hit rate is the share of the rises that it expected which came.
	// Below leastHitRate its rises do not count, and from reliableHitRate on they are worth waiting for.
	leastHitRate    = 0.1
	reliableHitRate = 0.8
	// fading is what is left of a record after a minute. About a third is left after four days.
	fading = 1 - 1.0/(4*24*60)
)

// record sums the rises that a pattern expected, and how much of each came.
type record struct{ Expected, Came float64 }

// trusted returns the part of a rise that the record warrants, and whether the pattern is reliable.
func (r record) trusted(rise, fullHitRate float64) (part float64, reliable bool) {
	if rise == 0 {
		return 0, false
	}
	// A credit in proportion to the rise gives a new pattern its chance, whatever small errors it has made.
	credit := rise / 2
	hitRate := (r.Came + fullHitRate*credit) / (r.Expected + credit)
	switch reliable = r.Came >= reliableHitRate*r.Expected; {
	case hitRate < leastHitRate:
		return 0, false
	case hitRate >= fullHitRate:
		return rise, reliable
	default:
		return rise * hitRate / fullHitRate, false
	}
}

type records [len(patterns)]record

// trust is how right each pattern has been.
type trust struct {
	// records are as of the review in the minute reviewed. They apply from the next minute on, and earlier until then.
	records, earlier records
	reviewed         int64
}

func (t *trust) recordOf(pattern int, minute int64) record {
	if minute == t.reviewed {
		return t.earlier[pattern]
	}
	return t.records[pattern]
}

// merge takes the longer record of each pattern.
func (t *trust) merge(other *trust) {
	for i, r := range other.records {
		if r.Expected > t.records[i].Expected {
			t.records[i], t.earlier[i] = r, r
		}
	}
}

// Review compares what each pattern expected with what has come since. Call it after Observe; it works once a minute.
// Patterns that are not trusted are reviewed too, so they can earn trust again.
func (s *Series) Review(h Horizon) {
	t := &s.trust
	if s.latest == t.reviewed {
		return
	}
	due := s.latest - t.reviewed
	if due < 0 || due > longestBridge {
		due = 1
	}
	t.earlier, t.reviewed = t.records, s.latest
	// The latest minute is not over, so the last horizon that is known ends just before it.
	end := s.latest - h.span()
	for minute := end - due; minute < end; minute++ {
		s.review(h.from(minute))
	}
}

func (s *Series) review(v view) {
	from, peak := s.at(v.minute), s.highest(v.minute+1, v.minute+v.span)
	if from == missing || peak == missing {
		return
	}
	demand := from.demand()
	settled := s.settled(v.minute, demand)
	for i := range patterns {
		r := &s.trust.records[i]
		r.Expected *= fading
		r.Came *= fading
		rise, _ := s.rise(&patterns[i], v, demand)
		if claim := demand + rise - settled; claim > leastRise*settled {
			r.Expected += claim
			r.Came += min(claim, max(0, peak.demand()-settled))
		}
	}
}
