// Package differential runs Kubernetes' own HPA controller beside ours, on the same histories in virtual time.
// Every difference must be one that docs/differences.md lists, shown by a check of that rule's own precondition.
package differential
