package rules

// IDs returns all that an allow list may name, apart from policies.
func IDs() []string {
	ids := []string{"all"}
	for _, rule := range All() {
		ids = append(ids, rule.ID)
	}
	return ids
}
