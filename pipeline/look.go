package pipeline

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/aggregate"
)

// A judge holds estimates against their targets. Its verdict depends only on the estimates and the sample count.
type judge struct {
	header     Snapshot // the fields that never change in a run
	common     Target   // of every estimate
	each       []Target // used if there is no common target
	leastCount uint64
	patience   uint64
}

func newJudge(s settings, cfg Config, finite bool) judge {
	j := judge{
		header:     Snapshot{Seed: cfg.Seed, Confidence: cfg.Confidence, Method: s.method, Nodes: 1, Notes: s.notes},
		leastCount: s.leastCount, patience: s.patienceOrDefault(),
	}
	switch {
	case cfg.Continuous:
	case !cfg.Within.IsZero():
		j.common, j.header.Targeted = cfg.Within, true
	case slices.ContainsFunc(s.targets, func(t Target) bool { return !t.IsZero() }):
		j.each, j.header.Targeted = s.targets, true
	case !finite:
		j.common = Target{Relative: defaultRelative}
	}
	return j
}

func (j *judge) target(estimate int) Target {
	if estimate < len(j.each) {
		return j.each[estimate]
	}
	return j.common
}

// look judges the estimates from the first samples. The status is Running unless the run may end here.
func (j *judge) look(samples uint64, estimates []aggregate.Estimate) Snapshot {
	s := j.header
	s.Samples, s.Notes, s.Estimates = samples, slices.Clone(s.Notes), make([]Reading, len(estimates))
	var targets, reached, hopeless, certain, exact int
	for i, e := range estimates {
		r := j.read(samples, e, j.target(i), len(estimates))
		s.Estimates[i] = r
		s.Notes = appendNotes(s.Notes, r, len(estimates) > 1)
		targets += oneIf(!r.Target.IsZero())
		reached += oneIf(r.Reached)
		hopeless += oneIf(!r.Target.IsZero() && r.Unreachable != "")
		certain += oneIf(e.Certain)
		exact += oneIf(e.Certain && !e.Tentative && e.Margin() == 0)
	}
	if certain > 0 && certain == len(estimates) {
		s.Confidence = 0
	}
	switch {
	case targets > 0 && reached == targets:
		s.Status = Reached
	case targets > 0 && reached+hopeless == targets:
		s.Status = Unreachable
	case targets == 0 && s.Targeted && samples >= j.leastCount:
		s.Status = Unreachable
		s.Notes = append(s.Notes, "the result holds no estimate for the target to apply to; run it without a target")
	case exact > 0 && exact == len(estimates):
		s.Status = Complete
	default:
		s.Status = Running
	}
	return s
}

// read holds one of so many estimates against its target.
func (j *judge) read(samples uint64, e aggregate.Estimate, target Target, estimates int) Reading {
	r := Reading{Estimate: e, Target: target}
	r.Needs = j.needs(r)
	if !e.Certain && (samples == 0 || counted(samples, e) < j.leastCount) {
		// Too few samples to trust any verdict, good or bad.
		r.Unreachable = ""
		return r
	}
	if target.IsZero() || e.Unreachable != "" {
		return r
	}
	if margin := e.Margin(); !e.Tentative && !math.IsInf(margin, 1) {
		if r.Unreachable = j.tooFine(samples, r); r.Unreachable != "" {
			return r
		}
		// Samples that were all zero do not show that the truth is, which a relative target would claim.
		allowed := r.allowed()
		r.Reached = margin <= allowed && (e.Certain || allowed > 0 && samples >= r.Needs)
	}
	if !r.Reached {
		r.Unreachable = j.outOfPatience(samples, r, estimates)
	}
	return r
}

// counted is the number of items that the least count applies to.
func counted(samples uint64, e aggregate.Estimate) uint64 {
	if e.Count > 0 {
		return e.Count
	}
	return samples
}

func appendNotes(notes []string, r Reading, labelled bool) []string {
	label := ""
	if labelled && r.Name != "" {
		label = r.Name + ": "
	}
	for _, note := range r.Notes {
		notes = append(notes, label+note)
	}
	if r.Unreachable != "" {
		notes = append(notes, label+r.Unreachable)
	}
	return notes
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
