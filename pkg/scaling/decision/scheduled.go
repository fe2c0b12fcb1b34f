package decision

// MinSchedule names the schedule that gives Min, or returns "" if the HPA's spec does.
func (s *Spec) MinSchedule() string {
	if s.Scheduled == nil {
		return ""
	}
	return s.Scheduled.MinBy
}

// MaxSchedule is MinSchedule for Max.
func (s *Spec) MaxSchedule() string {
	if s.Scheduled == nil {
		return ""
	}
	return s.Scheduled.MaxBy
}
