package localcluster

import "syscall"

// childAttributes keeps a terminal's Ctrl-C from the child, and kills it when its parent dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
