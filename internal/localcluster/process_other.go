//go:build !linux

package localcluster

import "syscall"

// childAttributes keeps a terminal's Ctrl-C from the child. Only Linux has a parent-death signal.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
