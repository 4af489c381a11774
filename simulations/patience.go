package simulations

// patience is the number of samples that take one core a few seconds, by the work that the program and its statistics state.
func (m *Model) patience() uint64 {
	const work, least, most = 1 << 36, 1 << 17, 1 << 30 // work is in the units of Cost
	const perStatistic, perDescription = 4, 32
	cost := m.lowered.Program.Body.Cost() + perStatistic*(len(m.lowered.Statistics)-len(m.lowered.Ramps)) + perDescription*len(m.lowered.Described)
	return min(max(work/uint64(cost+1), least), most)
}
