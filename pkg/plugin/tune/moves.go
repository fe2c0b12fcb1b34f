package tune

import "slices"

const (
	// targetJump is how many levels one of several targets is moved against the others.
	targetJump = 10
	// These are how many levels from a finalist's target a safer one and a round one are looked for.
	safetyReach, roundReach = 3, 5
)

// move is a candidate, with the targets that may be moved to fit it to the limit.
type move struct {
	candidate
	free []int
	// from is the trial that it is to improve on.
	from *trial
}

// movesFrom changes the knobs, or one target against the others.
func (p *problem) movesFrom(from *trial) (moves []move) {
	c := from.candidate
	for _, changed := range slices.Concat([]candidate{c}, p.singleChanges(c), p.bothTolerances(c), p.paidLookAhead(c)) {
		moves = append(moves, move{changed, from.movable(), from})
	}
	if len(p.targets) == 1 {
		return moves
	}
	for i, level := range from.levels {
		others := from.targetsWhere(func(other int) bool { return other != i })
		for _, to := range []int{0, level - targetJump, level + targetJump} {
			moves = append(moves, move{from.withLevel(i, to), others, from})
		}
	}
	return moves
}

// movable returns the targets that have moved, or all if none has. So a target that has been put back stays.
func (c candidate) movable() []int {
	if moved := c.targetsWhere(func(i int) bool { return c.levels[i] != 0 }); moved != nil {
		return moved
	}
	return c.targetsWhere(func(int) bool { return true })
}

func (c candidate) targetsWhere(keep func(target int) bool) (targets []int) {
	for i := range c.levels {
		if keep(i) {
			targets = append(targets, i)
		}
	}
	return targets
}

// singleChanges gives one knob another value, or takes its change back.
func (p *problem) singleChanges(c candidate) (changed []candidate) {
	for i, k := range p.knobs {
		for _, value := range append([]string{""}, k.values...) {
			if value != c.values[i] {
				changed = append(changed, c.withValue(i, value))
			}
		}
	}
	return changed
}

// bothTolerances gives the two directions one tolerance. Alone, each shifts the count as much as it narrows its range.
func (p *problem) bothTolerances(c candidate) (changed []candidate) {
	up, down := p.knobAt(upTolerance), p.knobAt(downTolerance)
	if up < 0 || down < 0 {
		return nil
	}
	for _, value := range p.knobs[up].values {
		if slices.Contains(p.knobs[down].values, value) {
			changed = append(changed, c.withValue(up, value).withValue(down, value))
		}
	}
	return changed
}

// paidLookAhead adds looking ahead with what can pay for it: the shortest scale-down window, or a lower tolerance,
// which leaves the headroom for a higher target.
func (p *problem) paidLookAhead(c candidate) (changed []candidate) {
	ahead := p.knobAt(lookAhead)
	if ahead < 0 || c.values[ahead] != "" {
		return nil
	}
	c = c.withValue(ahead, p.knobs[ahead].values[0])
	if window := p.knobAt(downWindow); window >= 0 {
		changed = append(changed, c.withValue(window, p.knobs[window].values[0]))
	}
	if up := p.knobAt(upTolerance); up >= 0 {
		for _, value := range p.knobs[up].values {
			if other := c.withValue(up, value); p.upTolerance(other) < p.upTolerance(c) {
				changed = append(changed, other)
			}
		}
	}
	return changed
}

// finishingMoves backs away from the limit, or moves one target to a round value nearby. They fit nothing.
func (p *problem) finishingMoves(from *trial) (moves []move) {
	for by := range safetyReach + 1 {
		moves = append(moves, move{candidate: p.shifted(from.candidate, from.movable(), -p.goal.direction()*by), from: from})
	}
	for i, t := range p.targets {
		for level := from.levels[i] - roundReach; level <= from.levels[i]+roundReach; level++ {
			if t.isRound(level) {
				moves = append(moves, move{candidate: from.withLevel(i, level), from: from})
			}
		}
	}
	return moves
}
