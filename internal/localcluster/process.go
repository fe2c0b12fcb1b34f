package localcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = time.Minute
	pollInterval = 100 * time.Millisecond
	tailLines    = 20
)

// Process is a child that keeps its ports and its log across restarts.
type Process struct {
	Name    string
	LogPath string

	binary   string
	args     []string
	env      []string
	ready    func(context.Context) error
	failures chan<- error
	current  atomic.Pointer[run]
}

// run is one life of a Process.
type run struct {
	cmd  *exec.Cmd
	done chan struct{}
	// watched is true from when the process is ready until it is told to end.
	watched atomic.Bool
}

// startProcess runs the binary dir/name of the output directory, unless the process has a binary already.
func (c *Cluster) startProcess(ctx context.Context, p *Process, dir, name string) (err error) {
	if p.binary == "" {
		if p.binary, err = findBinary(c.output, dir, name); err != nil {
			return err
		}
	}
	c.announce(p.Name)
	p.LogPath, p.failures = c.path(p.Name+".log"), c.failures
	c.onClose(p.Kill)
	return p.Restart(ctx)
}

// Restart kills the process if it still runs, starts it again and waits until it is ready. The
// flags are added to those that it has, for this and later starts.
func (p *Process) Restart(ctx context.Context, flags ...string) error {
	p.Kill()
	p.args = append(p.args, flags...)
	r, err := p.spawn()
	if err != nil {
		return fmt.Errorf("%s failed to start: %w", p.Name, err)
	}
	p.current.Store(r)
	if err := p.awaitReady(ctx, r); err != nil {
		p.Kill()
		return p.failure("failed to start", err)
	}
	r.watched.Store(true)
	return nil
}

func (p *Process) spawn() (*run, error) {
	log, err := os.OpenFile(p.LogPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	r := &run{cmd: exec.Command(p.binary, p.args...), done: make(chan struct{})}
	r.cmd.Stdout, r.cmd.Stderr, r.cmd.SysProcAttr = log, log, childAttributes()
	r.cmd.Env = append(r.cmd.Environ(), p.env...)
	started := make(chan error)
	go func() {
		// The parent-death signal follows the thread that forked, so it must outlive the child.
		runtime.LockOSThread()
		defer close(r.done)
		err := r.cmd.Start()
		started <- err
		if err == nil {
			p.reap(r)
		}
	}()
	return r, <-started
}

func (p *Process) reap(r *run) {
	_ = r.cmd.Wait()
	if r.watched.Load() {
		select {
		case p.failures <- p.failure("exited", errors.New(r.cmd.ProcessState.String())):
		default:
		}
	}
}

func (p *Process) awaitReady(ctx context.Context, r *run) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-r.done
		cancel(errors.New(r.cmd.ProcessState.String()))
	}()
	return await(ctx, p.ready)
}

// await polls until check passes. Its error gives why the wait ended and the last failure.
func await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (last check: %w)", context.Cause(ctx), err)
		case <-time.After(pollInterval):
		}
	}
}

func (p *Process) failure(what string, err error) error {
	return fmt.Errorf("%s %s: %w\nThe end of its log:\n%s", p.Name, what, err, p.LogTail())
}

// Pid returns the ID of the latest start.
func (p *Process) Pid() int { return p.current.Load().cmd.Process.Pid }

// Exited is closed when the latest start has ended, for any reason.
func (p *Process) Exited() <-chan struct{} { return p.current.Load().done }

// Stop sends SIGTERM and waits. A process that outstays a minute is killed, which is an error.
func (p *Process) Stop() error {
	r := p.current.Load()
	r.watched.Store(false)
	_ = r.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-r.done:
		return nil
	case <-time.After(stopTimeout):
		p.Kill()
		return p.failure("did not stop", context.DeadlineExceeded)
	}
}

// Kill sends SIGKILL and waits. It does nothing to a process that has ended.
func (p *Process) Kill() {
	if r := p.current.Load(); r != nil {
		r.watched.Store(false)
		_ = r.cmd.Process.Kill()
		<-r.done
	}
}

// Pause freezes the process with SIGSTOP.
func (p *Process) Pause() error { return p.current.Load().cmd.Process.Signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (p *Process) Resume() error { return p.current.Load().cmd.Process.Signal(syscall.SIGCONT) }

// Log returns all that the process has printed, or why that cannot be read.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.LogPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// LogTail returns the last lines of Log.
func (p *Process) LogTail() string {
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
